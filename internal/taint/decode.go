package taint

import (
	"html"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// deepest is how many encodings, one inside another, are undone.
const deepest = 3

// view is a text, or what some encodings in it hide.
type view struct {
	text      string
	encodings []string
}

var decoders = []struct {
	name   string
	decode func(string) string
}{
	{"JSON escapes", unescapeJSON},
	{"URL escapes", unescapeURL},
	{"HTML escapes", html.UnescapeString},
	{"base64", base64Code.decode},
	{"hex", func(text string) string { return hexCode.decode(hexMarks.Replace(text)) }},
}

// views yields text and all that it decodes to, the plainest first.
func views(text string) iter.Seq[view] {
	if jsontext.IsDocument(text) {
		text = unescapeJSON(text) // The wire's own layer hides nothing.
	}
	return func(yield func(view) bool) {
		seen := map[string]bool{"": true, text: true}
		for queue := []view{{text: text}}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			outer := queue[0]
			if len(outer.encodings) == deepest {
				continue
			}
			for _, decoder := range decoders {
				if inner := decoder.decode(outer.text); !seen[inner] {
					seen[inner] = true
					queue = append(queue, view{inner, append(slices.Clip(outer.encodings), decoder.name)})
				}
			}
		}
	}
}

var (
	jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\["\\/bfnrt]`)
	urlEscape  = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	hexMarks   = strings.NewReplacer("0x", "", "0X", "", `\x`, "")
)

// unescapeJSON and unescapeURL leave a broken escape as it is, so that one cannot hide the rest.
func unescapeJSON(text string) string {
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		return strings.ReplaceAll(jsontext.Unquote(`"`+escape+`"`), string(gap), " ")
	})
}

func unescapeURL(text string) string {
	return urlEscape.ReplaceAllStringFunc(text, func(escape string) string {
		value, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{max(byte(value), 1)}) // never a gap
	})
}

// code is an encoding that spells bytes with a few bits in each character.
type code struct {
	bits int
	// group is the number of characters after which bytes and characters line up again.
	group int
	// values holds each character's value plus one.
	values  [256]byte
	spacers string
}

var (
	base64Code = newCode(6, 4, " \t\r\n",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_")
	hexCode = newCode(4, 2, " \t\r\n:,-", "0123456789abcdef", "0123456789ABCDEF")
)

func newCode(bits, group int, spacers string, alphabets ...string) *code {
	c := &code{bits: bits, group: group, spacers: spacers}
	for _, alphabet := range alphabets {
		for value := range len(alphabet) {
			c.values[alphabet[value]] = byte(value + 1)
		}
	}
	return c
}

// decode returns the text that runs of the code's characters spell, from any starting place.
// A spacer may end a run or only wrap it, so both are tried.
func (c *code) decode(text string) string {
	var out, digits []byte
	part := 0 // where the digits after the last spacer start
	for at := range len(text) + 1 {
		if at < len(text) && c.values[text[at]] > 0 {
			digits = append(digits, c.values[text[at]]-1)
			continue
		}
		out = c.appendRun(out, digits[part:])
		if at == len(text) || strings.IndexByte(c.spacers, text[at]) < 0 {
			if part > 0 {
				out = c.appendRun(out, digits)
			}
			digits = digits[:0]
		}
		part = len(digits)
	}
	return string(out)
}

func (c *code) appendRun(out, digits []byte) []byte {
	var decoded []byte
	for skip := 0; skip < c.group && (len(digits)-skip)*c.bits >= 8*shortest; skip++ {
		decoded = decoded[:0]
		held, count := 0, 0
		for _, digit := range digits[skip:] {
			held, count = (held<<c.bits|int(digit))&0xffff, count+c.bits
			if count >= 8 {
				count -= 8
				decoded = append(decoded, byte(held>>count))
			}
		}
		out = appendReadable(out, decoded)
	}
	return out
}

// appendReadable keeps the stretches that are text. The rest is what a wrong guess decodes to.
func appendReadable(out, decoded []byte) []byte {
	start := 0
	for at := 0; at <= len(decoded); {
		r, size := utf8.DecodeRune(decoded[at:])
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			if at-start >= shortest {
				out = append(append(out, decoded[start:at]...), gap)
			}
			start = at + 1
			size = 1
		}
		at += size
	}
	return out
}
