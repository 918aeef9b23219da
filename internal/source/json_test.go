package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseJSONKeepsOrderSpellingAndLines(t *testing.T) {
	n, err := ParseJSON("f", []byte("{\"z\": 1.10,\r\n\"a\":\r\n [true, null, \"<\\ud83d\\ude00\\/>\", -1e3]}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(n.JSON()); got != `{"z":1.10,"a":[true,null,"<😀/>",-1e3]}` {
		t.Error(got)
	}
	if key, value := n.Fields[1].Pos, n.Get("a").Pos; key.Line != 2 || value.Line != 3 {
		t.Error(key, value)
	}
}

func TestStreamJSON(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":1}\n\n{\"a\":2}":           `1{"a":1}3{"a":2}`,
		"{\"a\":1}\r\ufeff{\"a\":2}\r":     `1{"a":1}2{"a":2}`,
		"{\n\"a\":1\n}\n{\"a\":2}":         `1{"a":1}4{"a":2}`,
		"[{\"a\":1},\n{\"a\":2}]":          `1{"a":1}2{"a":2}`,
		"{\"cases\": [\n{\"cases\":[1]}]}": `2{"cases":[1]}`,
		`{"a":1}`:                          `1{"a":1}`,
		" \n":                              ``,
	} {
		got := ""
		err := StreamJSON("f", []byte(text), "cases", func(n *Node) { got += fmt.Sprintf("%d%s", n.Pos.Line, n.JSON()) })
		if err != nil || got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestJSONFaults(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		words string
	}{
		{"{}\n{\"a\": 1\n{}", 2, "cut short"},
		{"[\n1,\n]", 3, "remove the comma"},
		{"{},\n{}", 1, "commas between"},
		{"// x\n[]", 1, "no comments"},
		{"{}\n{'a': 1}", 2, "double quotes"},
		{`{"a": NaN}`, 1, "write null"},
		{"{\"a\": 1,\n\"a\": 2}", 2, "twice, here and on line 1"},
		{"{\"cases\": [],\n\"checks\": []}", 2, `unknown key "checks"`},
		{"{}\n<<<<<<< HEAD\n{}", 2, "merge markers"},
		{"```json\n[]\n```", 1, "code fence"},
		{strings.Repeat("[", 102) + strings.Repeat("]", 102), 1, "100 deep"},
		{strings.Repeat("[", 20_000), 1, "100 deep"},
	} {
		wantError(t, StreamJSON("f", []byte(c.text), "cases", func(*Node) {}), c.line, c.words)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1, -2.5e3, "x\n\"", null, true, {}], "cases": [[]]}`))
	f.Add([]byte("{}\n1 2\n\"a\"truefalse"))
	f.Fuzz(func(t *testing.T, text []byte) {
		_ = StreamJSON("f", text, "cases", func(*Node) {}) // it must only not panic
		n, err := ParseJSON("f", text)
		if err != nil || !utf8.Valid(text) {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(n.Value(), want) {
			t.Errorf("got %v, want %v, %v", n.Value(), want, err)
		}
	})
}
