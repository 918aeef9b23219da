// Package reach says whether the JavaScript, TypeScript or Python that a repository ships can reach a flaw in a
// dependency. It runs no code and asks no model.
//
// It works in four steps. A codebase finds the shipped files and parses those that matter. A view of it for each
// project finds which packages are loaded, and why. A tracer follows each use of a package through re-exports and
// installed source. What they find about a question becomes its grounds, and rules.go turns those into a verdict.
package reach

import (
	"context"
	"maps"
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/osv"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/repo"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// Question asks about one advisory for one package of an npm or PyPI project.
type Question struct {
	Project  *deps.Project
	Package  *deps.Package
	Advisory *osv.Advisory
}

// Stats counts the repository's own files, not the installed ones.
type Stats struct {
	// Parsed includes the files in Partial.
	Parsed int
	// Partial has the first fault of each file that did not parse whole, sorted by file.
	Partial []finding.Problem
}

// Analysis is not safe for concurrent use.
type Analysis struct {
	tree     *repo.Tree
	projects []*deps.Project
	stats    Stats
}

// New reads nothing yet.
func New(tree *repo.Tree, projects []*deps.Project) *Analysis {
	return &Analysis{tree: tree, projects: projects}
}

// Stats describes the last call of Assess.
func (a *Analysis) Stats() Stats { return a.stats }

var languages = map[finding.Ecosystem]syntax.Language{finding.NPM: syntax.JavaScript, finding.PyPI: syntax.Python}

// Assess answers the questions in their order. Once ctx ends, the answers are Unsure.
func (a *Analysis) Assess(ctx context.Context, questions []Question) []finding.Assessment {
	a.stats = Stats{}
	answers := make([]finding.Assessment, len(questions))
	for i, q := range questions {
		answers[i] = (&inquiry{Question: q, unseen: []doubt{{rule: NotParsed, why: "This analysis does not read its language."}}}).answer()
	}
	parsed := map[string]*source{}
	for _, ecosystem := range []finding.Ecosystem{finding.NPM, finding.PyPI} {
		asked := slices.DeleteFunc(slices.Clone(questions), func(q Question) bool { return q.Project.Ecosystem != ecosystem })
		if len(asked) == 0 {
			continue
		}
		code := newCodebase(ctx, a.tree, a.projects, asked)
		for i, q := range questions {
			if q.Project.Ecosystem == ecosystem {
				answers[i] = code.view(q.Project).assess(q)
			}
		}
		maps.Copy(parsed, code.sources)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed)) {
		if s := parsed[name]; s.facts != nil && s.within == nil {
			a.stats.Parsed++
			if gaps := s.facts.Gaps; len(gaps) > 0 {
				a.stats.Partial = append(a.stats.Partial, finding.Problem{File: name, Line: gaps[0].Line, Message: gaps[0].Why})
			}
		}
	}
	return answers
}
