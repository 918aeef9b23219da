package syntax

import (
	"regexp"
	"slices"
	"strings"
)

var typeOnly = regexp.MustCompile(`^(?:(?:import|export)\s+)?type(?:of)?(?:\s*[{*]|\s+(\S+))`)

// isTypeOnly takes a statement or one of its specifiers. A value may be called "type" too.
func (j *javascript) isTypeOnly(n *node) bool {
	found := typeOnly.FindSubmatch(j.text[n.start:min(n.end, n.start+100)])
	return found != nil && !slices.Contains([]string{"from", "as", ",", "="}, string(found[1]))
}

func (j *javascript) loadStatement(n, source *node) []value {
	name, whole := j.constant(source)
	return j.load(Import{Module: name, Dynamic: !whole, TypeOnly: j.isTypeOnly(n)}, source.end)
}

func (j *javascript) importStatement(n *node) {
	clause, source := n.at(0), n.child("source")
	if clause.is("import_require_clause") {
		source = clause.at(len(clause.kids) - 1)
	}
	if source == nil {
		j.gap(n.start, n.end, "it does not parse")
		return
	}
	from := j.loadStatement(n, source)
	if from == nil {
		return
	}
	for _, kid := range clause.children() {
		switch {
		case kid.is("identifier") && clause.is("import_require_clause"):
			j.pattern(kid, from, j.scope, Nobody)
		case kid.is("identifier"):
			j.pattern(kid, j.step(from, Default), j.scope, Nobody)
		case kid.is("namespace_import"):
			j.pattern(kid.at(0), from, j.scope, Nobody)
		case kid.is("named_imports"):
			for _, s := range kid.kids {
				if !j.isTypeOnly(s) {
					j.pattern(s.at(len(s.kids)-1), j.step(from, j.key(s.at(0))), j.scope, Nobody)
				}
			}
		}
	}
}

func (j *javascript) exportStatement(n *node) {
	var from []value
	if source := n.child("source"); source != nil {
		if from = j.loadStatement(n, source); from == nil {
			return
		}
		if !n.at(0).is("export_clause", "namespace_export") {
			j.alias(Computed, 0, from, Stored, n)
			return
		}
	}
	for _, kid := range n.kids {
		switch {
		case kid.field == "source":
		case kid.is("namespace_export"):
			j.alias(j.key(kid.at(0)), 0, from, Stored, kid)
		case kid.is("export_clause"):
			for _, s := range kid.kids {
				values := j.variable(j.key(s.at(0)))
				if from != nil {
					values = j.step(from, j.key(s.at(0)))
				}
				j.alias(j.key(s.at(len(s.kids)-1)), 0, values, Stored, s)
			}
		case kid.is("lexical_declaration", "variable_declaration"):
			j.declarators(kid, 0)
		case kid.field == "declaration" && isDefinition(kid):
			values := j.declared(kid, 0)
			if strings.Contains(string(j.text[n.start:kid.start]), Default) {
				j.alias(Default, 0, values, Stored, kid)
			}
		case kid.field == "declaration" || kid.is("decorator"):
			j.consume(kid, Passed)
		default:
			j.named(Default, 0, kid)
		}
	}
}

// interop are the helpers with which compilers wrap a require.
var interop = []string{"__importDefault", "__importStar", "_interopRequireDefault", "_interopRequireWildcard", "__toESM"}

func (j *javascript) call(n *node) []value {
	function, arguments := n.at(0), n.child("arguments")
	if function == nil {
		return nil
	}
	callee := j.eval(function)
	seen, first := peek(callee), arguments.at(0)
	last := ""
	if function.is("identifier") {
		last = j.name(function)
	} else if len(seen.Path) > 0 {
		last = seen.Path[len(seen.Path)-1]
	}
	steps := strings.Join(seen.Path, ".")
	switch {
	case function.is("import") || last == "require" && (function.is("identifier") || first.is("string")) || loaderSteps(seen) == len(seen.Path):
		if !arguments.is("arguments") {
			return j.load(Import{Dynamic: true}, n.end)
		}
		return j.loadCall(arguments)
	case steps == "require.resolve" || steps == "import.meta.resolve" || steps == "require.context" || strings.HasPrefix(steps, "import.meta.glob"):
		j.locate(first, last != "resolve")
		return nil
	case last == "define" && seen.Root == Global && len(seen.Path) == 1:
		for _, list := range arguments.children() {
			if list.is("array") {
				j.loadList(list)
			}
		}
	case last == "eval" && seen.Root == Global, last == "Function" && j.loadsInText(arguments):
		j.exposedAt = function.end
		j.load(Import{Dynamic: true}, function.end)
	case slices.Contains(interop, last) && first.is("call_expression"):
		return j.eval(first)
	case last == "then" && seen.Root == Module && len(seen.Path) == 1 && first.is("arrow_function"):
		j.function(first, j.owner, nil, module(seen.Module))
		for _, rest := range arguments.kids[1:] {
			j.consume(rest, Passed)
		}
		return nil
	}
	result := j.called(callee, function.end)
	j.consume(arguments, Passed)
	return result
}

func (j *javascript) loadsInText(arguments *node) bool {
	text := j.source(arguments)
	return strings.Contains(text, "require") || strings.Contains(text, "import")
}

func (j *javascript) loadCall(arguments *node) []value {
	first := arguments.at(0)
	for i := 1; i < len(arguments.kids); i++ {
		j.consume(arguments.kids[i], Passed)
	}
	if first.is("array") {
		j.loadList(first)
		return nil
	}
	name, whole := j.moduleName(first)
	return j.load(Import{Module: name, Dynamic: !whole}, arguments.end)
}

// loadList reads AMD's dependencies, which go to a callback.
func (j *javascript) loadList(list *node) {
	for _, element := range list.kids {
		name, whole := j.moduleName(element)
		j.use(j.load(Import{Module: name, Dynamic: !whole}, element.end), Exposed, element.end)
	}
}

// locate reads a call that finds a module's file, or all the files that match a pattern.
func (j *javascript) locate(n *node, many bool) {
	if n == nil {
		return
	}
	if n.is("array") {
		for _, element := range n.kids {
			j.locate(element, many)
		}
		return
	}
	name, whole := j.moduleName(n)
	if i := strings.IndexAny(name, "*{[!"); many && i >= 0 {
		name = name[:i]
	}
	j.use(j.load(Import{Module: name, Dynamic: many || !whole}, n.end), Exposed, n.end)
}

// moduleName is constant, and knows that a path from __dirname is a relative one.
func (j *javascript) moduleName(n *node) (name string, whole bool) {
	if name, whole = j.constant(n); whole || n == nil {
		return name, whole
	}
	j.consume(n, Read)
	text := j.source(n)
	switch {
	case strings.Contains(text, "node_modules"):
		return "", false
	case strings.HasPrefix(text, "`${__dirname}"), n.is("binary_expression") && strings.HasPrefix(text, "__dirname") && !strings.ContainsAny(text, "|&?"):
		return "./", false
	case n.is("call_expression") && strings.HasSuffix(j.source(n.at(0)), "join") && j.source(n.child("arguments").at(0)) == "__dirname":
		name = "."
		for _, part := range n.child("arguments").kids[1:] {
			start, whole := j.constant(part)
			if name += "/" + start; !whole {
				return name, false
			}
		}
		return name, true
	}
	return name, false
}

// loaderSteps says how many steps of ref lead to a function that imports, or -1 if none do.
func loaderSteps(ref Ref) int {
	for i, step := range ref.Path {
		switch {
		case step == "createRequire" && i+1 < len(ref.Path) && ref.Path[i+1] == Call:
			if i+2 < len(ref.Path) && ref.Path[i+2] == "resolve" {
				return i + 3
			}
			return i + 2
		case step == "__non_webpack_require__", step == "_load" && strings.TrimPrefix(ref.Module, "node:") == "module":
			return i + 1
		case step == "require" && (i > 0 && ref.Path[i-1] == "main" || ref.Root == Global && !slices.Contains(ref.Path[:i], Call)):
			if i+2 < len(ref.Path) && ref.Path[i+1] == "main" && ref.Path[i+2] == "require" {
				continue
			}
			return i + 1
		}
	}
	return -1
}

func isJavaScriptLoader(u Use) bool {
	steps := loaderSteps(u.Ref)
	if u.Root == Global && (u.Path[0] == "eval" || u.Path[0] == "module" && slices.Contains(u.Path, Computed)) {
		steps = 1
	}
	if steps < 0 || steps < len(u.Path) && slices.Contains([]string{"main", "cache", "extensions"}, u.Path[steps]) {
		return false
	}
	return u.How > Bound || slices.Contains(u.Path[steps:], Call)
}
