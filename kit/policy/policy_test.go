package policy

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	fixturePath   = "testdata/v1.json"
	fixtureDigest = "081439028856540dd8196c2aa0af8df3d18f8f69625eb6dff49bc7fb50e2adf6"
)

// everything states all that a caller can about the fixture.
func everything() Expect {
	return Expect{
		Product: "shop", Version: "1.4.2", Revision: "d1e75aca758154ee2147853c02ec6716f4a7ea04",
		Holdout:  "d179b28cc8927b726d766bc0a22ed40ffc879d40f62a100e7d97dabb24253669",
		Datasets: []string{"efa1f375d76194fa51a3556a97e641e61685f914d446979da50a551a4333ffd7"},
		Judges:   []string{"10e86c6514d40f2a3e861b31847340ee8c8ed181029a17b042f137121d28863e"},
		Sources:  []string{"docs/refunds.md"},
		Grants:   []string{"refund-unattended", "answer-unattended"},
		Floors:   map[string]float64{"pass_rate": 1, "f1": 0.9, "public/test:pass_rate": 1},
		Ceilings: map[string]float64{"words": 60},
		CaughtBy: []string{"judge", "oracle"},
		Files:    os.DirFS("testdata"),
	}
}

func fixture(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(fixturePath)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantRefusal(t *testing.T, p Policy, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) || len(p.Grants()) > 0 {
		t.Errorf("granted %q with the error %v, want nothing because %s", p.Grants(), err, why)
	}
}

func TestGrantsExactlyItsNames(t *testing.T) {
	p, err := Load(fixturePath, fixtureDigest, everything())
	if err != nil || !slices.Equal(p.Grants(), []string{"answer-unattended", "refund-unattended"}) {
		t.Fatal(p, err)
	}
	p.Grants()[0] = "all"
	for name, want := range map[string]bool{"answer-unattended": true, "Answer-Unattended": false, "answer": false, "": false, "all": false} {
		if p.Allows(name) != want {
			t.Errorf("Allows(%q) is not %v", name, want)
		}
	}
}

func TestTheDigestAsPeoplePasteIt(t *testing.T) {
	for _, digest := range []string{
		strings.ToUpper(fixtureDigest), "sha256:" + fixtureDigest, " " + fixtureDigest + "\r\n", byteOrderMark + fixtureDigest + "  my policy.json\n",
	} {
		if _, err := Load(fixturePath, digest, everything()); err != nil {
			t.Errorf("%q: %v", digest, err)
		}
	}
	for digest, why := range map[string]string{
		" ":                                  "no digest",
		fixtureDigest[1:]:                    "64 hexadecimal digits",
		fixtureDigest + "0":                  "64 hexadecimal digits",
		fixtureDigest + "\n" + digestOf(nil): "64 hexadecimal digits",
		fixturePath:                          "64 hexadecimal digits",
		digestOf(nil):                        "not the one",
	} {
		p, err := Load(fixturePath, digest, everything())
		if wantRefusal(t, p, err, why); err != nil && strings.Contains(err.Error(), fixtureDigest) {
			t.Errorf("the error gives away the digest: %v", err)
		}
	}
}

func TestEveryByteCounts(t *testing.T) {
	data := fixture(t)
	for i := range data {
		data[i] ^= 1
		p, err := Verify(data, fixtureDigest, everything())
		wantRefusal(t, p, err, "not the one")
		data[i] ^= 1
	}
	windows := append([]byte(byteOrderMark), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	p, err := Verify(windows, fixtureDigest, everything())
	wantRefusal(t, p, err, "CRLF")
	if _, err := Verify(windows, digestOf(windows), everything()); err != nil {
		t.Error(err)
	}
}

func TestAFileThatCannotBeRead(t *testing.T) {
	large := filepath.Join(t.TempDir(), "large.json")
	padded := append(fixture(t), bytes.Repeat([]byte(" "), mostArtifactBytes)...)
	if err := os.WriteFile(large, padded, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, why := range map[string]string{"": "no artifact", "testdata": "not a regular file", large: "larger than 1 MiB"} {
		p, err := Load(path, digestOf(padded), everything())
		wantRefusal(t, p, err, why)
	}
	p, err := Verify(padded, digestOf(padded), everything())
	wantRefusal(t, p, err, "larger than 1 MiB")
	if _, err := Load("missing.json", fixtureDigest, everything()); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestMalformedWithAFreshDigest(t *testing.T) {
	for _, c := range []struct{ old, new, why string }{
		{`"grants": [`, `"grants": ["all"], "grants": [`, `the key "grants" twice`},
		{`"grants": [`, `"grants": ["all"], "\u0067rants": [`, `the key "grants" twice`},
		{`"name": "shop",`, `"name": "shop", "name": "shop",`, `line 5 of the artifact: "product" has the key "name" twice`},
		{`"version": 1,`, `"version": 2, "new": true,`, "of version 2, and this program reads up to version 1"},
		{`"version": 1,`, `"version": 1.0,`, "whole number"},
		{`"version": 1,`, `"version": "1",`, "version must be 1"},
		{`"value": 0.95`, `"value": 1e999`, "must be a number"},
		{`"value": 0.95`, `"value": NaN`, "not one JSON value"},
		{"\n}\n", "\n}\n{}", "not one JSON value"},
		{"\n}\n", "\n", "not one JSON value"},
		{`"shop"`, "\"sh\xffp\"", "not UTF-8"},
		{`"shop"`, strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "must be text"},
		{`"shop"`, `"\u001b[2J"`, `"\x1b[2J"`},
		{`"1.4.2"`, `"1.4.*"`, "must be one word"},
		{`"refund-unattended"`, `"*"`, "must be one word"},
		{`"docs/refunds.md"`, `"../policy_test.go"`, "stays inside"},
		{`"floor": 0.9`, `"floor": 0.96`, "is 0.95, under its floor of 0.96"},
		{`"ceiling": 60`, `"ceiling": 41`, "over its ceiling"},
		{`"cases": 40`, `"cases": 2`, "no case that is not a canary"},
		{`"low": 0.86`, `"low": 1`, "broken interval"},
		{`"live"`, `"replay"`, `the mode "replay", and the caller accepts only ["live"]`},
	} {
		data := bytes.Replace(fixture(t), []byte(c.old), []byte(c.new), 1)
		p, err := Verify(data, digestOf(data), everything())
		wantRefusal(t, p, err, c.why)
	}
	for _, text := range []string{"", "null", "[]", "{}", `"offbook.policy"`} {
		p, err := Verify([]byte(text), digestOf([]byte(text)), everything())
		wantRefusal(t, p, err, "nothing is granted")
	}
}

func TestWhatTheCallerExpects(t *testing.T) {
	cited, _ := os.ReadFile("testdata/docs/refunds.md")
	holding := func(text string) fs.FS { return fstest.MapFS{"docs/refunds.md": {Data: []byte(text)}} }
	for why, change := range map[string]func(*Expect){
		"gave no product":         func(e *Expect) { e.Product = "" },
		"gave no version":         func(e *Expect) { e.Version = "" },
		"gave no revision":        func(e *Expect) { e.Revision = "" },
		"is for the revision":     func(e *Expect) { e.Revision = e.Revision[:12] },
		"gave no holdout":         func(e *Expect) { e.Holdout = " " },
		"has the judge":           func(e *Expect) { e.Judges = []string{} },
		"has the data set":        func(e *Expect) { e.Datasets = []string{} },
		"lacks the grant":         func(e *Expect) { e.Grants = append(e.Grants, "more") },
		`unknown mode "recorded"`: func(e *Expect) { e.Modes = []string{"live", "recorded"} },
		`has the mode "live"`:     func(e *Expect) { e.Modes = []string{"replay"} },
		`"f1" to a floor of 0.92`: func(e *Expect) { e.Floors["f1"] = 0.92 },
		`"f1" to a floor of NaN`:  func(e *Expect) { e.Floors["f1"] = math.NaN() },
		`"recall" to a floor`:     func(e *Expect) { e.Floors["recall"] = 0 },
		`"words" to a ceiling`:    func(e *Expect) { e.Ceilings["words"] = 50 },
		`"regex" caught no`:       func(e *Expect) { e.CaughtBy = []string{"regex"} },
		"gave no files":           func(e *Expect) { e.Files = nil },
		"cannot be read":          func(e *Expect) { e.Files = fstest.MapFS{} },
		"has changed":             func(e *Expect) { e.Files = holding(strings.Replace(string(cited), "20", "200", 1)) },
	} {
		want := everything()
		change(&want)
		p, err := Load(fixturePath, fixtureDigest, want)
		wantRefusal(t, p, err, why)
	}
	want := everything()
	want.Revision, want.Holdout = strings.ToUpper(want.Revision), strings.ToUpper(want.Holdout)
	want.Files = holding(byteOrderMark + strings.ReplaceAll(string(cited), "\n", "\r\n"))
	if _, err := Load(fixturePath, fixtureDigest, want); err != nil {
		t.Error(err)
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Verify(data, digestOf(data), everything())
		if granted := slices.Sorted(slices.Values(p.Grants())); err == nil != slices.Equal(granted, []string{"answer-unattended", "refund-unattended"}) {
			t.Errorf("granted %q with the error %v", granted, err)
		}
	})
}
