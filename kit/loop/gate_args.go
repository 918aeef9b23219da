package loop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	maxArgsSize  = 1_048_576
	maxArgsDepth = 64
)

// saneNumber keeps out numbers such as 1e999999, whose exact value is slow to work out.
var saneNumber = regexp.MustCompile(`^[-.\d]{1,100}([eE][-+]?\d{1,3})?$`)

// checkArgs returns the one form of a call's arguments that guards, people and the tool all get.
func checkArgs(schema *jsonschema.Schema, call llm.ToolCall) (json.RawMessage, error) {
	if call.BadArgs != "" {
		return nil, fmt.Errorf("they must be one JSON object, of at most %d bytes and %d levels", maxArgsSize, maxArgsDepth)
	}
	value, err := readValue(newDecoder(call.Args), shape{schema}.expand())
	if err != nil {
		return nil, err
	}
	if err := validate(schema, value); err != nil {
		return nil, err
	}
	text, err := encode(value)
	return json.RawMessage(text), err
}

// isBoundedObject reports whether args is one JSON object within the limits.
func isBoundedObject(args []byte) bool {
	if len(args) > maxArgsSize || !bytes.HasPrefix(bytes.TrimSpace(args), []byte("{")) || !json.Valid(args) {
		return false
	}
	decoder, depth := newDecoder(args), 0
	for depth <= maxArgsDepth {
		token, err := decoder.Token()
		if err != nil { // The text is valid, so this is its end.
			return true
		}
		if token == json.Delim('{') || token == json.Delim('[') {
			depth++
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			depth--
		}
	}
	return false
}

func newDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// readValue refuses JSON that two readers could take differently.
func readValue(decoder *json.Decoder, expected shape) (any, error) {
	token, err := decoder.Token()
	if token == json.Delim('{') {
		return readObject(decoder, expected)
	}
	if token == json.Delim('[') {
		return readArray(decoder, expected.item())
	}
	if number, ok := token.(json.Number); ok {
		return readNumber(number)
	}
	return token, err
}

// readObject minds letter case because encoding/json does not: to it, "Amount" sets the field
// "amount", though the schema's bounds on that field never saw it.
func readObject(decoder *json.Decoder, expected shape) (any, error) {
	object, declared, spelling := map[string]any{}, expected.names(), map[string]string{}
	for _, name := range declared {
		spelling[fold(name)] = name
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, twice := object[key]; twice {
			return nil, fmt.Errorf("the key %q occurs twice", key)
		}
		if other, known := spelling[fold(key)]; known && !slices.Contains(declared, key) {
			return nil, fmt.Errorf("the key %q differs from %q only in letter case", key, other)
		}
		spelling[fold(key)] = key
		if object[key], err = readValue(decoder, expected.property(key)); err != nil {
			return nil, err
		}
	}
	_, err := decoder.Token()
	return object, err
}

func readArray(decoder *json.Decoder, item shape) (any, error) {
	array := []any{}
	for decoder.More() {
		value, err := readValue(decoder, item)
		if err != nil {
			return nil, err
		}
		array = append(array, value)
	}
	_, err := decoder.Token()
	return array, err
}

// readNumber writes 2.0 as 2: a schema takes both for integers, but a Go int takes only one.
func readNumber(number json.Number) (any, error) {
	if !saneNumber.MatchString(number.String()) {
		return nil, errors.New("a number has too many digits")
	}
	if exact, ok := new(big.Rat).SetString(number.String()); ok && exact.IsInt() && exact.Num().IsInt64() {
		return json.Number(exact.Num().String()), nil
	}
	return number, nil
}

// fold gives the same string for all keys that encoding/json takes as one, such as "k", "K" and the Kelvin sign.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, key)
}
