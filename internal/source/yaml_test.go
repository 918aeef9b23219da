package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseYAML(t *testing.T) {
	for text, want := range map[string]string{
		"":                       `null`,
		"[1.10, 007, 0x1f, 1e3]": `[1.10,"007","0x1f",1e3]`,
		"[no, on, True, 'true', ~, 2024-01-02, 12:30]":   `["no","on",true,"true",null,"2024-01-02","12:30"]`,
		"[!!str 1, .nan, -]":                             `["1",".nan","-"]`,
		"a: |\r\n  x\r\n  y\r\n":                         `{"a":"x\ny\n"}`,
		"a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}":          `{"a":{"b":1,"c":2},"d":{"c":3,"b":1}}`,
		"- &x {a: 1}\n- &y {a: 2, b: 2}\n- <<: [*x, *y]": `[{"a":1},{"a":2,"b":2},{"a":1,"b":2}]`,
		"%YAML 1.2\n---\na: 1\n---\n":                    `{"a":1}`,
		"a: 1 #one\nb: '#1' #2\nc: x#1\nd: # none":       `{"a":1,"b":"#1","c":"x#1","d":null}`,
		`{"a": "\ud83d\ude00\/"}`:                        `{"a":"😀/"}`,
	} {
		if n, err := ParseYAML("f", []byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := string(n.JSON()); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func aliasBomb(seed string, levels int) string {
	text := "a0: &a0 " + seed + "\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

func TestYAMLFaults(t *testing.T) {
	const head = "v: 1\ncases:\n  - name: a\n    tags: [b]\n"
	nest := func(inner string) string { return strings.Repeat("[", 60) + inner + strings.Repeat("]", 60) }
	for _, c := range []struct {
		text  string
		line  int
		words string
	}{
		{head + "    input: {{x}}", 5, `put it in quotes: "{{x}}"`},
		{head + "    input: [cat, {{ x }}]", 5, `put it in quotes: "{{x}}"`},
		{head + "    input: {{x}} and more\n    b: 1", 5, "holds {{ in quotes"},
		{head + "    input: [--id={{x}}]\n    b: 1", 5, "holds {{ in quotes"},
		{head + "    contains: #1\n    b: 1", 5, `as in "#1"`},
		{head + "    checks:\n      - contains: #tag\n", 6, `as in "#tag"`},
		{head + "    input: Where is order #12?\n", 5, `as in "Where is order #12?"`},
		{head + "    input: Note: this\n", 5, `holds ": " in quotes`},
		{head + "    input: !important news", 5, "starts with ! in quotes"},
		{head + "    expr: ! output.contains('a')", 5, "drops a lone !"},
		{head + "    checks: [{é: 1}, {expr: ! x}]", 5, "drops a lone !"},
		{head + "    input: *bold*", 5, "in quotes"},
		{head + "    input: @me", 5, "in quotes"},
		{head + "    input: \"a\" or b\n    b: 1", 5, "in quotes"},
		{head + `    regex: "\d+"`, 5, "single quotes"},
		{head + "    input: \"open\n    b: 1\n", 5, "not closed"},
		{head + "    input: [a\n    b: 1\n", 5, "close the bracket"},
		{head + "   input: a\n    b: 1", 5, "indentation"},
		{head + "\tinput: a", 5, "not tabs"},
		{"a:\u00a01\nb: 2", 1, "no-break"},
		{head + "    name: b", 5, "twice, here and on line 3"},
		{head + "---\nb: 1", 5, "second YAML document"},
		{head + "<<<<<<< HEAD\n", 5, "merge markers"},
		{head + "    <<: 1", 5, "must be a mapping"},
		{"a: &a [*a]", 1, "inside the value"},
		{aliasBomb("x", 9), 7, "aliases repeat"},
		{aliasBomb(strings.Repeat("x", 64_000), 4), 4, "aliases repeat"},
		{"a: " + nest(nest("x")), 1, "100 deep"},
		{"a: &a " + nest("x") + "\nb: " + nest("*a"), 2, "100 deep"},
		{strings.Repeat("[", 20_000), 1, "100 deep"},
		{strings.Repeat(" ", maxYAMLBytes+1), 0, "64 MiB"},
	} {
		_, err := StreamYAML("f", []byte(c.text), "cases", func(*Node) {})
		wantError(t, err, c.line, c.words)
	}
}

func TestParseCell(t *testing.T) {
	pos := Pos{"f", 7}
	n, err := ParseCell(pos, "- a: 1\n- b: 2")
	if err != nil || n.Items[1].Fields[0].Pos != pos || n.Items[1].Get("b").Pos != pos {
		t.Error(n, err)
	}
	_, err = ParseCell(pos, aliasBomb("x", 4))
	wantError(t, err, 7, "aliases repeat")
}

// outline writes out a tree with its lines.
func outline(n *Node) string {
	text := fmt.Sprintf("%d:%d%q(", n.Pos.Line, n.Kind, n.Raw)
	if n.Kind == List || n.Kind == Null { // where these are is a matter of taste
		text = fmt.Sprintf("%d(", n.Kind)
	}
	for _, item := range n.Items {
		text += outline(item)
	}
	for _, field := range n.Fields {
		text += fmt.Sprintf("%d%q%s", field.Pos.Line, field.Key, outline(field.Value))
	}
	return text + ")"
}

var listsInParts = []string{
	"a: &x 1\ncases: # all\n\n  - b: *x\n  # note\n  - &y\n    c: |+\n      - text\n\n  - *y\nd: *y\n",
	"---\ncases:\n- a\n- b\n-\n  - c\n",
	"# note\n- a: 1\n- a: 2\n- a: 3",
}

func TestStreamYAMLHoldsOneBatchAtATime(t *testing.T) {
	for _, text := range listsInParts {
		count := 0
		parts, ok := splitList([]byte(text), "cases", 1)
		if ok {
			_, ok = parts.parse("f", "cases", func(*Node) { count++ })
		}
		if !ok || len(parts.batches) != 3 || count != 3 {
			t.Errorf("%q: %d items in %d batches, ok %v", text, count, len(parts.batches), ok)
		}
	}
}

// FuzzStreamYAML requires that parsing in batches gives what parsing the whole does.
func FuzzStreamYAML(f *testing.F) {
	for _, text := range listsInParts {
		f.Add(text)
	}
	f.Add("cases:\n- a\n- \"b\n- c\"\n- d\n")
	f.Add("a: \"\ncases:\n- b\n- c\n\"\n")
	f.Add("cases:\n- a\n- b\ncases: 1\n")
	f.Add("cases:\n- a\n- b\nc: 1\n---\nd: 1\n")
	f.Add("<<: {a: 1}\ncases:\n- a\n- b\na: 2\n")
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := ParseYAML("f", []byte(text))
		var items []*Node
		got, err := streamYAML("f", []byte(text), "cases", 1, func(n *Node) { items = append(items, n) })
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if err != nil {
			return
		}
		if list := got.Get("cases"); list != nil && list.Kind == List {
			list.Items = items
		} else if got.Kind == List {
			got.Items = items
		}
		if outline(got) != outline(want) {
			t.Errorf("got  %s\nwant %s", outline(got), outline(want))
		}
	})
}
