// Package reach says whether the JavaScript, TypeScript or Python that a repository ships can reach a flaw in a
// dependency. It runs no code and asks no model.
package reach

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/osv"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/repo"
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

// Assess answers the questions in their order. Once ctx ends, the answers are Unsure.
func (a *Analysis) Assess(ctx context.Context, questions []Question) []finding.Assessment {
	answers := make([]finding.Assessment, len(questions))
	for i, q := range questions {
		g := grounds{malware: q.Advisory.Malware, dev: q.Package.Dev, unseen: Interrupted}
		answer := &answers[i]
		answer.Reason = "The scan ended before this finding was analysed."
		if ctx.Err() == nil {
			g.unseen, answer.Reason = MayBeLoaded, "No source file names it, but other code may load it."
			if a.names(q.Package.Name) {
				g.unseen, answer.Nearness = NotParsed, finding.Imported
				answer.Reason = "A source file that was not parsed names it."
			}
		}
		answer.Verdict, answer.Rule = decide(g)
	}
	return answers
}

func (a *Analysis) names(name string) bool {
	return slices.ContainsFunc(a.tree.Files, func(file string) bool {
		if !slices.Contains([]string{".js", ".ts", ".jsx", ".tsx", ".py"}, path.Ext(file)) {
			return false
		}
		text, err := a.tree.ReadText(file, 1<<20)
		return err != nil || bytes.Contains(text, []byte(name))
	})
}
