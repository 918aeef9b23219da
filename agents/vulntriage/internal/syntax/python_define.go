package syntax

import (
	"slices"
	"strings"
)

// inertDecorators neither call a function nor keep it where other code could.
var inertDecorators = []string{"staticmethod", "classmethod", "overload", "abstractmethod", "wraps", "lru_cache", "cache", "dataclass", "final", "contextmanager"}

// binding is the part of eval that makes scopes, variables and Defs.
func (p *python) binding(n *node) []value {
	switch n.kind {
	case "assignment", "augmented_assignment":
		if p.source(n.child("left")) == "__all__" && n.child("right").is("list", "tuple") {
			return nil
		}
		p.consume(n.child("type"), Exposed)
		values := p.eval(n.child("right"))
		p.target(n.child("left"), values)
		return values
	case "named_expression":
		values := p.eval(n.child("value"))
		p.assign(p.scope.enclosingFunction(), n.child("name"), values)
		return values
	case "as_pattern":
		values := p.eval(n.at(0))
		p.use(values, Read, n.end)
		p.target(n.child("alias").at(0), values)
	case "for_statement":
		p.target(n.child("left"), nil)
		for i := 1; i < len(n.kids); i++ {
			p.consume(n.kids[i], Passed)
		}
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		p.comprehension(n)
	case "global_statement", "nonlocal_statement":
		for _, kid := range n.kids {
			name := p.name(kid)
			shared, _ := p.scope.parent.find(name)
			if shared == nil || n.is("global_statement") {
				shared = p.top.declare(name)
			}
			p.scope.declare(name)
			p.scope.variables[name] = shared
			// What a function assigns to it is an attribute of the module.
			p.alias(name, 0, p.variable(name), Bound, kid)
		}
	case "decorated_definition":
		p.decorated(n)
	case "function_definition", "class_definition":
		p.definition(n)
	case "lambda":
		p.function(n, p.owner)
	default:
		p.statements(n)
	}
	return nil
}

func (p *python) assign(home *scope, name *node, values []value) {
	if name != nil {
		p.give(home, p.name(name), values, name)
	}
}

// give binds a variable, which in a file's or a class's body is also a member.
func (p *python) give(home *scope, name string, values []value, n *node) {
	home.declare(name).take(values, n.end)
	switch {
	case home == p.top:
		p.alias(name, 0, values, Bound, n)
	case home.class:
		p.alias(name, p.holder, values, Stored, n)
		p.field(p.holder, name).scope.declare(name).take(values, n.end)
	default:
		p.use(values, Bound, n.end)
	}
}

func (p *python) target(n *node, values []value) {
	switch {
	case n == nil:
	case n.is("identifier"):
		p.assign(p.scope, n, values)
	case n.is("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "list_splat_pattern"):
		p.use(values, Passed, n.end)
		for _, kid := range n.kids {
			p.target(kid, nil)
		}
	case n.is("attribute"):
		object, name := p.eval(n.child("object")), p.name(n.child("attribute"))
		p.use(values, Passed, n.end)
		p.use(p.step(object, name), Read, n.end)
		if class, ok := p.instanceOf(object); ok {
			p.field(class, name).scope.declare(name).take(values, n.end)
		}
	default:
		p.use(values, Passed, n.end)
		p.consume(n, Read)
	}
}

func (p *python) comprehension(n *node) {
	leave := func() {}
	for _, clause := range n.kids {
		if !clause.is("for_in_clause") {
			continue
		}
		// What a clause runs through is found before its variables exist.
		for i := 1; i < len(clause.kids); i++ {
			p.consume(clause.kids[i], Passed)
		}
		if p.scope.function || p.scope.class || clause == n.at(1) {
			leave = p.enter(scope{})
		}
		p.target(clause.at(0), nil)
	}
	for _, kid := range n.kids {
		if !kid.is("for_in_clause") {
			p.consume(kid, Passed)
		}
	}
	leave()
}

func (p *python) decorated(n *node) {
	var decorators []*node
	for _, kid := range n.kids {
		if kid.is("decorator") && kid.at(0) != nil {
			decorators = append(decorators, kid.at(0))
			p.called(p.eval(kid.at(0)), kid.at(0).end)
		}
	}
	def := p.definition(n.child("definition"))
	for _, decorator := range decorators {
		name, _, _ := strings.Cut(p.source(decorator), "(")
		switch name = name[strings.LastIndex(name, ".")+1:]; {
		case def == Nobody || slices.Contains(inertDecorators, name):
		case strings.HasSuffix(name, "property") || name == "setter":
			p.facts.Defs[def].Implicit = true
		default:
			p.use(local(def), Exposed, decorator.end)
		}
	}
}

func (p *python) definition(n *node) int {
	if n.child("name") == nil {
		p.statements(n)
		return Nobody
	}
	name, kind := p.name(n.child("name")), Function
	if n.is("class_definition") {
		kind = Class
	}
	def := p.define(name, kind, p.holder, n)
	p.facts.Defs[def].Implicit = strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
	p.scope.declare(name).take(local(def), n.end)
	if kind == Function {
		p.function(n, def)
	} else {
		p.class(n, def)
	}
	return def
}

func (p *python) class(n *node, def int) {
	derived := false
	for _, base := range n.child("superclasses").children() {
		if p.source(base) != "object" {
			// A base class or a metaclass can keep its subclasses, and call any of their methods.
			derived = true
			p.consume(base, Passed)
			p.use(local(def), Exposed, base.end)
		}
	}
	holder, first := p.holder, len(p.facts.Defs)
	leave := p.enter(scope{class: true})
	p.holder = def
	p.statements(n.child("body"))
	p.holder = holder
	leave()
	for i := first; derived && i < len(p.facts.Defs); i++ {
		p.facts.Defs[i].Implicit = true
	}
}

// function walks a function as the code of owner. Its defaults and annotations belong to the scope around it.
func (p *python) function(n *node, owner int) {
	inner := scope{function: true}
	for i, parameter := range n.child("parameters").children() {
		name, values := parameter, p.eval(parameter.child("value"))
		for name.at(0) != nil {
			name = name.at(0)
		}
		p.use(values, Passed, parameter.end)
		if annotation := parameter.child("type").at(0); annotation.is("identifier", "attribute") {
			class := p.eval(annotation)
			p.use(class, Exposed, annotation.end)
			values = p.either(values, p.step(class, Call), parameter.end)
		} else {
			p.consume(annotation, Exposed)
		}
		if i == 0 && p.scope.class && len(values) == 0 && (p.source(name) == "self" || p.source(name) == "cls") {
			values = local(p.holder, Call)
		}
		inner.declare(p.name(name)).take(values, parameter.end)
	}
	p.consume(n.child("return_type"), Exposed)
	holder := p.holder
	defer p.enter(inner)()
	for p.scope.parent.class {
		p.scope.parent = p.scope.parent.parent
	}
	p.owner, p.holder = owner, Nobody
	for _, kid := range n.kids {
		if kid.field == "body" || kid.is("ERROR") {
			p.consume(kid, Passed)
		}
	}
	p.holder = holder
}
