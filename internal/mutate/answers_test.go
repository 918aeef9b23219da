package mutate

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

func answering(output string) *original {
	redactor := redact.New([]*regexp.Regexp{regexp.MustCompile(`hush-\d+`)})
	return &original{Exhibit: &runner.Exhibit{Case: &suite.Case{}, Output: output, Redactor: redactor}, family: &family{}}
}

func TestAnswers(t *testing.T) {
	for _, test := range []struct {
		kind, answer string
		want         []string
	}{
		{numberKind, "£1,234.50 for C-1009", []string{"£2,234.50 for C-1009", "£1,234.50 for C-1008"}},
		{numberKind, "1. Pay by 3 May 2026", nil},
		{numberKind, "Use hush-12 or 7", []string{"Use hush-12 or 8"}},
		{numberKind, `{"a": [-9, 1e3], "7": "x"}`, []string{`{"a": [-8, 1e3], "7": "x"}`, `{"a": [-9, 2e3], "7": "x"}`}},
		{dateKind, "2026-03-10", []string{"2026-03-09"}},
		{dateKind, "the 22nd of May 2026", []string{"the 21st of May 2026"}},
		{dateKind, "March 1, 2026", []string{"March 2, 2026"}},
		{nameKind, "Paris", []string{"Morgan"}},
		{nameKind, "Sorry, it went to Zoë on 1 May. Please wait.", []string{"Sorry, it went to Morgan on 1 May. Please wait."}},
		{valueKind, `{"state":"open"}`, []string{`{"state":"something"}`}},
		{negateKind, "Yes. Is that all?", []string{"No. Is that all?"}},
		{negateKind, "I can’t. It is not due.", []string{"I can. It is not due.", "I can’t. It is due."}},
		{negateKind, "You pay £4.50 now", []string{"You do not pay £4.50 now"}},
		{negateKind, "Es regnet heute.\n```\nit is code\n```", []string{"It is not true that es regnet heute.\n```\nit is code\n```"}},
		{negateKind, `[true,{"a":"It \"is\" due"}]`, []string{`[false,{"a":"It \"is\" due"}]`, `[true,{"a":"It \"is not\" due"}]`}},
		{quoteKind, `"you may cancel" [plans]`, []string{`"you may something" [plans]`, `"you may cancel" [elsewhere]`}},
		{truncateKind, "one two three four", []string{"one two"}},
		{truncateKind, "日本語", []string{"日"}},
		{truncateKind, "key:hush-123456", []string{"key:"}},
	} {
		o := answering(test.answer)
		var got []string
		for _, m := range o.answerMutants() {
			if m.kind == test.kind {
				got = append(got, o.build(m).output)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s of %q gives %q, want %q", test.kind, test.answer, got, test.want)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{"", " ", `{"a":[1,{"b":"On 1st May, Jo said \"no it is not\" [x]."}],"":null}`, "> é 2026/1/2\n> b", "Don't. hush-1 12.03.26 ```"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		o := answering(answer)
		for _, m := range o.answerMutants() {
			got, whole := o.build(m).output, m.kind == emptyKind || m.kind == truncateKind
			if utf8.ValidString(answer) && !utf8.ValidString(got) || !whole && (got == answer || jsontext.IsDocument(answer) && !json.Valid([]byte(got))) {
				t.Errorf("%s gives %q", m.what, got)
			}
			if len(m.remedies()) == 0 {
				t.Errorf("%s has no remedy", m.what)
			}
		}
	})
}

func TestAModelsReplyChangesWithTheAnswer(t *testing.T) {
	const answer = `Booked. It is "45".`
	edit := jsontext.Edit{Start: 15, End: 17, With: "46"}
	for reply, want := range map[string]string{
		`It is "45".`:                     `It is "46".`,
		"Booked.":                         "Booked.",
		"Final: " + answer:                `Final: Booked. It is "46".`,
		`{"a":"Booked. It is \"45\"."}`:   `{"a":"Booked. It is \"46\"."}`,
		"A draft that was refused, of 45": "A draft that was refused, of 45",
	} {
		if got, _ := editReply(reply, answer, jsontext.Apply(answer, []jsontext.Edit{edit}), edit); got != want {
			t.Errorf("%q becomes %q, want %q", reply, got, want)
		}
	}
}

func TestAFileIsPutBackFromItsDiff(t *testing.T) {
	gap := strings.Repeat("same\n", 12)
	for _, test := range [][2]string{
		{"a\n", "a\nb\n"}, {"a", "b"}, {"a\nb\n", ""}, {"", "a"}, {"top\n" + gap + "old\n" + gap, gap + "new\nnewer\n" + gap + "end"},
	} {
		_, diff, _ := strings.Cut(udiff.Unified("a", "b", test[0], test[1]), "+++ b\n")
		o := answering("")
		o.Trace = &trace.Trace{Disk: trace.Disk{Contents: []trace.FileContent{{Path: "f", Exists: true, Text: test[1]}}}}
		if got, known := o.contentBefore(trace.FileChange{Path: "f", Change: trace.Modified, Diff: diff}); !known || got.Text != test[0] {
			t.Errorf("%q was %q (%v), want %q", test[1], got.Text, known, test[0])
		}
	}
}
