package suite

import (
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
)

// key is one key of a mapping, and the function that reads its value into a T.
type key[T any] struct {
	name string
	read func(l *loader, into *T, value *source.Node) error
}

// keys is the table of one kind of mapping. Its keys are read in this order.
// Tables are functions because their rows lead back to other tables.
type keys[T any] []key[T]

func (table keys[T]) names() []string {
	names := make([]string, len(table))
	for i, k := range table {
		names[i] = k.name
	}
	return names
}

func (table keys[T]) has(name string) bool {
	return slices.ContainsFunc(table, func(k key[T]) bool { return k.name == name })
}

// read reports each fault of a mapping, which errors call what, and says whether it had none.
func (table keys[T]) read(l *loader, what string, n *source.Node, into *T) bool {
	before := l.faults.count
	if n.Kind != source.Map {
		l.faults.add(n.Only(what))
		return false
	}
	for _, field := range n.Fields {
		if !table.has(field.Key) {
			l.faults.add(field.Pos.Errorf("unknown key %q in %s; %s", field.Key, what, adviseOnKey(field.Key, table.names())))
		}
	}
	for _, k := range table {
		if value := n.Get(k.name); value != nil {
			l.faults.add(k.read(l, into, value))
		}
	}
	return l.faults.count == before
}

// otherToolsKeys maps what other test tools call a key to our name for it.
var otherToolsKeys = map[string]string{
	"assert": "checks", "asserts": "checks", "assertions": "checks",
	"tests": "cases", "providers": "agent", "description": "name", "id": "name",
	"arguments": "args", "name": "tool", "cmd": "command",
	"message": "input", "content": "input", "path": "url", "json": "body", "response": "result", "output": "result",
}

// adviseOnKey says what to do with a key that is not among the known ones of its mapping.
func adviseOnKey(name string, known []string) string {
	if ours := otherToolsKeys[name]; slices.Contains(known, ours) {
		return fmt.Sprintf("did you mean %q?", ours)
	}
	if _, isTypo := source.Nearest(name, known); isTypo {
		return source.Suggest(name, known)
	}
	switch {
	case slices.Contains(check.Names(), name):
		return "it is a check, so put it after a dash under `checks:`"
	case caseKeys().has(name):
		return "it is a key of a case, so line it up with the case's other keys under `cases:`"
	case name == "simulate" || name == "new_session":
		return "it is a key of a turn, so put it after a dash under a case's `turns:`"
	case name == "canned" || name == "mcp":
		return "it belongs under the name of a server in `tools:`"
	case agentKeys().has(name):
		return "it belongs directly under `agent:`"
	case suiteKeys().has(name):
		return "it belongs at the top of the suite, with no indent"
	case stepKeys().has(name):
		return "it is a step, so put it after a dash under a case's `script:`"
	}
	return source.Suggest(name, known)
}

// items returns a list's items, with advice for the commonest slip, which is to leave out the dashes.
func items(n *source.Node, what string) ([]*source.Node, error) {
	if n.Kind == source.Map && len(n.Fields) > 0 {
		return nil, n.Pos.Errorf("%s must be a list; put a dash before %q", what, n.Fields[0].Key)
	}
	return n.List(what)
}

// mostItems bounds the lists whose items are each compared with the others.
const mostItems = 1000

func checkFew(n *source.Node, what string) error {
	if count := len(n.Items) + len(n.Fields); count > mostItems {
		return n.Pos.Errorf("%s has %d items, and may have at most %d; split them up", what, count, mostItems)
	}
	return nil
}

func fewItems(n *source.Node, what string) ([]*source.Node, error) {
	if err := checkFew(n, what); err != nil {
		return nil, err
	}
	return items(n, what)
}

// oneOrMany returns a list's items, or else the value alone.
func oneOrMany(n *source.Node) []*source.Node {
	if n.Kind == source.List {
		return n.Items
	}
	return []*source.Node{n}
}

// entries returns the fields of a mapping whose keys the user chooses.
func entries(n *source.Node, what string) ([]source.Field, error) {
	if n.Kind != source.Map {
		return nil, n.Only(what)
	}
	return n.Fields, nil
}

// present returns those of the names that a mapping has.
func present(n *source.Node, names ...string) (given []string) {
	for _, name := range names {
		if n.Get(name) != nil {
			given = append(given, name)
		}
	}
	return given
}

// require returns an error for the first of the names that a mapping lacks.
func require(n *source.Node, what string, names ...string) error {
	for _, name := range names {
		if n.Get(name) == nil {
			return n.Pos.Errorf("%s needs `%s`", what, name)
		}
	}
	return nil
}
