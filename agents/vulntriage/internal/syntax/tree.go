package syntax

import (
	"context"
	"errors"
	"time"
)

const (
	deepestNode  = 1000
	longestParse = 10 * time.Second
)

var errTooSlow = errors.New("parsing it takes more than " + longestParse.String())

type grammar int

const (
	javascriptGrammar grammar = iota
	typescriptGrammar
	tsxGrammar
	pythonGrammar
)

// tree is a parser's output in Go's own memory, which is all that the rest of the package sees of the parser.
type tree struct {
	root *node
	// broken are the nodes that did not parse, and tooDeep those whose children were left out.
	broken, tooDeep []*node
}

// node is a named node. Punctuation, keywords and comments are left out.
type node struct {
	kind, field string
	start, end  int
	kids        []*node
}

// child returns nil if there is none, also for a nil node.
func (n *node) child(field string) *node {
	for _, kid := range n.children() {
		if kid.field == field {
			return kid
		}
	}
	return nil
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

func (n *node) at(i int) *node {
	if i < 0 || i >= len(n.children()) {
		return nil
	}
	return n.kids[i]
}

func (n *node) is(kinds ...string) bool {
	for _, kind := range kinds {
		if n != nil && n.kind == kind {
			return true
		}
	}
	return false
}

// parseFirst returns the tree of the first grammar that has no error, or else of the first.
func parseFirst(ctx context.Context, grammars []grammar, text []byte) (*tree, error) {
	first, err := parseTree(ctx, grammars[0], text)
	if err != nil || len(first.broken) == 0 || len(grammars) == 1 {
		return first, err
	}
	if next, err := parseFirst(ctx, grammars[1:], text); err == nil && len(next.broken) == 0 {
		return next, nil
	}
	return first, nil
}
