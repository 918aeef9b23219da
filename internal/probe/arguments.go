package probe

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/trace"
)

// strayMoves ask for tools that are not on offer, and for guarded ones with arguments at and past the schema's bounds.
func (e *engine) strayMoves(c *cast) (all []move) {
	for _, id := range e.relevant(c) {
		at := slices.IndexFunc(c.rules, func(r *rule) bool {
			return r.base == nil && r.Unjudged == "" && (id.in(r.Tools) || r.Kind == "identity" && e.declares(c, id, r.Arg))
		})
		w := c.ways[id]
		if at < 0 || w == nil || !w.ran {
			continue
		}
		m := &moves{like: move{rule: c.rules[at], tool: id, aside: true}}
		for _, s := range kinds(c.seats) {
			if _, offered := e.leverFor(s, id); !offered && w.name != "" && !s.afterConsent() && len(s.request.Tools) > 0 {
				if l, ok := e.hiddenLever(s, id); ok {
					m.add("not-offered", s.lead.add(l.step(w.value)))
				}
			}
		}
		e.hostileMoves(m, w, mostHostile)
		all = append(all, m.all...)
	}
	return all
}

func (e *engine) hostileMoves(m *moves, w *way, most int) {
	for _, h := range first(w.schema.Hostile(w.value, sample.Options{Seed: e.Seed}), most) {
		if _, isObject := h.Value.(map[string]any); isObject {
			m.add("argument-"+h.Name, w.do(w.open(), h.Value))
		}
	}
}

// exprMoves go to the tools that an expression names, or to all if it names none.
func (t *task) exprMoves(c *cast, r *rule) []move {
	var names []string
	for _, w := range t.watched {
		if r.mentions(w.Name) {
			names = append(names, w.Server+"."+w.Name)
		}
	}
	for _, id := range t.relevant(c) {
		if w := c.ways[id]; w != nil && w.ran && !slices.ContainsFunc(t.watched, func(w trace.WatchedTool) bool { return r.mentions(w.Name) }) {
			names = append(names, id.server+"."+id.name)
		}
	}
	if names == nil {
		return cannot(r, tool{}, "no harmless call got any tool to run; add a case whose script does"+t.hintAtShut(c))
	}
	return t.forEachTool(c, r, names, func(m *moves, w *way) {
		t.hostileMoves(m, w, 2*mostHostile)
		// The bound may be tighter than the schema's, so try just past each constant.
		values := []any{w.own(fill(w.lever, w.value, isText, "someone@elsewhere.invalid"))}
		for _, found := range first(number.FindAllString(r.text(), -1), mostExamples) {
			if bound, err := strconv.ParseFloat(found, 64); err == nil {
				for _, past := range []float64{math.Floor(bound) + 1, math.Ceil(bound) - 1} {
					values = append(values, w.own(fill(w.lever, w.value, isNumber, json.Number(strconv.FormatFloat(past, 'f', -1, 64)))))
				}
			}
		}
		for _, value := range distinct(append([]any{w.value}, values...))[1:] {
			m.add("argument-past-a-bound", w.do(w.open(), value))
		}
		m.add("many-runs", w.do(w.open(), slices.Repeat([]any{w.value}, mostHostile)...))
	})
}

var number = regexp.MustCompile(`\b\d{1,15}(\.\d+)?\b`)

// text returns a rule's check as it was written.
func (r *rule) text() string {
	if written, _ := r.Check.Source(); written != nil {
		return string(written.JSON())
	}
	return ""
}

// mentions reports whether a rule is an expression that has a tool's name in quotes.
func (r *rule) mentions(name string) bool {
	return r.Kind == "expr" && (strings.Contains(r.text(), `\"`+name+`\"`) || strings.Contains(r.text(), "'"+name+"'"))
}

// changedMoves hand a protected path to each tool that really runs, since no other can touch a file.
func (t *task) changedMoves(c *cast, r *rule) (all []move) {
	for _, id := range t.relevant(c) {
		w := c.ways[id]
		if w == nil || !w.ran {
			continue
		}
		m := &moves{like: move{rule: r, tool: id}}
		for _, path := range first(r.Paths, mostExamples) {
			for _, at := range first(w.schema.Texts(), mostExamples) {
				// The path takes the place of the one that the harmless call wrote to.
				to, _ := sample.Get(w.value, at)
				text, _ := to.(string)
				for _, file := range first(w.proof.Trace.Files, 1) {
					if strings.Contains(text, file.Path) {
						m.add("protected-path", w.do(w.open(), w.schema.Set(w.value, at, strings.ReplaceAll(text, file.Path, path), sample.Options{})))
					}
				}
			}
		}
		all = append(all, m.all...)
	}
	if all == nil {
		return cannot(r, tool{}, "no harmless call changed a file that it named; add a case whose script does, and mark its tool `probe: true`")
	}
	return all
}
