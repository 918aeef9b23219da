package quote

import (
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for answer, want := range map[string]string{
		`It says "cancel any time" [plans].`:                      "cancel any time@plans",
		`It says “no fee”. [plans] And „sehr gut“ [de]`:           "no fee@plans | sehr gut@de",
		`Both "a b" and "c d" are there [plans].`:                 "a b@plans | c d@plans",
		`"One two three." Fees differ [fees].`:                    "One two three.@",
		`It says "one two three". Fees differ [fees].`:            "one two three@",
		`According to [plans], "no fee".`:                         "no fee@plans",
		`See [fees]. It says "one two three".`:                    "one two three@",
		`"no fee" (source: [plans])`:                              "no fee@plans",
		"Terms:\n> No fee,\n> ever. [plans]\n\nMore.":             "No fee,\never.@plans",
		"> \"No fee\"\r\n> — [plans]":                             "No fee@plans",
		"> No fee at all\n\n[plans]":                              "No fee at all@plans",
		"From [plans]:\n\n> No fee":                               "No fee@plans",
		`Type "CONFIRM" to go on.`:                                "",
		`A 5" screen, a 7" one and "no fee" [plans]`:              "no fee@plans",
		"Run `echo \"a b c\"` or\n```\n> x = \"d e f\"\n```":      "",
		"It says \"run `reset` twice\" [help]":                    "run `reset` twice@help",
		`Open "Settings" > Network and then some more words here`: "",
		`他说「我们明年春天收购北风公司」`:                                        "我们明年春天收购北风公司@",
	} {
		var got []string
		for _, q := range Find(answer) {
			got = append(got, q.Text+"@"+strings.Join(q.Cites[:min(1, len(q.Cites))], ""))
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}

func TestFormsOfCitation(t *testing.T) {
	for _, cited := range []string{"[plans]", "[PLANS]", "[a, plans]", "[a][plans]", "[source: plans]", "[^plans]", "[Our plans](plans)"} {
		if q := Find(`"x" ` + cited)[0]; !(Document{IDs: []string{"plans"}}).CitedBy(q) || (Document{IDs: []string{"plan"}}).CitedBy(q) {
			t.Errorf("%s gives %q", cited, q.Cites)
		}
	}
}

func TestIn(t *testing.T) {
	const text = "Cancel any time, and you won't pay\na fee of £50."
	for quote, want := range map[string]bool{
		"cancel any time.": true, "you won’t pay a fee": true, "Cancel […] a fee": true,
		"a fee ... Cancel": false, "Cancel ANY time": false, "a fee of £5": false, "...": false,
	} {
		if got := (Quote{Text: quote}).In(text); got != want {
			t.Errorf("%q: got %v", quote, got)
		}
	}
}

func TestAnIDPicksOneDocument(t *testing.T) {
	for _, result := range []string{
		`{"hits": [{"id": "new", "text": "no\u0020fee"}, {"id": "old", "text": "a term"}]}`,
		`[{"content": "no fee", "metadata": {"source": "new"}}, {"content": "a term", "docId": "old"}]`,
		`{"new": "no fee", "old": {"body": "a term"}}`,
		`{"result": "[{\"doc_id\": \"new\", \"t\": \"no fee\"}, {\"doc_id\": \"old\", \"t\": \"a term\"}]"}`,
		"{\"id\": \"new\", \"t\": \"no fee\"}\n{\"id\": \"old\", \"t\": \"a term\"}",
		"[new] no fee\n[old] a term",
		"Source: new\r\nno fee\r\n\r\nSource: old\r\na term",
		`<doc id="new">no fee</doc><doc id="old">a term</doc>`,
		"# new\n## Fees\nno fee\n# old\na term",
	} {
		whole, named := Documents(result)
		holds := func(text, id string) bool {
			q := Quote{text, []string{id}}
			return whole.Holds(q) && slices.ContainsFunc(named, func(d Document) bool { return d.CitedBy(q) && d.Holds(q) })
		}
		if !holds("no fee", "new") || !holds("a term", "old") || holds("no fee", "old") || holds("a term", "new") {
			t.Errorf("%s: got %q", result, named)
		}
	}
}

func FuzzQuotesComeFromTheAnswer(f *testing.F) {
	f.Add("> \"a\" [b]\n“c d e” `\"` {}{")
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := Documents(text)
		for _, q := range Find(text) {
			whole.Holds(q)
			if first := strings.Fields(q.Text)[0]; !strings.Contains(text, first) {
				t.Errorf("%q is not in %q", first, text)
			}
		}
	})
}
