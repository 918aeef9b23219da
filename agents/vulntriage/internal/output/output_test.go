package output

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/accept"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
	"github.com/offbook-dev/offbook/kit/evidence"
)

const hostile = "`\x1b[2J\n# <img src=x> [a](1) @team"

func sample() *scan.Result {
	r := &scan.Result{Problems: []finding.Problem{{File: "a b/yarn.lock", Line: 3, Message: hostile}}, Notes: []string{hostile}}
	for i, verdict := range []finding.Verdict{finding.NotReachable, finding.Unsure, finding.Reachable, finding.NotReachable, finding.Reachable} {
		f := &scan.Finding{
			ID: []string{"A-1", "A-2", "A-1", "A-3", "A-4"}[i], Aliases: []string{}, Ecosystem: finding.NPM, Package: "@a/b", Version: "1.0.0+x", Fixed: "2.0.0",
			Summary: hostile, Score: 7.5, File: strings.Repeat("é #/", i) + "package-lock.json", Line: i, Path: []string{hostile, "@a/b"},
		}
		f.Verdict, f.Reason, f.Evidence = verdict, hostile, []evidence.Citation{{File: "a:b.js", Line: 2, EndLine: 2, Quote: hostile}}
		r.Findings = append(r.Findings, f)
	}
	r.Findings[1].Model = &scan.Opinion{Name: "m", Verdict: finding.NotReachable, Reasoning: hostile, Injection: []string{hostile}}
	r.Findings[4].Accepted = &accept.Entry{Reason: hostile, Expires: "2027-01-01"}
	r.Sort()
	return r
}

func render(t *testing.T, format string, r *scan.Result) string {
	t.Helper()
	var out strings.Builder
	if err := Formats[format](&out, r, Options{Product: "pkg:generic/shop", Version: "1", Now: time.Unix(0, 0)}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOthersTextStaysText(t *testing.T) {
	for _, format := range []string{"text", "markdown"} {
		for line := range strings.Lines(render(t, format, sample())) {
			before, _, injected := strings.Cut(line, "<img")
			if strings.Contains(line, "\x1b") || injected && (len(before) < 4 || format == "markdown" && strings.Count(before, "``")%2 == 0) {
				t.Errorf("%s: %q", format, line)
			}
		}
	}
	if text := gjson.Get(render(t, "sarif", sample()), "runs.0.results.0.message.text").Str; !strings.Contains(text, `\[a\](1)`) {
		t.Errorf("sarif: %q", text)
	}
}

func TestTheWorstComesFirstAndWins(t *testing.T) {
	for format, want := range map[string][2]string{
		"json":    {"findings.#.verdict", `["reachable","unsure","not_reachable","not_reachable","reachable"]`},
		"sarif":   {"runs.0.results.#.[level,suppressions.#]", `[["error"],["warning"],["note"],["note"],["error",1]]`},
		"openvex": {"statements.#.[vulnerability.name,status]", `[["A-1","affected"],["A-4","affected"],["A-2","under_investigation"],["A-3","not_affected"]]`},
	} {
		if got := gjson.Get(render(t, format, sample()), want[0]+"|@ugly").Raw; got != want[1] {
			t.Errorf("%s: got %s", format, got)
		}
	}
	if got := purl(sample().Findings[0]); got != "pkg:npm/%40a/b@1.0.0%2Bx" {
		t.Errorf("got %s", got)
	}
	if err := OpenVEX(nil, &scan.Result{}, Options{}); !errors.Is(err, ErrNoStatement) {
		t.Errorf("got %v", err)
	}
}

func TestCorpusSchemas(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder that holds schemas/")
	}
	for file, documents := range map[string][]string{
		"sarif-2.1.0.json": {render(t, "sarif", sample()), render(t, "sarif", &scan.Result{})},
		"openvex.json":     {render(t, "openvex", sample())},
	} {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		schema := compiler.MustCompile(filepath.Join(corpus, "schemas", file))
		for _, text := range documents {
			document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err := errors.Join(err, schema.Validate(document)); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
