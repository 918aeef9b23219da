package jsontext

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Unquote returns the text that a string token stands for.
func Unquote(token string) string {
	if !strings.Contains(token, `\`) {
		return token[1 : len(token)-1]
	}
	return gjson.Parse(token).Str
}

// Quote returns text as a JSON string, escaping only what JSON requires.
func Quote(text string) string { return string(AppendQuoted(nil, text)) }

// AppendQuoted appends Quote(text). Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	out = append(out, '"')
	plain := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, plain = append(out, text[plain:i]...), i+1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(out, text[plain:]...), '"')
}

// Scalar is a string or a number, with the key that it stands under.
type Scalar struct {
	Token
	Key   string // the latest key before it, quoted
	IsKey bool
}

// IsString tells a string from a number.
func (s Scalar) IsString() bool { return s.Text[0] == '"' }

// Scalars yields the strings and numbers of a document, keys included.
func Scalars(text string) iter.Seq[Scalar] {
	return func(yield func(Scalar) bool) {
		key := ""
		for token := range Tokens(text) {
			first := token.Text[0]
			if first != '"' && first != '-' && (first < '0' || first > '9') {
				continue
			}
			next := skipSpace(text, token.End())
			isKey := next < len(text) && text[next] == ':'
			if !yield(Scalar{token, key, isKey}) {
				return
			}
			if isKey {
				key = token.Text
			}
		}
	}
}

// Edit replaces the bytes from Start to End.
type Edit struct {
	Start, End int
	With       string
}

// Apply makes edits that are in order and do not overlap.
func Apply(text string, edits []Edit) string {
	if len(edits) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, edit := range edits {
		out.WriteString(text[at:edit.Start])
		out.WriteString(edit.With)
		at = edit.End
	}
	out.WriteString(text[at:])
	return out.String()
}
