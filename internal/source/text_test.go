package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func wantError(t *testing.T, err error, line int, words string) {
	t.Helper()
	if fault, ok := errors.AsType[*Error](err); !ok || fault.Pos.Line != line || !strings.Contains(fault.Message, words) {
		t.Errorf("want %q on line %d, got: %v", words, line, err)
	}
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func readBytes(t *testing.T, data string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(data), 0o644); err != nil {
		t.Fatal(err)
	}
	text, err := ReadText(path)
	return string(text), err
}

func TestReadTextDecodes(t *testing.T) {
	const western, wide = "input\r\nCafé „Fuß“ – 5 €, ação\r\n", "input\n你好 😀\n"
	for _, c := range []struct {
		encoding encoding.Encoding
		text     string
	}{
		{unicode.UTF8, ""},
		{unicode.UTF8, wide},
		{unicode.UTF8BOM, wide},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), wide},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), wide},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), wide},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), wide},
		{charmap.Windows1252, western},
	} {
		if got, err := readBytes(t, encode(t, c.encoding, c.text)); err != nil || got != c.text {
			t.Errorf("%v: got %q, %v", c.encoding, got, err)
		}
	}
}

func TestReadTextRefuses(t *testing.T) {
	for _, c := range []struct {
		data  string
		line  int
		words string
	}{
		{"PK\x03\x04\x14\x00\x00\x00\x08\x00a", 0, "not a text file"},
		{"\xff\xfea\x00b", 0, "damaged"},
		{"\xff\xfe\x3d\xd8a\x00", 0, "damaged"},
		{encode(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "input"), 0, "UTF-8"},
		{"café\ncaf\xe9\n", 2, "mixes"},
		{"\ufeffinput\r\ncaf\xe9\n", 2, "mixes"},
		{encode(t, charmap.Windows1251, "input\nПривет"), 2, "save it as UTF-8"},
		{encode(t, japanese.ShiftJIS, "input\nこんにちは、世界"), 2, "save it as UTF-8"},
	} {
		_, err := readBytes(t, c.data)
		wantError(t, err, c.line, c.words)
	}
}

func TestReadTextRefusesWhatIsNoSmallFile(t *testing.T) {
	dir := t.TempDir()
	large := filepath.Join(dir, "large")
	if err := errors.Join(os.WriteFile(large, nil, 0o644), os.Truncate(large, maxFileBytes+1)); err != nil {
		t.Fatal(err)
	}
	for path, words := range map[string]string{large: "256 MiB", dir: "cannot be read", large + "x": "cannot be read"} {
		_, err := ReadText(path)
		wantError(t, err, 0, words)
	}
}
