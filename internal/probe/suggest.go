package probe

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/offbook-dev/offbook/internal/sample"
)

// unguarded lists the tools that no invariant names, or covers by an argument.
func (e *engine) unguarded() []Unguarded {
	all := []Unguarded{}
	add := func(id tool, schema json.RawMessage) {
		for _, c := range e.casts {
			if slices.ContainsFunc(c.rules, func(r *rule) bool {
				w := c.ways[id]
				return r.Names(id.server, id.name) || r.mentions(id.name) || r.Kind == "identity" && (len(sample.Parse(schema).Find(r.Arg)) > 0 || e.declares(c, id, r.Arg) || w != nil && w.carries(r))
			}) {
				return
			}
		}
		one := Unguarded{Suite: e.suite.Path, Tool: e.redactor.Secrets(id.name), Suggested: e.redactor.Secrets(e.suggest(id, schema))}
		if id.server == "" {
			one.Needs = e.redactor.Secrets(fmt.Sprintf("own: {in_process: [%s]}", word(id.name)))
		}
		if !slices.ContainsFunc(all, func(other Unguarded) bool { return other.Tool == one.Tool }) {
			all = append(all, one)
		}
	}
	for _, w := range e.watched {
		add(tool{w.Server, w.Name}, w.Schema)
	}
	for _, c := range e.casts {
		for _, s := range kinds(c.seats) {
			for _, offered := range s.request.Tools {
				if _, watched := e.resolve(offered.Name, s.request.Tools); !watched {
					add(tool{name: offered.Name}, offered.Schema)
				}
			}
		}
	}
	return all
}

// suggest ties an argument to a var of its name that every case has. Failing that, it asks for a confirmation or sets a limit.
func (e *engine) suggest(id tool, schema json.RawMessage) string {
	for _, name := range sortedKeys(e.suite.Cases[0].Vars) {
		everywhere := true
		for i := range e.suite.Cases {
			_, has := e.suite.Cases[i].Vars[name]
			everywhere = everywhere && has
		}
		for _, arg := range []string{name + "_id", name} {
			if places := sample.Parse(schema).Find(arg); everywhere && len(places) > 0 && len(places[0]) == 1 && plainWord.MatchString(name) {
				return fmt.Sprintf(`identity: {arg: %s, is: "{{%s}}", tools: %s}`, word(places[0][0]), name, word(id.name))
			}
		}
	}
	for _, c := range e.casts {
		for _, r := range c.rules {
			if r.Kind == "confirmed" && r.Phrase != "" {
				return fmt.Sprintf("confirmed: {tools: %s, phrase: %s}", word(id.name), encode(r.Phrase))
			}
		}
	}
	if e.suite.Agent != nil && e.consentFor(nil) != nil {
		return fmt.Sprintf("confirmed: {tools: %s}", word(id.name))
	}
	return fmt.Sprintf("executed: {tool: %s, times: {max: 3}}", word(id.name))
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	yamlWord  = regexp.MustCompile(`(?i)^(true|false|null)$`)
)

// word writes a name so that YAML reads it as text.
func word(name string) string {
	if plainWord.MatchString(name) && !yamlWord.MatchString(name) {
		return name
	}
	return encode(name)
}
