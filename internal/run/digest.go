package run

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/offbook-dev/offbook/internal/source"
)

// Digest returns the SHA-256 of what the file of a run says, whatever its spacing, order of keys, escapes and spelling of numbers.
// Lock files hold it, so a change to it needs a new version of that format.
func Digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	r := &Reader{file: file, decoder: json.NewDecoder(unicode.UTF8BOM.NewDecoder().Reader(file))}
	r.decoder.UseNumber()
	sum := sha256.New()
	if err := r.canonical(json.NewEncoder(sum)); err != nil {
		return "", source.Pos{File: path}.Errorf("the run is damaged: %v", err)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// canonical writes the members before "cases", each case, and any members after.
func (r *Reader) canonical(out *json.Encoder) error {
	if err := r.expect('{'); err != nil {
		return err
	}
	members := map[string]any{}
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		if name, _ := key.(string); name == "cases" {
			err = errors.Join(out.Encode(members), r.canonicalCases(out))
			clear(members)
		} else {
			var value any
			err = r.decoder.Decode(&value)
			members[name] = respell(value)
		}
		if err != nil {
			return err
		}
	}
	if err := r.expect('}'); err != nil {
		return err
	}
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows its end")
	}
	return out.Encode(members)
}

func (r *Reader) canonicalCases(out *json.Encoder) error {
	if err := r.expect('['); err != nil {
		return err
	}
	for r.decoder.More() {
		var result any
		if err := r.decoder.Decode(&result); err != nil {
			return err
		}
		if err := out.Encode(respell(result)); err != nil {
			return err
		}
	}
	return r.expect(']')
}

// respell gives 1e-05 and 0.00001 one form. A whole number keeps all its digits.
func respell(value any) any {
	switch value := value.(type) {
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(string(value), ".eE") {
			return number
		}
	case []any:
		for i, item := range value {
			value[i] = respell(item)
		}
	case map[string]any:
		for key, field := range value {
			value[key] = respell(field)
		}
	}
	return value
}
