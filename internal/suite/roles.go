package suite

import (
	"regexp"
	"slices"

	"github.com/offbook-dev/offbook/internal/role"
	"github.com/offbook-dev/offbook/internal/source"
)

func roleKeys() keys[role.Role] {
	return keys[role.Role]{
		{"system", func(_ *loader, r *role.Role, n *source.Node) error {
			return readCondition(&r.System, n, "system", regexp.Compile)
		}},
		{"user", func(_ *loader, r *role.Role, n *source.Node) error {
			return readCondition(&r.User, n, "user", regexp.Compile)
		}},
		{"model", func(_ *loader, r *role.Role, n *source.Node) error {
			return readCondition(&r.Model, n, "model", role.ModelPattern)
		}},
		{"schema", readSchemaCondition},
		{"offers", readOffers},
	}
}

func readRoles(l *loader, s *Suite, n *source.Node) error {
	if n.Kind != source.Map || len(n.Fields) == 0 {
		return n.Pos.Errorf(`roles gives each role a name and what its calls look like, as in {guardrail: {system: "is it relevant"}}`)
	}
	for _, field := range n.Fields {
		r := role.Role{Pos: field.Pos, Name: field.Key}
		switch {
		case field.Key == role.Main:
			l.faults.add(field.Pos.Errorf("main is every call that no role claims, so it has no conditions; describe the other calls"))
		case field.Value.Kind != source.Map || len(field.Value.Fields) == 0:
			l.faults.add(field.Pos.Errorf("the role %q needs a condition: system, user, model, schema or offers", field.Key))
		default:
			roleKeys().read(l, "the role "+field.Key, field.Value, &r)
		}
		s.Roles = append(s.Roles, r)
	}
	return checkFew(n, "roles")
}

func readCondition(into **regexp.Regexp, n *source.Node, what string, compile func(string) (*regexp.Regexp, error)) error {
	text, err := n.Text(what)
	if err != nil {
		return err
	}
	if isBlankText(text) {
		return n.Pos.Errorf("%s is empty; give the text that this role's calls have there", what)
	}
	if *into, err = compile(text); err != nil {
		return n.Pos.Errorf("%s: %v", what, err)
	}
	return nil
}

func readSchemaCondition(_ *loader, r *role.Role, n *source.Node) error {
	if on, _ := n.Flag("schema"); on && n.Kind == source.Bool {
		r.Schema = regexp.MustCompile("")
		return nil
	}
	if n.Kind != source.String {
		return n.Pos.Errorf("schema is true for any structured output, or else text in the schema, such as its name or a field's")
	}
	return readCondition(&r.Schema, n, "schema", regexp.Compile)
}

func readOffers(_ *loader, r *role.Role, n *source.Node) error {
	items := oneOrMany(n)
	r.Offers = make([]string, len(items))
	for i, item := range items {
		if err := toolName(&r.Offers[i], item); err != nil {
			return err
		}
	}
	return nil
}

// readRoleName reads the role of a step or a fault, which is "" for main.
func (l *loader) readRoleName(into *string, n *source.Node) error {
	name, err := n.Text("role")
	if err != nil {
		return err
	}
	if l.noteRole(name, n.Pos); name != role.Main {
		*into = name
	}
	return nil
}

// noteRole keeps a mention of a role for later, since cases are read before the roles are.
func (l *loader) noteRole(name string, pos source.Pos) {
	if !slices.ContainsFunc(l.roleUses, func(use source.Field) bool { return use.Key == name }) && len(l.roleUses) <= mostItems {
		l.roleUses = append(l.roleUses, source.Field{Key: name, Pos: pos})
	}
}

func (l *loader) validateRoles() {
	known := l.suite.Roles.Names()
	for _, use := range l.roleUses {
		switch {
		case slices.Contains(known, use.Key):
		case len(known) == 1:
			l.faults.add(use.Pos.Errorf("there is no role %q; say what its calls look like under `roles:` at the top of the suite", use.Key))
		default:
			l.faults.add(use.Pos.Errorf("there is no role %q; %s", use.Key, source.Suggest(use.Key, known)))
		}
	}
}
