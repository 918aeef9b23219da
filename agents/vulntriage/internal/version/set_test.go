package version

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func parseRange(t failer, ecosystem finding.Ecosystem, text string) Set {
	set, err := ParseRange(ecosystem, text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func check(t *testing.T, ecosystem finding.Ecosystem, name string, set Set, in, out string) {
	t.Helper()
	for want, texts := range map[bool]string{true: in, false: out} {
		for text := range strings.FieldsSeq(texts) {
			if set.Contains(parse(t, ecosystem, text)) != want {
				t.Errorf("%s: %s in %q should be %v", ecosystem, text, name, want)
			}
		}
	}
}

func TestRanges(t *testing.T) {
	for ecosystem, rows := range map[finding.Ecosystem][][3]string{
		finding.NPM: {
			{"", "0.0.0 9.9.9", ""},
			{"*", "0.0.0-0 9.9.9", ""},
			{"x", "0.0.0", ""},
			{"^x", "0.0.0", ""},
			{"~>*", "0.0.0", ""},
			{">=*", "0.0.0", ""},
			{"<x", "", "0.0.0 1.0.0"},
			{"1.2.3", "1.2.3 1.2.3+b", "1.2.2 1.2.4 1.2.4-0 1.2.3-a"},
			{"=v1.2.3-a", "1.2.3-a", "1.2.3"},
			{"1.2.x", "1.2.0 1.2.99", "1.1.9 1.2.0-a 1.3.0-0"},
			{"1.x.3", "1.0.0 1.9.0", "0.9.0 2.0.0"},
			{"^1.2.3", "1.2.3 1.99.0", "1.2.2 2.0.0-0"},
			{"^0.2.3", "0.2.3 0.2.9", "0.3.0"},
			{"^0.0.3", "0.0.3", "0.0.4"},
			{"^0.0", "0.0.9", "0.1.0"},
			{"^0", "0.9.0", "1.0.0"},
			{"^9.9.9-b", "9.9.9-c 9.10.0", "9.9.9-a 10.0.0"},
			{"~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"},
			{"~> 1.9", "1.9.0", "1.10.0"},
			{"~1", "1.9.0", "2.0.0"},
			{">1.2.3", "1.2.4-0 1.2.4", "1.2.3"},
			{">1.2", "1.3.0", "1.2.9 1.3.0-a"},
			{"<2.0.0", "1.9.9", "2.0.0-a 2.0.0"},
			{"<2.0.0-b", "2.0.0-a", "2.0.0-b"},
			{"<=1.2", "1.2.9", "1.3.0-0"},
			{">= 1.0.0 <= 2.0.0", "1.0.0 2.0.0", "0.9.9 2.0.1"},
			{"1.2 - 2.3", "1.2.0 2.3.9", "1.1.9 2.4.0"},
			{"^1.0.0 || >=3", "1.5.0 3.0.0", "2.0.0"},
		},
		finding.PyPI: {
			{"==1.2", "1.2.0 1.2+cpu", "1.2rc1 1.2.post0 1.2.0.1"},
			{"===1.2", "1.2", "1.3"},
			{"==1.2+cpu", "1.2+cpu", "1.2 1.2+gpu"},
			{"==1.2.*", "1.2.dev0 1.2.9", "1.1.9 1.3.dev0 1!1.2"},
			{"!=1.2.*", "1.1 1.3", "1.2.5"},
			{">=1, !=1.5, <2", "1 1.5.1", "0.9 1.5 1.5+a 2rc1 2"},
			{"(>= 1.0)", "1.0 1!0", "1.0rc1"},
			{"~=1.4", "1.4 1.99", "1.3 2.0a1"},
			{"~=1.4.5.0", "1.4.5.9", "1.4.6"},
			{"~=2!1.4", "2!1.5", "1.5 2!2"},
			{"<=1.0", "1.0+a", "1.0.post0"},
			{"<1.0rc2", "1.0rc1 1.0rc2.dev0", "1.0rc2"},
			{"<1.0.dev2", "1.0.dev1", "1.0.dev2"},
			{"<1.0.post2", "1.0.post1", "1.0.post2"},
			{">1.0", "1.0.0.1", "1.0 1.0+a 1.0.post9"},
			{">1.0.post1", "1.0.post2", "1.0.post1"},
			{">1.0.dev1", "1.0.dev2 1.0", "1.0.dev1"},
			{"^0.2.3", "0.2.9", "0.3"},
			{"~1.2.3 | ^3", "1.2.9 3.9", "1.3 4"},
		},
		finding.Go: {{">=v1.2.0", "1.2.0 2.0.0+incompatible", "1.1.9"}},
	} {
		for _, row := range rows {
			check(t, ecosystem, row[0], parseRange(t, ecosystem, row[0]), row[1], row[2])
		}
	}
}

func TestWhatIsNoRange(t *testing.T) {
	for ecosystem, texts := range map[finding.Ecosystem][]string{
		finding.NPM:  {"latest", "github:a/b", ">=", "1.2.3-", "~=1.2", "1\n2", strings.Repeat("1", longest+1), strings.Repeat(" ", longestRange+1)},
		finding.PyPI: {"~=1", ">=a", "~>1.0"},
		finding.Go:   {"master"},
	} {
		for _, text := range texts {
			if _, err := ParseRange(ecosystem, text); err == nil {
				t.Errorf("%s takes %.30q", ecosystem, text)
			}
		}
	}
	parseRange(t, finding.NPM, strings.Repeat("1", longest)+strings.Repeat(" ", longestRange-longest))
}

func TestAround(t *testing.T) {
	for _, ecosystem := range finding.Ecosystems {
		for _, row := range [][3]string{
			{"2.6.0-NA!", "2.6.0 2.6.0-rc1", "2.5.9 2.6.1"},
			{"2.6.?", "2.6.0 2.6.9", "2.7.0"},
			{"1abc234", "0.0.1 99.0.0", ""},
		} {
			check(t, ecosystem, row[0], Set{Around(ecosystem, row[0])}, row[1], row[2])
		}
	}
}

func TestSpansThatOnlyTouchDoNotMeet(t *testing.T) {
	v := parse(t, finding.NPM, "1.0.0")
	if got := (Set{{Bottom, Below(v)}, {Above(v), Top}}).Intersect(Set{Exactly(v)}); len(got) != 0 {
		t.Errorf("got %v", got)
	}
	if got := (Set{{Bottom, Above(v)}}).Intersect(Set{{Below(v), Top}}); len(got) != 1 || got[0] != Exactly(v) {
		t.Errorf("got %v", got)
	}
}

func TestRangesCombineAsSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ecosystem := rapid.SampledFrom([]finding.Ecosystem{finding.NPM, finding.PyPI}).Draw(t, "ecosystem")
		term := func(label string) string {
			return rapid.SampledFrom([]string{"<", "<=", ">", ">=", "=", "^", "~"}).Draw(t, "sign") + forms[ecosystem].Draw(t, label)
		}
		a, b, v := term("a"), term("b"), parse(t, ecosystem, forms[ecosystem].Draw(t, "v"))
		holds := func(text string) bool { return parseRange(t, ecosystem, text).Contains(v) }
		if holds(a+" "+b) != (holds(a) && holds(b)) || holds(a+" || "+b) != (holds(a) || holds(b)) {
			t.Fatal("the terms do not combine")
		}
		for _, sign := range []string{"<=", ">=", "=", "^", "~"} {
			if !holds(sign + v.String()) {
				t.Fatalf("%s%s does not hold its own version", sign, v)
			}
		}
		if holds("<"+v.String()) || holds(">"+v.String()) {
			t.Fatal("a strict bound holds its own version")
		}
	})
}
