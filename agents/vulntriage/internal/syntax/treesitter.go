//go:build cgo

package syntax

import (
	"context"
	"errors"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
	sitterjs "github.com/smacker/go-tree-sitter/javascript"
	sitterpy "github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// loaded is a grammar with the names of its symbols, which are empty for those that a tree leaves out.
type loaded struct {
	language *sitter.Language
	kinds    []string
}

var grammars = sync.OnceValue(func() (all [4]loaded) {
	for g, language := range map[grammar]*sitter.Language{
		javascriptGrammar: sitterjs.GetLanguage(), typescriptGrammar: typescript.GetLanguage(),
		tsxGrammar: tsx.GetLanguage(), pythonGrammar: sitterpy.GetLanguage(),
	} {
		all[g] = loaded{language, make([]string, language.SymbolCount())}
		for i := range all[g].kinds {
			symbol := sitter.Symbol(i)
			if name := language.SymbolName(symbol); language.SymbolType(symbol) == sitter.SymbolTypeRegular && name != "comment" {
				all[g].kinds[i] = name
			}
		}
	}
	return all
})

func parseTree(ctx context.Context, g grammar, text []byte) (*tree, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// A parser is not kept, because a cancellation that comes late would stop its next file.
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammars()[g].language)
	parser.SetOperationLimit(int(longestParse.Microseconds()))
	parsed, err := parser.ParseCtx(ctx, nil, text)
	if errors.Is(err, sitter.ErrOperationLimit) {
		return nil, errTooSlow
	}
	if err != nil {
		return nil, err
	}
	defer parsed.Close()
	root := parsed.RootNode()
	c := copier{cursor: sitter.NewTreeCursor(root), kinds: grammars()[g].kinds, faulty: root.HasError()}
	defer c.cursor.Close()
	c.root = c.copy(0)
	if c.faulty && len(c.broken) == 0 {
		c.broken = []*node{c.root}
	}
	return &c.tree, nil
}

type copier struct {
	tree
	cursor *sitter.TreeCursor
	kinds  []string
	faulty bool
}

func (c *copier) copy(depth int) *node {
	from := c.cursor.CurrentNode()
	kind := "ERROR"
	if symbol := int(from.Symbol()); symbol < len(c.kinds) {
		kind = c.kinds[symbol]
	}
	broken := c.faulty && (kind == "ERROR" || from.IsMissing())
	if kind == "" && !broken {
		return nil
	}
	n := &node{kind: kind, field: c.cursor.CurrentFieldName(), start: int(from.StartByte()), end: int(from.EndByte())}
	if broken {
		c.broken = append(c.broken, n)
	}
	if kind == "identifier" || kind == "property_identifier" || !c.cursor.GoToFirstChild() {
		return n
	}
	if depth == deepestNode {
		c.tooDeep = append(c.tooDeep, n)
	}
	for more := depth < deepestNode; more; more = c.cursor.GoToNextSibling() {
		if kid := c.copy(depth + 1); kid != nil {
			n.kids = append(n.kids, kid)
		}
	}
	c.cursor.GoToParent()
	return n
}
