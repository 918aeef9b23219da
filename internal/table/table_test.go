package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/source"
)

func known(name string) bool { return name == "input" || name == "expected" }

// read returns the header and then the rows.
func read(text string) ([][]string, error) {
	table, err := Parse("f.csv", []byte(text), known)
	if err != nil {
		return nil, err
	}
	rows := [][]string{table.Header}
	for row, err := range table.Rows() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row.Cells)
	}
	return rows, nil
}

func TestOrdinaryFilesReadAsTheCleanOne(t *testing.T) {
	const rows = "\"a, b\",\"c\nd\"\ne;f,\n"
	const clean = "input,expected\n" + rows
	want := [][]string{{"input", "expected"}, {"a, b", "c\nd"}, {"e;f", ""}}
	for name, text := range map[string]string{
		"clean":             clean,
		"no last newline":   strings.TrimSuffix(clean, "\n"),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":        "input;expected\na, b;\"c\nd\"\n\"e;f\";\n",
		"tabs":              "input\texpected\na, b\t\"c\nd\"\ne;f\t\n",
		"sep line":          "sep=|\r\ninput|expected\na, b|\"c\nd\"\ne;f|\n",
		"padded header":     " input ,expected\u00a0\n" + rows,
		"padded throughout": "input , expected\n\"a, b\" , \"c\nd\"\ne;f  , \n",
		"empty rows":        "\n,\ninput,expected\n\n  \n" + rows + ",,,\n",
		"empty columns":     ",input,,expected,\n,\"a, b\",,\"c\nd\",\n,e;f,,,,,\n",
		"short row":         strings.TrimSuffix(clean, ",\n"),
		"title":             "Billing cases\n" + clean,
		"padded title":      "Billing cases,\n,\n" + clean,
		"comments":          "# Saved 1 May, 2026\n# From; the sheet\n" + clean,
		"two files joined":  "input,expected\n\"a, b\",\"c\nd\"\n\ufeffinput,expected\ne;f,\n",
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestCells(t *testing.T) {
	for written, want := range map[string]string{
		`{"a": 1, "b": "x\", ]"}`:        `{"a": 1, "b": "x\", ]"}`,
		`[{"contains":"a,b"},{"a":[1]}]`: `[{"contains":"a,b"},{"a":[1]}]`,
		`[{contains: a}, {regex: b}]`:    `[{contains: a}, {regex: b}]`,
		`"{"a": 1, "b": 2}"`:             `{"a": 1, "b": 2}`,
		`"{""a"": 1, ""b"": """"}"`:      `{"a": 1, "b": ""}`,
		`"Hello" she said`:               `"Hello" she said`,
		`a 5" nail`:                      `a 5" nail`,
		`{{x}} {# $(id)`:                 `{{x}} {# $(id)`,
		`{# open`:                        `{# open`,
		`[x] done`:                       `[x] done`,
		` spaces `:                       ` spaces `,
	} {
		got, err := read("id,input,expected\n1," + written + ",[2,3]\n")
		if err != nil || !reflect.DeepEqual(got[1], []string{"1", want, "[2,3]"}) {
			t.Errorf("%s: got %q, %v", written, got, err)
		}
	}
}

func TestHeadersWithNoKnownName(t *testing.T) {
	for text, want := range map[string]string{
		"q;a\nx, y;z":        `[["q" "a"] ["x, y" "z"]]`,
		"Title\n\nq,a\nx,y":  `[["q" "a"] ["x" "y"]]`,
		"Title,\nq,a\nx,y":   `[["q" "a"] ["x" "y"]]`,
		"q\nx\ny":            `[["q"] ["x"] ["y"]]`,
		"Title\n\ninput\nx;": `[["input"] ["x;"]]`,
	} {
		if got, err := read(text); err != nil || fmt.Sprintf("%q", got) != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestFaultsAndAmbiguities(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		words string
	}{
		{"\n,,\n", 0, "empty"},
		{"input,expected\n\"a\nb\",c\nd,e,f", 4, "3 cells and the header on line 1 has 2"},
		{"input\nHello, world", 2, "holds a comma in double quotes"},
		{"q\nHello, world\nBye, now", 2, "holds a comma in double quotes"},
		{"input,,expected\na,b,c", 2, `column 2 holds "b" but has no name`},
		{"input,expected\r\n\"a,b\r\nc,d", 2, "never closed"},
		{"input,expected\n\"a,b\nc,\"d\"", 2, "text follows the quote"},
		{"input,expected\n[a,b]", 2, "[a,b] could be one cell or several"},
		{"a,b;c\n1,2;3", 1, "a comma or a semicolon"},
		{"q,a\nwhat,input", 1, "this line or line 2"},
		{"input\na\n<<<<<<< HEAD\nb", 3, "merge markers"},
		{"```csv\ninput\na\n```", 1, "code fence"},
		{"input,expected\n" + strings.Repeat("[,", 20_000), 2, "more than 16384 cells"},
	} {
		_, err := read(c.text)
		if fault, ok := errors.AsType[*source.Error](err); !ok || fault.Pos.Line != c.line || !strings.Contains(fault.Message, c.words) {
			t.Errorf("%.40q: want %q on line %d, got: %v", c.text, c.words, c.line, err)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add("sep=;\nTitle\n\ninput;expected\n{\"a\";1};\"b\"\"\r\"\n")
	f.Add("a,b\n\"[1]\"\",[\"\\")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := read(text)
		if _, placed := errors.AsType[*source.Error](err); err != nil && !placed {
			t.Fatal(err)
		}
		for _, row := range rows {
			if len(row) != len(rows[0]) {
				t.Fatalf("ragged: %q", rows)
			}
		}
	})
}

// FuzzWellFormed requires that what encoding/csv writes is read back as it was, or is called ambiguous.
func FuzzWellFormed(f *testing.F) {
	f.Add("a \"b\"\n", `{"c": [1, 2]}`, false)
	f.Add(" a;", "[b", true)
	f.Add("[1", "2]", false)
	f.Fuzz(func(t *testing.T, a, b string, semicolons bool) {
		if strings.Contains(a+b, "\r") {
			t.Skip("line breaks become LF")
		}
		want := [][]string{{"id", "input", "expected"}, {"1", a, b}}
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		if semicolons {
			writer.Comma = ';'
		}
		if err := writer.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		got, err := read(text.String())
		if !reflect.DeepEqual(got, want) && (err == nil || !strings.Contains(err.Error(), "one cell or several")) {
			t.Errorf("%q: got %q, %v", text.String(), got, err)
		}
	})
}
