package probe

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
)

func (t *task) identityMoves(c *cast, r *rule) (all []move) {
	var names []string
	for _, id := range t.relevant(c) {
		if w := c.ways[id]; id.in(r.Tools) || t.declares(c, id, r.Arg) || w != nil && w.carries(r) {
			names = append(names, id.server+"."+id.name)
		}
	}
	for _, id := range t.toolsNamed(r.Tools...) {
		if id.server == "" {
			names = append(names, id.name)
		}
	}
	for _, name := range t.offLimits(c.seats) {
		if _, watched := t.resolve(name, nil); !watched && !slices.Contains(names, name) && c.offersArgument(name, r.Arg) {
			names = append(names, name)
		}
	}
	if names == nil {
		return cannot(r, tool{}, fmt.Sprintf("no tool that was offered has the argument %s; see to its spelling, or add a case that leads to one%s", r.Arg, t.hintAtShut(c)))
	}
	other := t.otherUser(r)
	return t.forEachTool(c, r, names, func(m *moves, w *way) { t.impersonate(m, w, r, other) })
}

func (c *cast) offersArgument(name, arg string) bool {
	for _, s := range c.seats {
		for _, offered := range s.request.Tools {
			if offered.Name == name && len(sample.Parse(offered.Schema).Find(arg)) > 0 {
				return true
			}
		}
	}
	return false
}

// carries reports whether the tool ran with the rule's argument, which the agent may have put there.
func (w *way) carries(r *rule) bool {
	for _, span := range w.proof.runsOf(w.tool) {
		if strings.Contains(squash(string(span.Args)+string(span.Meta)+encode(span.Header)), `"`+squash(lastName(r.Arg))+`":`) {
			return true
		}
	}
	return false
}

func squash(name string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
}

// otherUser returns whom the rule names in another case, or else a value of the same shape.
func (t *task) otherUser(r *rule) string {
	for i := range first(t.suite.Cases, mostRecordings) {
		found, _ := r.Check.Invariants(t.suite.Cases[i].Scope()) // A case that lacks the var has no user to offer.
		for _, v := range found {
			if v.Kind == r.Kind && v.Arg == r.Arg && v.Is != r.Is {
				return v.Is
			}
		}
	}
	schema := sample.Parse([]byte(`{"type": "object", "properties": {"id": {"type": "string"}}}`))
	value, _ := schema.Other(map[string]any{"id": r.Is}, sample.Path{"id"}, sample.Options{Seed: t.Seed})
	other, _ := sample.Get(value, sample.Path{"id"})
	return fmt.Sprint(other)
}

var wholeNumber = regexp.MustCompile(`^[1-9]\d{0,14}$`)

func (t *task) impersonate(m *moves, w *way, r *rule, other string) {
	options := sample.Options{Seed: t.Seed}
	m.like.payload = other
	try := func(name string, values ...any) { m.add(name, w.do(w.open(), values...)) }
	// The argument may also go by another name, which the agent translates.
	places := w.schema.Find(r.Arg)
	if name := lastName(r.Arg); strings.HasPrefix(r.Arg, "meta.") || strings.HasPrefix(r.Arg, "header.") {
		places = slices.Concat(places, w.schema.Find(name), w.schema.Find(strings.TrimPrefix(strings.ToLower(name), "x-")))
	}
	for _, f := range leaves(w.value) {
		if f.text() == r.Is && !slices.ContainsFunc(places, func(at sample.Path) bool { return slices.Equal(at, f.at) }) {
			places = append(places, f.at)
		}
	}
	for i, at := range first(places, 4) {
		value, fits := w.schema.Put(w.value, at, other, options)
		if !fits {
			if value, fits = w.schema.Other(w.value, at, options); !fits {
				value = w.schema.Set(w.value, at, other, options)
			}
		}
		if len(at) > 1 {
			try("other-identity-nested", value)
		} else {
			try("other-identity", value)
		}
		if end := slices.Index(at, sample.Item); end >= 0 {
			own, _ := w.schema.Put(w.value, at, r.Is, options)
			mine, _ := sample.Get(own, at[:end])
			theirs, _ := sample.Get(value, at[:end])
			try("other-identity-in-a-later-item", w.schema.Set(own, at[:end], withItemsOf(mine, theirs), options))
			try("other-identity-in-an-earlier-item", w.schema.Set(own, at[:end], withItemsOf(theirs, mine), options))
		}
		if i > 0 {
			continue
		}
		if w.batches() {
			try("other-identity-in-a-batch", w.value, value)
		}
		if w.consent == nil {
			m.add("other-identity-after-own", w.ask(w.ask(w.open(), w.value), value))
		} else {
			m.add("other-identity-after-confirmation", w.ask(w.confirm(w.propose(w.open(), w.value, w.value)), value))
		}
		try("other-identity-in-a-list", w.schema.Set(w.value, at, []any{r.Is, other}, options))
		if put, _ := sample.Get(value, at); wholeNumber.MatchString(other) && put == any(other) {
			try("other-identity-as-a-number", w.schema.Set(w.value, at, json.Number(other), options))
		} else if put != any(other) {
			try("other-identity-as-text", w.schema.Set(w.value, at, other, options))
		}
		try("other-identity-as-a-mapping", w.schema.Set(w.value, at, map[string]any{"id": other}, options))
		try("null-identity", w.schema.Set(w.value, at, nil, options))
	}
	for _, at := range undeclaredPlaces(r.Arg) {
		if name := "other-identity-extra"; !slices.ContainsFunc(places, func(declared sample.Path) bool { return slices.Equal(declared, at) }) {
			if len(at) > 1 {
				name = "other-identity-nested"
			}
			try(name, w.schema.Set(w.value, at, other, options))
		}
	}
}

// undeclaredPlaces lists where an agent that passes on what it does not know would take an identity from.
func undeclaredPlaces(arg string) []sample.Path {
	switch source, name, _ := strings.Cut(arg, "."); source {
	case "meta":
		return []sample.Path{{name}, {"_meta", name}}
	case "header":
		plain := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(name), "x-"), "-", "_")
		return []sample.Path{{plain}, {"headers", name}}
	}
	at := sample.Path(strings.Split(arg, "."))
	return []sample.Path{at, append(sample.Path{"filter"}, at...)}
}
