package output

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/scan"
)

// ErrNoStatement is returned with nothing written, since a valid OpenVEX document has at least one statement.
var ErrNoStatement = errors.New("there are no findings, so there is no OpenVEX document")

// OpenVEX writes version 0.2.0. A package that several manifests list gets the worst of its verdicts, accepted or not.
func OpenVEX(out io.Writer, r *scan.Result, o Options) error {
	var statements []object
	said := map[string]bool{}
	for _, verdict := range []finding.Verdict{finding.Reachable, finding.Unsure, finding.NotReachable} {
		for _, f := range r.Findings {
			if key := f.ID + " " + purl(f); f.Verdict == verdict && !said[key] {
				statements, said[key] = append(statements, statement(f, o.Product)), true
			}
		}
	}
	if statements == nil {
		return ErrNoStatement
	}
	content, err := json.Marshal(statements)
	if err != nil {
		return err
	}
	return writeJSON(out, object{
		"@context": "https://openvex.dev/ns/v0.2.0", "@id": fmt.Sprintf("https://openvex.dev/docs/public/vex-%x", sha256.Sum256(content)),
		"author": "vulntriage", "tooling": "vulntriage " + o.Version, "timestamp": o.Now.UTC().Format(time.RFC3339), "version": 1,
		"statements": statements,
	})
}

func statement(f *scan.Finding, product string) object {
	s := object{
		"vulnerability": object{"@id": advisoryURL(f.ID), "name": f.ID, "aliases": slices.Compact(append([]string{}, f.Aliases...))},
		"products":      []object{{"@id": product, "subcomponents": []object{{"@id": purl(f)}}}},
	}
	grounds := strings.Join(append([]string{f.Reason}, opinion(f.Model)...), "; ")
	switch f.Verdict {
	case finding.Reachable:
		s["status"], s["status_notes"], s["action_statement"] = "affected", grounds, "There is no fixed version of "+f.Package+"; remove it, or stop using what is vulnerable."
		if f.Fixed != "" {
			s["action_statement"] = "Upgrade " + f.Package + " to " + f.Fixed + " or later."
		}
	case finding.NotReachable:
		s["status"], s["impact_statement"], s["justification"] = "not_affected", grounds, "vulnerable_code_not_in_execute_path"
	default:
		s["status"], s["status_notes"] = "under_investigation", grounds
	}
	return s
}

// purl has no version for a range.
func purl(f *scan.Finding) string {
	escape := func(part string) string { return strings.ReplaceAll(url.QueryEscape(part), "+", "%20") }
	parts := strings.Split(f.Package, "/")
	for i, part := range parts {
		parts[i] = escape(part)
	}
	name := "pkg:" + map[finding.Ecosystem]string{finding.NPM: "npm", finding.PyPI: "pypi", finding.Go: "golang"}[f.Ecosystem] + "/" + strings.Join(parts, "/")
	switch {
	case f.IsRange:
		return name
	case f.Ecosystem == finding.Go:
		return name + "@v" + escape(f.Version)
	}
	return name + "@" + escape(f.Version)
}
