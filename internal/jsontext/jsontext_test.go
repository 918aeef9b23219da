package jsontext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

var layouts = map[string]string{
	"compact":   `{"a":[1,2.50,{}],"b":{"c":"x, y: \"z\""}}`,
	"python":    `{"a": [1, 2.50, {}], "b": {"c": []}}`,
	"indented":  "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": {\n    \"c\": []\n  }\n}\n",
	"windows":   "{\r\n\t\"a\": [\r\n\t\t1\r\n\t]\r\n}",
	"irregular": "\n \n[{\n  \"a\" :1 }\n,\r\n{\"b\":  [ ]}  ]  ",
}

func FuzzSpacingRestoresTheBytes(f *testing.F) {
	for _, text := range layouts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !IsDocument(text) {
			return
		}
		readable := string(AppendReadable(nil, text, "    "))
		if !json.Valid([]byte(readable)) {
			t.Fatalf("the readable form is not JSON: %q", readable)
		}
		spacing := SpacingOf(text)
		if got := Respace(readable, spacing); got != text || spacing.Validate() != nil {
			t.Fatalf("got %q from %+v, want %q", got, spacing, text)
		}
	})
}

func TestUsualLayoutsNeedNoExceptions(t *testing.T) {
	for name, text := range layouts {
		if spacing := SpacingOf(text); (len(spacing.Except) > 0) != (name == "irregular") {
			t.Errorf("%s: exceptions %#v", name, spacing.Except)
		}
	}
}

func TestNumbersShareALine(t *testing.T) {
	got := string(AppendReadable(nil, `{"v":[1,-2,3e4],"n":5,"s":["a","b"]}`, ""))
	want := "{\n  \"v\": [\n    1, -2, 3e4\n  ],\n  \"n\": 5,\n  \"s\": [\n    \"a\",\n    \"b\"\n  ]\n}"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func FuzzQuote(f *testing.F) {
	f.Add("a\"b\\c\n\x00\x1f<é😀")
	f.Fuzz(func(t *testing.T, text string) {
		var back string
		if err := json.Unmarshal([]byte(Quote(text)), &back); err != nil || utf8.ValidString(text) && (back != text || Unquote(Quote(text)) != text) {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
	})
}

func TestIsDocument(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]bool{
		"": false, "1": false, `"a"`: false, "{": false, "{} x": false, "[\"\xff\"]": false, " {} ": true,
		nested(MaxDepth): true, nested(MaxDepth + 1): false, `["` + nested(MaxDepth+1) + `"]`: true,
	} {
		if IsDocument(text) != want {
			t.Errorf("IsDocument(%.20q) is not %v", text, want)
		}
	}
}
