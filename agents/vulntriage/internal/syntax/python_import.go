package syntax

import (
	"slices"
	"strings"
)

func (p *python) dotted(n *node) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(p.name(n), `\`, " ")), "")
}

func (p *python) importStatement(n *node) {
	var from []value
	source := n.child("module_name")
	if source != nil {
		from = p.load(Import{Module: p.dotted(source), TypeOnly: p.typeOnly}, source.end)
	}
	for _, kid := range n.kids {
		if kid.is("wildcard_import") && from != nil {
			if len(p.stars) < mostValues {
				p.stars = append(p.stars, from[0].Module)
			}
			p.alias(Computed, 0, from, Exposed, kid)
		}
		if kid.field != "name" {
			continue
		}
		name, as := p.dotted(kid), p.dotted(kid)
		if kid.is("aliased_import") {
			name, as = p.dotted(kid.child("name")), p.name(kid.child("alias"))
		}
		values := p.step(from, name)
		if source == nil {
			values = p.load(Import{Module: name, TypeOnly: p.typeOnly}, kid.end)
			if !kid.is("aliased_import") {
				as, _, _ = strings.Cut(name, ".")
				values = module(as)
			}
		}
		if !p.typeOnly {
			p.give(p.scope, as, values, kid)
		}
	}
}

// importers take a module's name first. The value says whether they return that module.
var importers = map[string]bool{
	"import_module": true, "__import__": false, "import_string": false, "import_from_string": false, "resolve_name": false,
	"run_module": false, "load_module": false, "find_spec": false, "pydoc.locate": false,
}

// runners run code whose origin cannot be told from the call.
var runners = []string{"spec_from_file_location", "SourceFileLoader", "run_path", "load_source", "walk_packages"}

func lastName(ref Ref) string {
	if len(ref.Path) == 0 {
		return ""
	}
	if ref.Module == "pydoc" {
		return "pydoc." + ref.Path[0]
	}
	return ref.Path[len(ref.Path)-1]
}

func isBuiltin(ref Ref, names ...string) bool {
	return (ref.Root == Global || ref.Module == "builtins") && len(ref.Path) == 1 && slices.Contains(names, ref.Path[0])
}

func (p *python) call(n *node) []value {
	function, arguments := n.child("function"), n.child("arguments")
	if function == nil {
		p.statements(n)
		return nil
	}
	callee := p.eval(function)
	seen, first := peek(callee), arguments.at(0)
	name := lastName(seen)
	if _, imports := importers[name]; imports && (seen.Root == Module || seen.Root == Global) && arguments.is("argument_list") {
		return p.importCall(name, arguments)
	}
	switch {
	case isBuiltin(seen, "getattr") && arguments.is("argument_list") && len(arguments.kids) >= 2:
		member, whole := p.constant(arguments.at(1))
		if !whole {
			member = Computed
			p.consume(arguments.at(1), Read)
		}
		return p.either(p.attribute(p.eval(first), member), p.eval(arguments.at(2)), n.end)
	case isBuiltin(seen, "isinstance", "hasattr", "issubclass") && arguments.is("argument_list"):
		for _, argument := range arguments.kids {
			p.consume(argument, Read)
		}
		return nil
	case isBuiltin(seen, "globals", "locals", "vars") && first == nil:
		p.exposedAt = n.end
	case name == "entry_points" || name == "iter_entry_points" || name == "load_entry_point":
		p.load(Import{Plugins: true}, function.end)
	case isBuiltin(seen, "eval", "exec"):
		p.evaluates(function.end)
	}
	result := p.called(callee, function.end)
	p.consume(arguments, Passed)
	return result
}

func (p *python) evaluates(end int) {
	p.exposedAt = end
	p.load(Import{Dynamic: true}, end)
}

func (p *python) importCall(function string, arguments *node) []value {
	name, whole := p.constant(arguments.at(0))
	if text := p.source(arguments.at(0)); name == "" && slices.ContainsFunc([]string{"__name__", "__package__"}, func(own string) bool {
		return strings.HasPrefix(text, own+" +") || len(text) > 2 && strings.HasPrefix(text[2:], "{"+own+"}.")
	}) {
		name = "."
	} else if anchor := arguments.at(1); strings.HasPrefix(name, ".") {
		if anchor.is("keyword_argument") {
			anchor = anchor.child("value")
		}
		if base, known := p.constant(anchor); known {
			name = base + name
		} else if own := p.source(anchor); own != "__name__" && own != "__package__" {
			name, whole = "", false
		}
	}
	for i, argument := range arguments.kids {
		if i > 0 || !whole {
			p.consume(argument, Read)
		}
	}
	name = strings.ReplaceAll(name, ":", ".")
	loaded := p.load(Import{Module: name, Dynamic: !whole}, arguments.end)
	if importers[function] || whole && !strings.Contains(name, ".") {
		return loaded
	}
	top, _, _ := strings.Cut(name, ".")
	if p.use(loaded, Exposed, arguments.end); whole && top != "" {
		p.use(module(top), Exposed, arguments.end)
	}
	return nil
}

func isPythonLoader(u Use) bool {
	ref := u.Ref
	if ref.Root != Module && ref.Root != Global || u.How <= Bound && !slices.Contains(ref.Path, Call) {
		return false
	}
	if ref.Root == Global && ref.Path[0] == "__builtins__" || isBuiltin(ref, "eval", "exec") {
		return true
	}
	if ref.Module == "importlib" || ref.Module == "builtins" {
		if len(ref.Path) == 0 || ref.Path[0] == Computed {
			return true
		}
	}
	if ref.Module == "sys" && len(ref.Path) > 1 && ref.Path[0] == "modules" && ref.Path[1] == "get" {
		return true
	}
	return slices.ContainsFunc(ref.Path, func(step string) bool {
		_, imports := importers[step]
		return imports || slices.Contains(runners, step)
	})
}
