package output

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/inert"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
)

type object = map[string]any

// message keeps brackets from making a link, and braces a placeholder.
func message(text string) object {
	return object{"text": strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(inert.Line(text))}
}

func location(file string, line, endLine int, quote string) object {
	physical := object{"artifactLocation": object{"uri": (&url.URL{Path: file}).String(), "uriBaseId": "%SRCROOT%"}}
	if line > 0 {
		region := object{"startLine": line, "endLine": max(line, endLine)}
		if physical["region"] = region; quote != "" {
			region["snippet"] = object{"text": quote}
		}
	}
	return object{"physicalLocation": physical}
}

// SARIF writes version 2.1.0, with a rule for each advisory. A reachable finding is placed at its call, and the rest in their manifests.
func SARIF(out io.Writer, r *scan.Result, o Options) error {
	rules, results, notices, places := []object{}, []object{}, []object{}, map[string]int{}
	for _, f := range r.Findings {
		if _, seen := places[f.ID]; !seen {
			places[f.ID], rules = len(rules), append(rules, sarifRule(f))
		}
		result := sarifResult(f)
		result["ruleIndex"], results = places[f.ID], append(results, result)
	}
	for _, p := range r.Problems {
		notices = append(notices, object{"level": "error", "message": message(p.Message), "locations": []object{location(p.File, p.Line, 0, "")}})
	}
	for _, note := range r.Notes {
		notices = append(notices, object{"level": "note", "message": message(note)})
	}
	return writeJSON(out, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "vulntriage", "version": o.Version, "rules": rules}},
			"invocations": []object{{"executionSuccessful": len(r.Problems) == 0, "toolExecutionNotifications": notices}},
			"results":     results,
		}},
	})
}

func sarifRule(f *scan.Finding) object {
	properties := object{"tags": []string{"security", "dependency"}, "aliases": f.Aliases}
	if f.Score > 0 {
		properties["security-severity"] = fmt.Sprintf("%.1f", f.Score)
	}
	return object{"id": f.ID, "shortDescription": message(cmp.Or(f.Summary, f.ID)), "helpUri": advisoryURL(f.ID), "properties": properties}
}

func sarifResult(f *scan.Finding) object {
	places := []object{location(f.File, f.Line, 0, "")}
	for _, c := range f.Evidence {
		places = append(places, location(c.File, c.Line, c.EndLine, c.Quote))
	}
	level := map[finding.Verdict]string{finding.Reachable: "error", finding.Unsure: "warning", finding.NotReachable: "note"}[f.Verdict]
	if f.Verdict == finding.Reachable && len(places) > 1 {
		places[0], places[1] = places[1], places[0]
	} else if f.Malware {
		level = "error"
	}
	for i, related := range places[1:] {
		related["id"] = i + 1
	}
	said := fmt.Sprintf("%s in %s (%s) is %s: %s", f.ID, nameAndVersion(f), remedy(f), strings.ReplaceAll(string(f.Verdict), "_", " "), f.Reason)
	result := object{
		"ruleId": f.ID, "level": level, "message": message(strings.Join(append([]string{said}, opinion(f.Model)...), "; ")),
		"locations": places[:1], "relatedLocations": places[1:],
		"partialFingerprints": object{"vulntriage/v1": fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{f.ID, f.File, f.Package, f.Version})))},
		"properties":          object{"verdict": f.Verdict, "rule": f.Rule, "package": f.Package, "version": f.Version, "fixed": f.Fixed},
	}
	if f.Accepted != nil {
		result["suppressions"] = []object{{"kind": "external", "status": "accepted", "justification": f.Accepted.Reason}}
	}
	return result
}
