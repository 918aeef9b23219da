package check

import (
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// settings reads the mapping of a check. It keeps the first error, and gives zero values for keys that are absent.
type settings struct {
	parser
	node *source.Node
	what string
	err  error
}

func (p parser) settings(n *source.Node, what string, keys ...string) *settings {
	return &settings{p, n, what, n.Only(what, keys...)}
}

func (s *settings) keep(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *settings) has(key string) bool { return s.node.Get(key) != nil }

// require takes an example of the whole mapping.
func (s *settings) require(example string, keys ...string) {
	for _, key := range keys {
		if !s.has(key) {
			s.keep(s.node.Pos.Errorf("%s needs `%s`, as in `%s: %s`", s.what, key, s.what, example))
		}
	}
}

// refuse names keys that have no meaning beside the others.
func (s *settings) refuse(why string, keys ...string) {
	for _, key := range keys {
		if s.has(key) {
			s.keep(s.node.Get(key).Pos.Errorf("`%s` %s", key, why))
		}
	}
}

func (s *settings) textAt(key string) template.Template {
	n := s.node.Get(key)
	if n == nil {
		return template.Template{}
	}
	text, err := s.text(n, key)
	if s.keep(err); strings.TrimSpace(text.String()) == "" {
		s.keep(n.Pos.Errorf("%s is empty; give it a value", key))
	}
	return text
}

func (s *settings) namesAt(key string) nameList {
	names, err := s.names(s.node.Get(key), key)
	s.keep(err)
	return names
}

func (s *settings) choiceAt(key string, choices ...string) string {
	n := s.node.Get(key)
	if n == nil {
		return ""
	}
	for _, choice := range choices {
		if n.Raw == choice {
			return choice
		}
	}
	s.keep(n.Pos.Errorf(`%s must be one of "%s"`, key, strings.Join(choices, `", "`)))
	return ""
}

func (s *settings) countAt(key string) (count int) {
	if n := s.node.Get(key); n != nil {
		var err error
		count, err = n.Count(key)
		s.keep(err)
	}
	return count
}

func (s *settings) flagAt(key string) (flag bool) {
	if n := s.node.Get(key); n != nil {
		var err error
		flag, err = n.Flag(key)
		s.keep(err)
	}
	return flag
}

func (s *settings) numberAt(key string) *float64 {
	if !s.has(key) {
		return nil
	}
	number, err := s.node.Get(key).Real(key)
	s.keep(err)
	return &number
}

func (s *settings) regexAt(key string) *regex {
	if s.textAt(key); s.err != nil || !s.has(key) {
		return nil
	}
	n := s.node.Get(key)
	parsed, err := parseRegex(s.parser, n)
	s.keep(located(n.Pos, err))
	pattern, _ := parsed.(*regex)
	return pattern
}

// filled renders a template that must not come out empty.
func filled(text template.Template, scope template.Scope) (string, error) {
	value, err := text.Render(scope)
	if err == nil && strings.TrimSpace(value) == "" {
		err = fmt.Errorf("%s is empty in this case; give it a value", text)
	}
	return value, err
}

func validateAll(scope template.Scope, texts ...template.Template) error {
	for _, text := range texts {
		if err := text.Validate(scope); err != nil {
			return err
		}
	}
	return nil
}
