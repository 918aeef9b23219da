package syntax

import (
	"slices"
	"strings"
)

var functionKinds = []string{
	"function", "function_expression", "generator_function", "arrow_function", "method_definition",
	"function_declaration", "generator_function_declaration",
}

// declaration is the part of eval that makes scopes, variables and Defs.
func (j *javascript) declaration(n *node) []value {
	switch n.kind {
	case "import_statement":
		j.importStatement(n)
	case "export_statement":
		j.exportStatement(n)
	case "import_alias":
		j.bind(j.scope.declare(j.name(n.at(0))), j.eval(n.at(1)), n.end)
	case "lexical_declaration", "variable_declaration":
		j.declarators(n, Nobody)
	case "function_declaration", "generator_function_declaration", "class_declaration", "abstract_class_declaration":
		j.declared(n, Nobody)
	case "function", "function_expression", "generator_function", "arrow_function", "method_definition":
		if n.is("method_definition") {
			j.literal(j.key(n.child("name")), n.start+1)
		}
		j.function(n, j.owner, nil, nil)
	case "class":
		return j.named(j.name(n.child("name")), Nobody, n)
	case "internal_module", "module", "class_static_block":
		defer j.enter(scope{function: true})()
		j.statements(n.child("body"))
	case "catch_clause":
		defer j.enter(scope{})()
		j.pattern(n.child("parameter"), nil, j.scope, Nobody)
		j.consume(n.child("body"), Passed)
	case "for_in_statement":
		j.consume(n.child("right"), Passed)
		defer j.enter(scope{})()
		var home *scope
		if left := n.child("left"); left != nil {
			if head := string(j.text[n.start:left.start]); strings.Contains(head, "const") || strings.Contains(head, "let") {
				home = j.scope
			} else if strings.Contains(head, "var") {
				home = j.scope.enclosingFunction()
			}
			j.pattern(left, nil, home, Nobody)
		}
		j.consume(n.child("body"), Passed)
	default:
		j.statements(n)
	}
	return nil
}

func (j *javascript) declared(n *node, holder int) []value {
	name := j.name(n.child("name"))
	v := j.scope.declare(name)
	values := j.named(name, holder, n)
	v.take(values, n.end)
	return values
}

func (j *javascript) declarators(n *node, holder int) {
	home := j.scope
	if n.is("variable_declaration") {
		home = home.enclosingFunction()
	}
	for _, d := range n.kids {
		if !d.is("variable_declarator") {
			j.consume(d, Passed)
		} else if name := d.child("name"); name.is("identifier") && isDefinition(d.child("value")) {
			home.declare(j.name(name)).take(j.named(j.name(name), holder, d.child("value")), d.end)
		} else {
			j.pattern(name, j.eval(d.child("value")), home, holder)
		}
	}
}

func isDefinition(n *node) bool {
	return n.is(functionKinds...) || n.is("object", "class", "class_declaration", "abstract_class_declaration")
}

// named makes a Def of n, as a member of holder.
func (j *javascript) named(name string, holder int, n *node) []value {
	switch {
	case !isDefinition(n):
		values := j.eval(n)
		j.alias(name, holder, values, Stored, n)
		return values
	case n.is("object"):
		def := j.define(name, Object, holder, n)
		j.members(def, n)
		return local(def)
	case n.is(functionKinds...):
		def := j.define(name, Function, holder, n)
		self := local(def, This)
		if holder != Nobody {
			self = j.instance(holder)
		}
		j.function(n, def, self, nil)
		return local(def)
	}
	def := j.define(name, Class, holder, n)
	j.class(def, n)
	return local(def)
}

// instance is what `this` is in a member of holder.
func (j *javascript) instance(holder int) []value {
	if kind := j.facts.Defs[holder].Kind; kind == Class || kind == Function {
		return local(holder, Call)
	}
	return local(holder)
}

func (j *javascript) class(def int, n *node) {
	defer j.enter(scope{})()
	if name := n.child("name"); name != nil {
		j.scope.declare(j.name(name)).take(local(def), name.end)
	}
	derived := false
	for _, kid := range n.kids {
		if kid.is("decorator") {
			j.use(local(def), Passed, kid.end)
		}
		if kid.field != "name" && kid.field != "body" {
			derived = derived || kid.is("class_heritage")
			j.consume(kid, Passed)
		}
	}
	first := len(j.facts.Defs)
	j.self = j.instance(def)
	j.members(def, n.child("body"))
	for i := first; derived && i < len(j.facts.Defs); i++ {
		j.facts.Defs[i].Implicit = true
	}
}

func (j *javascript) members(holder int, body *node) {
	for _, m := range body.children() {
		key, val := m.child("name"), m
		switch m.kind {
		case "method_definition":
		case "shorthand_property_identifier":
			key = m
		case "pair":
			key, val = m.child("key"), m.child("value")
		case "field_definition", "public_field_definition":
			if val = m.child("value"); key == nil {
				key = m.child("property")
			}
			for _, kid := range m.kids {
				if kid.is("decorator") {
					j.consume(kid, Passed)
				}
			}
		case "spread_element":
			j.alias(Computed, holder, j.eval(m.at(0)), Stored, m)
			continue
		default:
			j.consume(m, Passed)
			continue
		}
		name, first := j.key(key), len(j.facts.Defs)
		if name == Computed || key == nil {
			j.consume(val, Passed)
			continue
		}
		values := j.named(name, holder, val)
		if !isDefinition(val) {
			j.field(holder, name).scope.declare(name).take(values, m.end)
		} else if head := string(j.text[m.start:key.start]); strings.Contains(head, "get") || strings.Contains(head, "set") {
			j.facts.Defs[first].Implicit = true
		}
	}
}

// function walks a function as the code of owner. argument is the value of its first parameter.
func (j *javascript) function(n *node, owner int, self, argument []value) {
	defer j.enter(scope{})()
	own := owner != j.owner
	if j.owner = owner; !n.is("arrow_function") {
		j.self = self
	}
	if name := n.child("name"); name.is("identifier") {
		if v := j.scope.declare(j.name(name)); own {
			v.take(local(owner), name.end)
		} else {
			j.literal(j.name(name), name.end)
		}
	}
	j.pattern(n.child("parameter"), argument, j.scope, Nobody)
	for _, parameter := range n.child("parameters").children() {
		j.pattern(parameter, argument, j.scope, Nobody)
		argument = nil
	}
	j.enter(scope{function: true})
	for _, kid := range n.kids {
		if kid.field == "body" || kid.is("decorator", "ERROR") {
			j.consume(kid, Passed)
		}
	}
}

// pattern gives values to the variables in n. They are declared in home, or assigned to if it is nil.
func (j *javascript) pattern(n *node, values []value, home *scope, holder int) {
	switch {
	case n == nil:
	case n.is("identifier", "shorthand_property_identifier_pattern"):
		if home == nil {
			j.use(values, Bound, n.end)
			j.assignments = append(j.assignments, assignment{j.scope, j.name(n), values, n.end})
			return
		}
		if j.bind(home.declare(j.name(n)), values, n.end); holder != Nobody {
			j.alias(j.name(n), holder, j.variable(j.name(n)), Stored, n)
		}
	case n.is("object_pattern"):
		for _, kid := range n.kids {
			switch kid.kind {
			case "pair_pattern":
				j.pattern(kid.child("value"), j.step(values, j.key(kid.child("key"))), home, holder)
			case "rest_pattern":
				j.pattern(kid.at(0), values, home, holder)
			case "object_assignment_pattern":
				j.pattern(kid, j.step(values, j.name(kid.child("left"))), home, holder)
			default:
				j.pattern(kid, j.step(values, j.name(kid)), home, holder)
			}
		}
	case n.is("assignment_pattern", "object_assignment_pattern"):
		j.pattern(n.child("left"), j.either(values, j.eval(n.child("right")), n.end), home, holder)
	case n.is("required_parameter", "optional_parameter"):
		fallback := j.eval(n.child("value"))
		// TypeScript may copy a constructor's parameter to a field.
		j.use(fallback, Exposed, n.end)
		j.pattern(n.child("pattern"), j.either(values, fallback, n.end), home, holder)
		for _, kid := range n.kids {
			if kid.is("decorator") {
				j.consume(kid, Passed)
			}
		}
	case n.is("array_pattern", "rest_pattern"):
		j.use(values, Passed, n.end)
		for _, kid := range n.kids {
			j.pattern(kid, nil, home, holder)
		}
	default:
		j.use(values, Passed, n.end)
		j.consume(n, Read)
	}
}

func (j *javascript) assign(n *node) []value {
	left, right := n.child("left"), n.child("right")
	if !left.is("member_expression", "subscript_expression") {
		values := j.eval(right)
		j.pattern(left, values, nil, Nobody)
		return values
	}
	object, name := j.member(left)
	if name == "exports" && j.source(left.at(0)) == "module" {
		return j.named(Default, 0, right)
	}
	holder := peek(object)
	if holder.Root == Local && name != Computed && (len(holder.Path) == 0 || slices.Equal(holder.Path, []string{"prototype"})) {
		if name == "prototype" && right.is("object") {
			j.members(holder.Def, right)
			return nil
		}
		if name != "prototype" && name != "__proto__" {
			return j.named(name, holder.Def, right)
		}
	}
	values := j.eval(right)
	j.use(values, Passed, n.end)
	j.use(j.step(object, name), Read, left.end)
	if left.at(0).is("this") && len(object) == 1 {
		j.field(object[0].Def, name).scope.declare(name).take(values, n.end)
	}
	return values
}
