package replay_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/match"
)

func saying(text string) cassette.Request {
	return post(`{"model":"gpt-4o","messages":[{"role":"user","content":` + jsontext.Quote(text) + `}]}`)
}

func fromBash(text string) cassette.Request {
	return post(`{"messages":[{"role":"tool","name":"bash","content":` + jsontext.Quote(text) + `}]}`)
}

// cureOf returns the line that a miss suggests, or "".
func cureOf(t *testing.T, rules match.Rules, recorded cassette.Exchange, sent cassette.Request) string {
	t.Helper()
	_, _, err := play(rules, recorded).Take(sent)
	if err == nil {
		t.Fatalf("%s is no miss", sent.Body)
	}
	_, advice, _ := strings.Cut(err.Error(), "from run to run")
	_, line, _ := strings.Cut(advice, "\n  ")
	return line
}

func pasted(t *testing.T, line string) match.Rules {
	t.Helper()
	var file struct{ Match map[string][]string }
	if err := yaml.Unmarshal([]byte(line), &file); err != nil {
		t.Fatal(line, err)
	}
	m := file.Match
	return parse(t, match.Written{Mask: m["mask"], Ignore: m["ignore"], IgnoreResults: m["ignore_results"], Bind: m["bind"], Headers: m["headers"]})
}

func TestTheCureCures(t *testing.T) {
	now := time.Now().Unix()
	for _, row := range []struct {
		was, is     cassette.Request
		reply, want string
	}{
		{saying("Now: 2026-01-02T03:04:05Z."), saying("Now: 2026-02-03T04:05:06.789+01:00."), "", `{mask: ['\d{4}-\d\d-\d\d[T ]`},
		{saying("Today is 2026-01-02"), saying("Today is 2026-01-03"), "It is 2026-01-02", `{mask: ['\d{4}-\d\d-\d\d']}`},
		{saying("Today is 2026-01-02. Book 2026-05-05"), saying("Today is 2026-01-03. Book 2026-05-05"), "", `{mask: ['Today is \d{4}-\d\d-\d\d']}`},
		{saying("It is Friday, December 25, 2026"), saying("It is Monday, January 4, 2027"), "", "mask"},
		{saying("Fri Dec 25 10:52:45 UTC 2026"), saying("Sat Jan  2 09:00:01 UTC 2026"), "", "mask"},
		{saying("Fri, 25 Dec 2026 10:52:45 GMT"), saying("Sat, 02 Jan 2027 09:00:01 GMT"), "", "mask"},
		{saying("at 9:41 AM on 1/2/2026"), saying("at 10:02 PM on 11/12/2026"), "", "mask"},
		{post(`{"at":1700000000.25}`), post(fmt.Sprintf(`{"at":%d.689869}`, now)), "", `mask: ['\b[12]\d{9}`},
		{post(`{"id":"read_file_1700000000530_0"}`), post(fmt.Sprintf(`{"id":"read_file_%d841_0"}`, now)), "", `mask: ['_[12]\d{9}`},
		{saying("Today is Friday, 2026-12-25"), saying("Today is Saturday, 2026-12-26"), "", "mask"},
		{saying("Today is 2026-12-22 (Tuesday)"), saying("Today is 2026-12-23 (Wednesday)"), "", "mask"},
		{saying("took 0.31s"), saying("took 12 ms"), "", "mask"},
		{saying("in /tmp/tmpab_cdefg/a.txt"), saying("in /var/folders/x/y/T/tmpzzzzzzzz/a.txt"), "", "mask"},
		{saying("in /tmp/job-1234567."), saying("in /tmp/job-7654321."), "ls /tmp/job-1234567", "bind"},
		{saying("http://localhost:4312/"), saying("http://localhost:51234/"), "", "mask"},
		{saying("doc-1a2b3c4d"), saying("doc-12345678"), "", `{mask: ['doc-[0-9a-f]{8}']}`},
		{saying("doc-1a2b3c4d"), saying("doc-ffeeddcc"), `data: {"delta":"doc-1a"}` + "\n\n" + `data: {"delta":"2b3c4d"}`, `{bind: ['doc-[0-9a-f]{8}']}`},
		{saying("run_x7Kq2LmZ9a"), saying("run_B4tYw8nQp1"), "", `run_[A-Za-z0-9]{10}`},
		{saying("at_0a1b2c3d-0000-4000-8000-000000000001"), saying("at_0a1b2c3d-0000-4000-8000-000000000002"), "", "mask"},
		{cassette.Request{Path: "/a/doc-1a2b3c4d", Query: "t=10%3A00"}, cassette.Request{Path: "/a/doc-4d3c2b1a", Query: "t=10%3A01"}, "", "mask"},
		{fromBash("1 passed in 0.03s"), fromBash("1 passed in 0.05s"), "", `{ignore_results: [bash]}`},
		{fromBash("doc-1a2b3c4d in 0.03s"), fromBash("doc-4d3c2b1a in 0.05s"), "doc-1a2b3c4d", `{ignore_results: [bash], bind: ['doc-[0-9a-f]{8}']}`},
	} {
		recorded := exchange(row.was, row.reply)
		line := cureOf(t, match.Rules{}, recorded, row.is)
		if !strings.Contains(line, row.want) {
			t.Errorf("%s: got %q, want %s", row.is.Body, line, row.want)
			continue
		}
		reply(t, play(pasted(t, line), recorded), row.is)
	}
}

func TestTheCureOfATimeOutlastsTheDay(t *testing.T) {
	then := time.Date(2026, time.December, 25, 10, 52, 45, 0, time.UTC)
	for _, layout := range []string{
		time.RFC3339, time.UnixDate, time.ANSIC, time.RFC1123, "Mon Jan 02 2006 15:04:05 GMT-0700", "1/2/2006, 3:04:05 PM",
		"Monday, January 2, 2006 at 3:04 PM", "3:04 PM on Monday, January 2, 2006", "15:04 02.01.2006", "2006-01-02 at 15:04",
		"Monday, 2006-01-02 15:04", "20060102T150405", "log_20060102_150405",
	} {
		at := func(later time.Duration) cassette.Request {
			return saying("Now: " + then.Add(later).Format(layout) + ". Open until 17:00.")
		}
		recorded := exchange(at(0), "")
		rules := pasted(t, cureOf(t, match.Rules{}, recorded, at(time.Minute)))
		if _, _, err := play(rules, recorded).Take(at(250 * time.Hour)); err != nil {
			t.Errorf("%s: %v", layout, err)
		}
		changed := at(0)
		changed.Body = strings.Replace(changed.Body, "17:00", "18:00", 1)
		if _, _, err := play(rules, recorded).Take(changed); err == nil {
			t.Errorf("%s: the cure also hides a time that had stayed the same", layout)
		}
	}
}

func TestNoCureForARealChange(t *testing.T) {
	for _, row := range [][2]string{
		{"Refund 45.00", "Refund 54.00"}, {"order-12345678", "order-87654321"}, {"a decade", "a facade"}, {"customer", "supplier"},
		{"wait 30 seconds", "wait 60 seconds"}, {"/tmp/report1.txt", "/tmp/report2.txt"}, {"call 1800555123", "call 1300555123"},
		{"Yes at 10:00", "No at 10:01"}, {"use getOrderStatusV2", "use setOrderAddressV2"}, {"model gpt-4o-2024-08-06", "model gpt-4o-2024-11-20"},
		{"10:00", "10:00 and 10:01"}, {"Market 5", "Market 6"}, {"Monica, 2026-01-02", "Sunil, 2026-01-02"},
	} {
		for _, request := range []func(string) cassette.Request{saying, fromBash} {
			if line := cureOf(t, match.Rules{}, exchange(request(row[0]), ""), request(row[1])); line != "" {
				t.Errorf("%q: %s", row, line)
			}
		}
	}
	for _, row := range [][2]cassette.Request{
		{post(`{"model":"gpt-4o-2024-08-06"}`), post(`{"model":"gpt-4o-2024-11-20"}`)},
		{{Query: "api-version=2024-10-21"}, {Query: "api-version=2025-01-01"}},
		{saying("doc-1a2b3c4d doc-2a2b3c4d"), saying("doc-3a2b3c4d doc-3a2b3c4d")},
	} {
		if line := cureOf(t, match.Rules{}, exchange(row[0], "doc-1a2b3c4d"), row[1]); line != "" {
			t.Errorf("%v: %s", row, line)
		}
	}
}

func TestNoCureForAValueThatTheModelGave(t *testing.T) {
	for _, row := range [][2]string{{"2026-03-01", "2026-01-03"}, {"doc-1a2b3c4d", "doc-4d3c2b1a"}} {
		rules := match.Rules{}.With(&match.Varying{})
		reply(t, play(rules, exchange(saying("Hi"), "book "+row[0])), saying("Hi"))
		if line := cureOf(t, rules, exchange(saying(row[0]), ""), saying(row[1])); line != "" {
			t.Errorf("%q: %s", row, line)
		}
	}
}

func TestTheCureKeepsTheRulesInTheirSyntax(t *testing.T) {
	for syntax, want := range map[match.Syntax]string{
		match.InSuite:   `match: {mask: ['it''s', '\d{4}-\d\d-\d\d'], ignore: ['a[*]["b.c"]'], headers: [x-model]}`,
		match.InFlags:   `--mask 'it'\''s' --mask '\d{4}-\d\d-\d\d' --ignore 'a[*]["b.c"]' --match-header x-model`,
		match.InOptions: "Mask: []string{\"it's\", `\\d{4}-\\d\\d-\\d\\d`}, " + `Ignore: []string{"a[*][\"b.c\"]"}, Headers: []string{"x-model"}`,
	} {
		rules, _ := match.Written{Mask: []string{"it's"}, Ignore: []string{`a.*["b.c"]`}, Headers: []string{"x-model"}}.Parse(syntax)
		if got := cureOf(t, rules, exchange(saying("2026-01-02"), ""), saying("2026-01-03")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
