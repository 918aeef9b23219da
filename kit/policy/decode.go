package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

// decode reads only what no two JSON readers could take differently.
func decode(data []byte) (*artifact, error) {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if !utf8.Valid(data) {
		return nil, errors.New("the artifact is not UTF-8 text")
	}
	var head map[string]json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &head)); ok {
		return nil, fmt.Errorf("line %d of the artifact: this is not one JSON value: %w", lineAt(data, syntax.Offset), syntax)
	}
	// In another schema or version the other keys may mean anything.
	switch version, _ := strconv.ParseFloat(string(head["version"]), 64); {
	case string(head["schema"]) != strconv.Quote(schemaName):
		return nil, fmt.Errorf("this is not a policy artifact, which has the schema %q", schemaName)
	case version > formatVersion:
		return nil, fmt.Errorf("the artifact is of version %v, and this program reads up to version %d; upgrade it", version, formatVersion)
	case version != formatVersion:
		return nil, fmt.Errorf("the artifact's version must be %d", formatVersion)
	}
	r := reader{json.NewDecoder(bytes.NewReader(data))}
	a := &artifact{}
	if err := r.value(reflect.ValueOf(a).Elem(), "the artifact"); err != nil {
		return nil, fmt.Errorf("line %d of the artifact: %w", lineAt(data, r.InputOffset()), err)
	}
	return a, nil
}

func lineAt(data []byte, offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// reader stands in for json.Unmarshal, which forgives null, missing and repeated keys, and letter case.
// It follows the Go type, so that bounds how deep it goes.
type reader struct{ *json.Decoder }

func (r reader) value(into reflect.Value, name string) error {
	switch into.Kind() {
	case reflect.Struct:
		return r.within('{', name+" must be an object", func() error { return r.fields(into, name) })
	case reflect.Slice:
		return r.within('[', name+" must be a list", func() error { return r.items(into, name) })
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return r.value(into.Elem(), name)
	}
	var raw json.RawMessage
	if r.Decode(&raw) != nil || string(raw) == "null" || json.Unmarshal(raw, into.Addr().Interface()) != nil {
		kinds := map[reflect.Kind]string{reflect.String: "text", reflect.Int: "a whole number", reflect.Float64: "a number"}
		return fmt.Errorf("%s must be %s", name, kinds[into.Kind()])
	}
	return nil
}

func (r reader) within(open json.Delim, mismatch string, read func() error) error {
	if token, err := r.Token(); err != nil || token != open {
		return errors.New(mismatch)
	}
	if err := read(); err != nil {
		return err
	}
	_, err := r.Token()
	return err
}

func (r reader) items(into reflect.Value, name string) error {
	for r.More() {
		item := reflect.New(into.Type().Elem()).Elem()
		if err := r.value(item, "an item of "+name); err != nil {
			return err
		}
		into.Set(reflect.Append(into, item))
	}
	return nil
}

func (r reader) fields(into reflect.Value, name string) error {
	fields := reflect.VisibleFields(into.Type())
	seen := make([]bool, len(fields))
	for r.More() {
		key, err := r.Token()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(fields, func(field reflect.StructField) bool { return key == field.Tag.Get("json") })
		switch {
		case i < 0:
			return fmt.Errorf("%s has the unknown key %q", name, key)
		case seen[i]:
			return fmt.Errorf("%s has the key %q twice", name, key)
		}
		seen[i] = true
		if err := r.value(into.Field(i), fmt.Sprintf("%q", key)); err != nil {
			return err
		}
	}
	for i, field := range fields {
		if !seen[i] && field.Type.Kind() != reflect.Pointer {
			return fmt.Errorf("%s lacks the key %q", name, field.Tag.Get("json"))
		}
	}
	return nil
}
