// Package jsontext works on JSON as text, so that what it does not change stays byte for byte.
package jsontext

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is the deepest nesting that is treated as JSON.
const MaxDepth = 200

// IsDocument reports whether text is a JSON object or array, in UTF-8 and within MaxDepth.
// The rest of this package expects such text.
func IsDocument(text string) bool {
	start := skipSpace(text, 0)
	if start == len(text) || text[start] != '{' && text[start] != '[' {
		return false
	}
	return !DeeperThan(text, MaxDepth) && gjson.Valid(text) && utf8.ValidString(text)
}

// DeeperThan reports whether brackets nest past limit. text need not be valid.
func DeeperThan(text string, limit int) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= limit {
		return false
	}
	depth := 0
	for token := range Tokens(text) {
		switch token.Text[0] {
		case '{', '[':
			if depth++; depth > limit {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// Token is a string, number, literal or punctuation mark, which starts at Start.
type Token struct {
	Text  string
	Start int
}

// End is the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Tokens yields text's tokens, without the white space between them.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for start := skipSpace(text, 0); start < len(text); {
			end := tokenEnd(text, start)
			if !yield(Token{text[start:end], start}) {
				return
			}
			start = skipSpace(text, end)
		}
	}
}

func tokenEnd(text string, start int) int {
	end := start + 1
	switch {
	case isPunctuation(text[start]):
	case text[start] == '"':
		for end < len(text) && text[end] != '"' {
			if text[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end+1, len(text))
	default:
		for end < len(text) && !isSpace(text[end]) && !isPunctuation(text[end]) {
			end++
		}
	}
	return end
}

func skipSpace(text string, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func isPunctuation(c byte) bool {
	return c == '{' || c == '}' || c == '[' || c == ']' || c == ',' || c == ':'
}
