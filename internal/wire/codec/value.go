package codec

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// MaxDepth is the deepest nesting of JSON that is read or written.
const MaxDepth = 200

// maxCount caps counts, so that a sum of a few fits an int on any machine.
const maxCount = 1 << 28

// The reasons for which Parse refuses a text.
var (
	ErrNotJSON = errors.New("it is not valid JSON")
	ErrTooDeep = fmt.Errorf("it nests deeper than %d levels", MaxDepth)
)

// Value is a piece of valid JSON, or nothing. Reading it as a type that it
// does not have gives that type's zero, so null and absent fields are alike.
type Value struct{ result gjson.Result }

// Parse checks a JSON text and returns its value.
func Parse(text string) (Value, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if tooDeep(text) {
		return Value{}, ErrTooDeep
	}
	if !gjson.Valid(text) {
		return Value{}, ErrNotJSON
	}
	return Value{gjson.Parse(text)}, nil
}

// tooDeep runs before the validator, which recurses.
func tooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= MaxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}

// Get returns the first of the dotted paths that is set in an object.
func (v Value) Get(paths ...string) Value {
	if v.IsObject() {
		for _, path := range paths {
			if found := gjson.Get(v.result.Raw, path); found.Type != gjson.Null {
				return Value{found}
			}
		}
	}
	return Value{}
}

// Str returns the first string at one of the paths that is not empty.
func (v Value) Str(paths ...string) string {
	for _, path := range paths {
		if text := v.Get(path).Text(); text != "" {
			return text
		}
	}
	return ""
}

// Count returns the first number at one of the paths that is above zero.
func (v Value) Count(paths ...string) int {
	for _, path := range paths {
		if count := v.Get(path).AsCount(); count > 0 {
			return count
		}
	}
	return 0
}

// AsCount returns a number, quoted or not, as a count from 0 to maxCount.
func (v Value) AsCount() int {
	if number := v.result.Float(); number >= 1 {
		return int(min(number, maxCount))
	}
	return 0
}

// Items yields the elements of an array.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.IsArray() {
			v.result.ForEach(func(_, item gjson.Result) bool { return yield(Value{item}) })
		}
	}
}

// Members yields the keys and values of an object.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.IsObject() {
			v.result.ForEach(func(key, item gjson.Result) bool { return yield(key.Str, Value{item}) })
		}
	}
}

// First returns the first element of an array.
func (v Value) First() Value {
	for item := range v.Items() {
		return item
	}
	return Value{}
}

// IsSet reports whether there is a value other than null.
func (v Value) IsSet() bool { return v.result.Type != gjson.Null }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.result.IsObject() }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.result.IsArray() }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.result.Type == gjson.String }

// IsTrue reports whether the value is true.
func (v Value) IsTrue() bool { return v.result.Type == gjson.True }

// Text returns a string's text.
func (v Value) Text() string { return v.result.Str }

// Float returns a number, or nil.
func (v Value) Float() *float64 {
	if v.result.Type != gjson.Number {
		return nil
	}
	return new(v.result.Num)
}

// JSON returns a compact copy of the value, or nil if it is not set.
func (v Value) JSON() json.RawMessage {
	if !v.IsSet() {
		return nil
	}
	return pretty.UglyInPlace([]byte(v.result.Raw))
}

// TextOrJSON returns a string's text, and any other value as compact JSON.
func (v Value) TextOrJSON() string {
	if v.IsString() {
		return v.result.Str
	}
	return string(v.JSON())
}

// Key returns the path of the member with this name, whatever characters it has.
func Key(name string) string { return gjson.Escape(name) }
