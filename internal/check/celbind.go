package check

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/offbook-dev/offbook/internal/template"
)

// The names by which compiled code reaches the values of its placeholders.
const (
	boundValues  = "_values"
	boundTexts   = "_texts"
	fillFunction = "_fill"
)

// bindPlaceholders turns each placeholder into code that looks its value up. No value is ever
// parsed as CEL, and one program serves every case.
//
//	{{n}} < 3            becomes  (_values["n"]) < 3
//	output == "Hi {{x}}" becomes  output == _fill("Hi {{x}}", _texts)
func bindPlaceholders(code string) (bound string, names []string, err error) {
	if template.Parse(code).Fixed() {
		return code, nil, nil
	}
	var out strings.Builder
	for code != "" {
		name, length := template.Leading(code)
		if length > 0 {
			names = append(names, name)
			fmt.Fprintf(&out, "(%s[%q])", boundValues, name)
			code = code[length:]
			continue
		}
		length = stringLength(code)
		token := code[:max(length, otherLength(code))]
		code = code[len(token):]
		if text := template.Parse(token); length > 0 && !text.Fixed() {
			if strings.ContainsAny(token[:strings.IndexAny(token, `"'`)], "bB") {
				return "", nil, errors.New(`a bytes literal cannot hold a placeholder; write bytes("…")`)
			}
			names = append(names, text.Names()...)
			token = fmt.Sprintf("%s(%s, %s)", fillFunction, token, boundTexts)
		}
		out.WriteString(token)
	}
	return out.String(), names, nil
}

// stringLength measures the string literal that code starts with, or returns 0.
func stringLength(code string) int {
	start := len(code) - len(strings.TrimLeft(code, "rRbB"))
	if start > 2 || start == len(code) || code[start] != '"' && code[start] != '\'' {
		return 0
	}
	raw, quote := strings.ContainsAny(code[:start], "rR"), code[start:start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(code); i++ {
		if strings.HasPrefix(code[i:], quote) {
			return i + len(quote)
		}
		if code[i] == '\\' && !raw {
			i++
		}
	}
	return 0 // The compiler says that it is not closed.
}

// otherLength measures a comment or a word, whose last letter must not be taken for a string's prefix.
func otherLength(code string) int {
	if strings.HasPrefix(code, "//") {
		comment, _, _ := strings.Cut(code, "\n")
		return len(comment)
	}
	return max(1, len(code)-len(strings.TrimLeftFunc(code, func(r rune) bool {
		return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	})))
}

func celFill(literal, texts ref.Val) ref.Val {
	text, err := template.Parse(fmt.Sprint(literal.Value())).Fill(func(name string) (string, error) {
		if texts, ok := texts.(traits.Mapper); ok {
			if text, ok := texts.Get(types.String(name)).(types.String); ok {
				return string(text), nil
			}
		}
		return "", fmt.Errorf("unknown name {{%s}}", name)
	})
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(text)
}

var boundValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(boundValues + `\["([^"]*)"\]`) })

// unbind undoes bindPlaceholders in printed code.
func unbind(code string) string {
	code = strings.ReplaceAll(strings.ReplaceAll(code, fillFunction+"(", ""), ", "+boundTexts+")", "")
	return boundValue().ReplaceAllString(code, "{{$1}}")
}
