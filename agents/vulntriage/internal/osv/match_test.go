package osv

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/version"
)

func TestWhichVersionsARangeAffects(t *testing.T) {
	for _, row := range []struct{ events, fields, hit, guessed, clear string }{
		{events: "+0 -1.5", hit: "0.dev0 1.4 1.5rc1", clear: "1.5 1.5+cpu 2"},
		{events: "+1 =1.5", hit: "1 1.5 1.5+cpu", clear: "1rc1 1.5.post1"},
		{events: "+1 -2 +3", hit: "1 3 99", clear: "0.9 2"},
		{events: "+3 -4 +1 -2", hit: "1 3", clear: "2 4"},
		{events: "-2 +1", hit: "1", clear: "0.9 2"},
		{events: "+1 -2 +2 -3", hit: "1 2", clear: "3"},
		{events: "+2 -3 +1 -2", hit: "1 2", clear: "3"},
		{events: "+1 -1", clear: "1 2"},
		{events: "+1 -4 +2 -3", hit: "1 2 3.5", clear: "4"},
		{events: "+1 +2 -3", hit: "1 2", clear: "3"},
		{events: "+0 =0.10.9 =0.10.11 =0.8.5", hit: "0.8.5 0.10.9", guessed: "0.10.11", clear: "0.11"},
		{events: "-2", guessed: "1", clear: "2"},
		{events: "+1 <2", hit: "1", clear: "2"},
		{events: "+1 <*", hit: "1 99"},
		{events: "+0 =2.6.0-NA", fields: `"versions": ["1"]`, hit: "1", guessed: "2"},
		{events: "+0 =2.6.0-NA", guessed: "1 2.6.0", clear: "2.6.1"},
		{events: "+2.6.0-NA -3", guessed: "2.6.0rc1 2.9", clear: "2.5 3"},
		{events: "+1 -2019-09-12", guessed: "1 3000", clear: "0.9"},
		{events: "+junk -2", guessed: "0.1", clear: "2"},
		{events: "+1 -2", fields: `"versions": ["0.5", "3.0-NA"]`, hit: "0.5.0 1", clear: "0.6 3.0"},
		{fields: `"versions": ["1.0"]`, hit: "1.0 1+cpu", clear: "1.1"},
		{fields: `"versions": ["1.0-NA"]`, hit: "1.0-NA", guessed: "1.0", clear: "1.1"},
		{guessed: "1 99"},
		{events: "+1 -2", guessed: "nightly"},
		{events: "+0", fields: `"ecosystem_specific": {"custom_ranges": []}`, guessed: "1"},
		{events: "+0 -2", fields: `"ecosystem_specific": {"custom_ranges": []}`, hit: "1"},
	} {
		db := open(t, finding.PyPI, advisory("A-1", entry(finding.PyPI, "Jw.Util", row.events, cmp.Or(row.fields, `"x": 0`))))
		for want, versions := range map[string]string{"hit": row.hit, "guessed": row.guessed, "clear": row.clear} {
			for v := range strings.FieldsSeq(versions) {
				got := "clear"
				for _, a := range must(db.Affecting(finding.PyPI, "jw_util", v, "")) {
					got = map[bool]string{true: "hit", false: "guessed"}[a.Caveat == ""]
				}
				if got != want {
					t.Errorf("%s %s: %s is %s, want %s", row.events, row.fields, v, got, want)
				}
			}
		}
	}
}

func TestRangesInAnyOrderAffectWhatTheySay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var events []event
		bounds := rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.IntRange(1, 9), 2, 2, rapid.ID), 1, 4).Draw(t, "bounds")
		for _, pair := range bounds {
			slices.Sort(pair)
			events = append(events, event{Introduced: fmt.Sprint(pair[0])}, event{Fixed: fmt.Sprint(pair[1])})
		}
		x := parser{finding.PyPI, map[string]version.Version{}}.extentOf(&affected{Ranges: []versionRange{{"ECOSYSTEM", events}}})
		v := rapid.IntRange(0, 10).Draw(t, "version")
		inside := slices.ContainsFunc(bounds, func(pair []int) bool { return pair[0] <= v && v < pair[1] })
		if got := x.stated.Contains(must(version.Parse(finding.PyPI, fmt.Sprint(v)))); got != inside {
			t.Fatalf("got %v", got)
		}
	})
}

func TestOnlyLiveRecordsOfThePackageMatch(t *testing.T) {
	db := open(t, finding.NPM,
		about("A-1", "+0", `"withdrawn": "2020-01-01T00:00:00Z"`),
		about("A-2", "+0", `"withdrawn": null`),
		advisory("A-3", entry(finding.PyPI, "p", "+0")+","+entry(finding.NPM, "q", "+0")+","+entry(finding.NPM, "p", "+2.0.0")),
		advisory("A-4", entry(finding.NPM, "p", "+2.0.0")+","+entry(finding.NPM, "p", "+0 -1.0.1")),
		advisory("A-5", `{"package": {"ecosystem": "npm", "name": "p"}, "versions": ["2.0.0"], "ranges": [{"type": "GIT", "events": [{"introduced": "0"}]}]}`),
		"\ufeff"+about("A-6", "+0"))
	if got := ids(db.Affecting(finding.NPM, "p", "1.0.0", "")); got != "A-2 A-4 A-6" || db.Count(finding.NPM) != 5 {
		t.Errorf("got %q of %d", got, db.Count(finding.NPM))
	}
}

func TestDeclaredRangesAndFixedVersions(t *testing.T) {
	db := open(t, finding.NPM, about("A-1", "+1.0.0 -1.2.0 +2.0.0 -2.3.0 +4.0.0 =4.1.0"), about("B-1", "+1.1.0 -1.2.5", `"aliases": ["A-1"]`))
	for _, row := range []struct{ exact, declared, want string }{
		{"1.0.0", "", "1.2.5"}, {"2.0.0", "", "2.3.0"}, {"4.0.0", "", "none"}, {"3.0.0", "", ""},
		{"", "^1.0.0", "1.2.5"}, {"", "<3", "2.3.0"}, {"", "*", "none"}, {"", "^1.2.5", ""}, {"", "^3", ""},
		{"", "latest", "none?"}, {"", ">2 <1", "none?"},
	} {
		got := ""
		for _, a := range must(db.Affecting(finding.NPM, "p", row.exact, row.declared)) {
			if got = cmp.Or(a.Fixed, "none"); a.Caveat != "" {
				got += "?"
			}
		}
		if got != row.want {
			t.Errorf("%s%s: got %q, want %q", row.exact, row.declared, got, row.want)
		}
	}
}

func TestDuplicates(t *testing.T) {
	for _, row := range []struct{ records, want string }{
		{"PYSEC-1 CVE-1; GHSA-a CVE-1", "GHSA-a[CVE-1 PYSEC-1]"},
		{"PYSEC-1 GHSA-a; GHSA-a", "GHSA-a[PYSEC-1]"},
		{"X-1 CVE-1; X-2 CVE-1", "X-1[CVE-1 X-2]"},
		{"X-1 Y-1; X-2 Y-2; X-3 Y-1 Y-2", "X-1[X-2 X-3 Y-1 Y-2]"},
		{"GHSA-a CVE-1 CVE-2; PYSEC-1 CVE-2", "GHSA-a[CVE-1 CVE-2 PYSEC-1]"},
		{"X-1 CVE-1 CVE-2; X-1 CVE-1 CVE-2", "X-1[CVE-1 CVE-2]"},
		{"X-1; X-2", "X-1[] X-2[]"},
		{"GHSA-a CVE-1 GHSA-b; GHSA-b CVE-2 GHSA-a", "GHSA-a[CVE-1] GHSA-b[CVE-2]"},
		{"GHSA-a CVE-1 CVE-2; GHSA-b CVE-1 CVE-2", "GHSA-a[CVE-1 CVE-2] GHSA-b[CVE-1 CVE-2]"},
		{"GHSA-a CVE-1; PYSEC-1 CVE-2 GHSA-a", "GHSA-a[CVE-1] PYSEC-1[CVE-2]"},
		{"GHSA-a CVE-1; GHSA-b CVE-2; PYSEC-1 GHSA-a GHSA-b", "GHSA-a[CVE-1 PYSEC-1] GHSA-b[CVE-2]"},
		{"X-1 <b>; X-2 <b>", "X-1[] X-2[]"},
	} {
		var records []string
		for record := range strings.SplitSeq(row.records, ";") {
			names := strings.Fields(record)
			records = append(records, about(names[0], "+0", `"aliases": ["`+strings.Join(names[1:], `","`)+`"]`))
		}
		for range 2 {
			var got []string
			for _, a := range must(open(t, finding.NPM, records...).Affecting(finding.NPM, "p", "1.0.0", "")) {
				got = append(got, fmt.Sprint(a.ID, a.Aliases))
			}
			if strings.Join(got, " ") != row.want {
				t.Errorf("%s: got %v", row.records, got)
			}
			slices.Reverse(records)
		}
	}
	db := open(t, finding.NPM, about("A-1", ""), about("B-1", "+0 -2.0.0", `"aliases": ["A-1"]`))
	if got := ids(db.Affecting(finding.NPM, "p", "2.0.0", "")); got != "" {
		t.Errorf("a record with no versions outweighs its duplicate: %s", got)
	}
}

func TestAPlainDuplicateLiftsTheCaveat(t *testing.T) {
	db := open(t, finding.NPM, about("A-1", "+0 -junk"), about("B-1", "+0 -2.0.0", `"aliases": ["A-1"]`))
	if got := must(db.Affecting(finding.NPM, "p", "1.0.0", "")); len(got) != 1 || got[0].Caveat != "" {
		t.Errorf("got %+v", got)
	}
}

func TestLeastFix(t *testing.T) {
	first := about("A-1", "+0 -1.1.0", `"aliases": ["CVE-1"]`)
	for name, row := range map[string]struct {
		others       []string
		from, id, to string
	}{
		"its own fix":          {nil, "1.0.0", "A-1", "1.1.0"},
		"by alias":             {nil, "1.0.0", "CVE-1", "1.1.0"},
		"past another":         {[]string{about("A-2", "+0 -1.2.0"), about("A-3", "+1.3.0 -1.4.0")}, "1.0.0", "A-1", "1.2.0"},
		"another has no fix":   {[]string{about("A-2", "+0"), about("A-3", "+0 -1.2.0")}, "1.0.0", "A-1", "1.1.0"},
		"not into a new one":   {[]string{about("A-2", "+1.1.0 -1.2.0"), about("A-3", "+0")}, "1.0.0", "A-1", "1.2.0"},
		"a new one if it must": {[]string{about("A-2", "+1.1.0")}, "1.0.0", "A-1", "1.1.0"},
		"never into malware":   {[]string{about("MAL-1", "+1.1.0")}, "1.0.0", "A-1", ""},
		"no fix":               {[]string{about("A-2", "+0")}, "1.0.0", "A-2", ""},
		"never down":           {nil, "1.1.0", "A-1", ""},
		"an unknown id":        {nil, "1.0.0", "A-9", ""},
		"no version":           {nil, "latest", "A-1", ""},
	} {
		if got, ok := open(t, finding.NPM, append(row.others, first)...).LeastFix(finding.NPM, "p", row.from, []string{row.id}); got != row.to || ok != (got != "") {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}

func TestWhatAnAdvisorySays(t *testing.T) {
	const prose = `"details": "Injection via the template function."`
	vector := func(score string) string { return fmt.Sprintf(`"severity": [{"type": "CVSS", "score": %q}]`, score) }
	named := func(field string) string { return advisory("A-1", entry(finding.NPM, "p", "+0", field), prose) }
	for record, want := range map[string]Advisory{
		about("A-1", "+0", vector("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H")):                    {Severity: "critical", Score: 9.8},
		about("A-1", "+0", vector("CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H")):                    {Severity: "high", Score: 7.5},
		about("A-1", "+0", vector("CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:L/VA:N/SC:N/SI:N/SA:N")): {Severity: "medium", Score: 6.9},
		about("A-1", "+0", vector("AV:L/AC:L/Au:N/C:P/I:N/A:N")):                                      {Severity: "low", Score: 2.1},
		about("A-1", "+0", vector("junk"), `"database_specific": {"severity": "MODERATE"}`):           {Severity: "medium"},

		about("A-1", "+0", `"aliases": ["MAL-1"]`, prose):                                     {Severity: "critical", Malware: true},
		about("A-1", "+0", `"database_specific": {"cwe_ids": ["CWE-506"]}`):                   {Severity: "critical", Malware: true},
		about("A-1", "+0", `"details": "It included a backdoor."`):                            {Severity: "critical", Malware: true},
		about("A-1", "+0", `"details": "They could publish a\nmalicious Tool v1.2 release."`): {Severity: "critical", Malware: true},
		about("A-1", "+0", `"details": "It is unsafe if an image contains malicious code."`):  {},
		about("A-1", "+0", `"details": "An attacker can run malicious code."`):                {},

		about("A-1", "+0", prose): {Symbols: []Symbol{{Name: "template", FromProse: true}}},
		named(`"ecosystem_specific": {"affects": {"functions": ["p.merge"]}}`):       {Symbols: []Symbol{{Name: "merge"}}},
		named(`"ecosystem_specific": {"affected_functions": ["a.b", "not a name"]}`): {Symbols: []Symbol{{Name: "a.b"}}, SymbolsIncomplete: true},
	} {
		got := must(open(t, finding.NPM, record).Affecting(finding.NPM, "p", "1.0.0", ""))[0]
		if got.ID, got.Aliases, got.Details = "", nil, ""; !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", record, got, want)
		}
	}
}

func TestAVagueRecordFromTheSameSourceLeavesTheSymbolsOpen(t *testing.T) {
	blaming := about("GHSA-a", "+0", `"aliases": ["CVE-1"]`, `"details": "Injection via the template function."`)
	for id, want := range map[string]bool{"GHSA-b": true, "PYSEC-1": false} {
		got := must(open(t, finding.NPM, blaming, about(id, "+0", `"aliases": ["CVE-1"]`)).Affecting(finding.NPM, "p", "1.0.0", ""))
		if len(got) != 1 || got[0].SymbolsIncomplete != want {
			t.Errorf("%s: got %+v", id, got)
		}
	}
}

func TestGoSymbolsAreThoseOfTheEntryThatMatches(t *testing.T) {
	imports := func(list string) string { return `"ecosystem_specific": {"imports": [` + list + `]}` }
	db := open(t, finding.Go,
		advisory("GO-1", entry(finding.Go, "m.test", "+0 -1.0.0", imports(`{"path": "m.test/a", "symbols": ["T.M"], "goos": ["windows"]}`))+","+
			entry(finding.Go, "m.test", "+1.0.0 -1.1.0", imports(`{"path": "m.test/b"}`))),
		advisory("GHSA-a", entry(finding.Go, "m.test", "+0 -1.2.0"), `"aliases": ["GO-1"]`, `"details": "A flaw in the Parse function."`))
	a, b := Symbol{Package: "m.test/a", Name: "T.M", GOOS: []string{"windows"}}, Symbol{Package: "m.test/b"}
	for v, want := range map[string][]Symbol{"0.0.0-20200101000000-abcdefabcdef": {a}, "1.0.0": {b}, "1.1.0": {a, b}} {
		if got := must(db.Affecting(finding.Go, "m.test", v, "")); len(got) != 1 || got[0].ID != "GO-1" || !reflect.DeepEqual(got[0].Symbols, want) {
			t.Errorf("%s: got %+v", v, got)
		}
	}
}
