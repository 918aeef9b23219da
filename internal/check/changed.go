package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/workspace"
)

const (
	globsSchema   = `"type": ["array", "string"], "items": {"type": "string", "minLength": 1}`
	changedSchema = `{"description": "Which files of the workspace the agent added, modified or deleted.", "anyOf": [
	{"description": "Each of these changed, and nothing else did.", ` + globsSchema + `},
	{"type": "object", "minProperties": 1, "additionalProperties": false, "properties": {
		"only": {"description": "Nothing but these may change.", ` + globsSchema + `},
		"never": {"description": "None of these may change.", "minItems": 1, ` + globsSchema + `}}}]}`
)

type changed struct {
	// only is nil if any file may change.
	only, never []template.Template
	// each says that every pattern of only must cover a change.
	each bool
}

func parseChanged(p parser, n *source.Node) (rule, error) {
	if n.Kind != source.Map {
		only, err := p.patterns(n, "changed")
		return changed{only: only, each: true}, err
	}
	if err := n.Only("changed", "only", "never"); err != nil {
		return nil, err
	}
	only, err := p.patterns(n.Get("only"), "only")
	if err != nil {
		return nil, err
	}
	never, err := p.patterns(n.Get("never"), "never")
	if err == nil && only == nil && len(never) == 0 {
		err = errors.New("changed names no file, so it cannot fail; write `changed: []` if nothing may change")
	}
	return changed{only: only, never: never}, err
}

func (p parser) patterns(n *source.Node, what string) ([]template.Template, error) {
	if n == nil {
		return nil, nil
	}
	items := n.Items
	if n.Kind == source.String {
		items = []*source.Node{n}
	} else if n.Kind != source.List {
		return nil, n.Pos.Errorf("%s lists paths, as in [calc.py, \"*.md\"]; write [] for none", what)
	}
	patterns := make([]template.Template, len(items))
	for i, item := range items {
		var err error
		if patterns[i], err = p.text(item, "a path in "+what); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

func globsOf(patterns []template.Template, scope template.Scope) (globs []workspace.Glob, texts []string, err error) {
	for _, pattern := range patterns {
		text, err := workspacePath(pattern, scope)
		if err != nil {
			return nil, nil, err
		}
		glob, err := workspace.ParseGlob(text)
		if err != nil {
			return nil, nil, err
		}
		globs, texts = append(globs, glob), append(texts, text)
	}
	return globs, texts, nil
}

func (c changed) validate(scope template.Scope) error {
	if err := needWorkspace(scope, "changed"); err != nil {
		return err
	}
	_, _, err := globsOf(slices.Concat(c.only, c.never), scope)
	return err
}

// NamesIgnored returns an error if the check wants or forbids a change where none is looked for.
func (c *Check) NamesIgnored(scope template.Scope, ignore []workspace.Glob) error {
	for _, part := range parts(c) {
		rule, _ := part.rule.(changed)
		patterns := rule.never
		if rule.each {
			patterns = rule.only
		}
		_, texts, _ := globsOf(patterns, scope) // validate reports a bad pattern.
		if at := slices.IndexFunc(texts, func(text string) bool { return workspace.Unwatched(text, ignore) }); at >= 0 {
			return c.Pos().Errorf("changes to %s are ignored, so `changed` cannot see them; check it with `file` or `exec`", texts[at])
		}
	}
	return nil
}

func (c changed) run(_ context.Context, s *Subject) Result {
	if s.Trace == nil || s.Trace.Files == nil {
		return errored(errNoFiles)
	}
	globs, texts, err := globsOf(slices.Concat(c.only, c.never), s.Scope)
	if err != nil {
		return errored(err)
	}
	only, never := globs[:len(c.only)], globs[len(c.only):]
	var faults []string
	forbidden := slices.DeleteFunc(slices.Clone(s.Trace.Files), func(f trace.FileChange) bool {
		return (c.only == nil || workspace.MatchAny(only, f.Path)) && !workspace.MatchAny(never, f.Path)
	})
	if len(forbidden) > 0 {
		faults = append(faults, "the agent "+listChanges(forbidden)+", which it should have left alone")
	}
	for i, glob := range only {
		if c.each && !slices.ContainsFunc(s.Trace.Files, func(f trace.FileChange) bool { return glob.Match(f.Path) }) {
			faults = append(faults, texts[i]+" did not change")
		}
	}
	if faults == nil {
		return passed()
	}
	return failed("%s", strings.Join(faults, "; "))
}

func listChanges(files []trace.FileChange) string {
	const most = 5
	var words []string
	for _, f := range files[:min(len(files), most)] {
		words = append(words, f.Change+" "+f.Path)
	}
	if len(files) > most {
		words = append(words, fmt.Sprintf("and changed %d more", len(files)-most))
	}
	return strings.Join(words, ", ")
}

func (changed) whyPassed(s *Subject) string {
	if len(s.Trace.Files) == 0 {
		return "the agent changed no file"
	}
	return "the agent " + listChanges(s.Trace.Files)
}
