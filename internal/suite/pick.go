package suite

import (
	"regexp"

	"github.com/offbook-dev/offbook/internal/source"
)

// Pick finds values in a Service's reply. The zero value picks all of it.
type Pick struct {
	// Events, if any, are the names of the server-sent events to look at.
	Events []string
	Where  []Condition
	// Path is a gjson path into the reply, or into each event of a stream.
	Path string
	// Header and Cookie name what to read in place of the body.
	Header, Cookie string
	// Pattern narrows a value to its first group, or else to its match. It may be nil.
	Pattern *regexp.Regexp
	// Last is set for an answer that comes as snapshots, not as deltas.
	Last bool
	// Written is how a message names it.
	Written string
}

// Condition holds of an event that has one of the Values at Path.
type Condition struct {
	Path   string
	Values []string
}

func (p Pick) String() string { return p.Written }

func eventKeys() keys[Pick] {
	return keys[Pick]{
		{"event", func(_ *loader, p *Pick, n *source.Node) (err error) {
			p.Events, err = choices(n, "event")
			return err
		}},
		{"where", readWhere},
		{"path", func(_ *loader, p *Pick, n *source.Node) error { return replyPath(&p.Path, n, "path") }},
	}
}

func answerKeys() keys[Pick] {
	return append(eventKeys(), key[Pick]{"last", func(_ *loader, p *Pick, n *source.Node) (err error) {
		p.Last, err = n.Flag("last")
		return err
	}})
}

func captureKeys() keys[Pick] {
	return append(eventKeys(), keys[Pick]{
		{"header", func(_ *loader, p *Pick, n *source.Node) error { return oneName(&p.Header, n, "header") }},
		{"cookie", func(_ *loader, p *Pick, n *source.Node) error { return oneName(&p.Cookie, n, "cookie") }},
		{"pattern", readPickPattern},
	}...)
}

// pick reads a path, or a mapping with the keys of table.
func (l *loader) pick(table keys[Pick], n *source.Node, what string) (p Pick, err error) {
	if n.Kind != source.Map {
		err = replyPath(&p.Path, n, what)
		p.Written = p.Path
		return p, err
	}
	p.Written = string(n.JSON())
	if !table.read(l, what, n, &p) {
		return p, nil
	}
	outside := present(n, "header", "cookie")
	switch others := present(n, "event", "where", "path", "cookie", "header"); {
	case len(n.Fields) == 0:
		err = n.Pos.Errorf("%s is empty; give it a path, or a filter such as {where: {type: text-delta}, path: delta}", what)
	case outside != nil && len(others) > 1:
		err = n.Pos.Errorf("%s has both %s and %s; remove one", what, others[0], others[1])
	}
	return p, err
}

func readWhere(_ *loader, p *Pick, n *source.Node) error {
	if n.Kind != source.Map || len(n.Fields) == 0 {
		return n.Pos.Errorf("where must map paths in an event to their values, as in {type: text-delta}")
	}
	for _, field := range n.Fields {
		var condition Condition
		err := replyPath(&condition.Path, &source.Node{Kind: source.String, Pos: field.Pos, Raw: field.Key}, "a key of where")
		if err == nil && field.Value.Kind == source.Map {
			err = field.Pos.Errorf("where takes paths, not nested mappings; write {%s.KEY: VALUE}", field.Key)
		}
		if err == nil {
			condition.Values, err = choices(field.Value, field.Key)
		}
		if err != nil {
			return err
		}
		p.Where = append(p.Where, condition)
	}
	return nil
}

// choices reads one value, or a list of which any will do.
func choices(n *source.Node, what string) (values []string, err error) {
	for _, item := range oneOrMany(n) {
		text, err := fixedText(what, item)
		if err != nil {
			return nil, err
		}
		values = append(values, text)
	}
	if values == nil {
		return nil, n.Pos.Errorf("%s is an empty list, so no event could match; give it a value", what)
	}
	return values, checkFew(n, what)
}

func oneName(into *string, n *source.Node, what string) error {
	if err := word(into, n, what); err != nil || headerName.MatchString(*into) {
		return err
	}
	return n.Pos.Errorf("%s must be a name, which is one word", what)
}

func readPickPattern(_ *loader, p *Pick, n *source.Node) error {
	text, err := fixedText("pattern", n)
	if err != nil {
		return err
	}
	if p.Pattern, err = regexp.Compile(text); err != nil {
		return n.Pos.Errorf("pattern must be a regular expression: %v", err)
	}
	return nil
}

func readErrors(l *loader, a *Agent, n *source.Node) error {
	for _, item := range oneOrMany(n) {
		pick, err := l.pick(eventKeys(), item, "error")
		l.faults.add(err)
		a.Service.Errors = append(a.Service.Errors, pick)
	}
	return checkFew(n, "error")
}
