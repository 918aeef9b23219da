package osv

import (
	"cmp"
	"slices"
	"strings"

	cvss2 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss4 "github.com/pandatix/go-cvss/40"
	"github.com/tidwall/gjson"
)

func (f *flaw) describe(hits []*extent) Advisory {
	a := Advisory{ID: f.id(), Aliases: slices.Clone(f.aliases), Malware: f.isMalware()}
	for _, r := range f.records {
		a.Summary, a.Details = cmp.Or(a.Summary, r.Summary), cmp.Or(a.Details, r.Details)
	}
	a.Severity, a.Score = f.severity()
	if a.Malware {
		a.Severity = cmp.Or(a.Severity, "critical")
	}
	a.Symbols, a.SymbolsIncomplete = f.symbols(hits)
	return a
}

// severity takes a database's own word if there is one, and the highest score.
func (f *flaw) severity() (label string, score float64) {
	for _, r := range f.records {
		label = cmp.Or(label, labels[strings.ToLower(gjson.GetBytes(r.Database, "severity").Str)])
		vectors := slices.Clone(r.Severity)
		for _, entry := range r.Affected {
			vectors = append(vectors, entry.Severity...)
		}
		for _, vector := range vectors {
			score = max(score, baseScore(vector.Score))
		}
	}
	switch {
	case label != "" || score == 0:
		return label, score
	case score >= 9:
		return "critical", score
	case score >= 7:
		return "high", score
	case score >= 4:
		return "medium", score
	}
	return "low", score
}

var labels = map[string]string{"critical": "critical", "high": "high", "moderate": "medium", "medium": "medium", "low": "low"}

func baseScore(vector string) float64 {
	if v, err := cvss31.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	if v, err := cvss4.ParseVector(vector); err == nil {
		return v.Score()
	}
	if v, err := cvss30.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	if v, err := cvss2.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	return 0
}
