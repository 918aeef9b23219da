package mutate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
)

// toolUse is the calls of one case.
type toolUse struct {
	*original
	calls []*call
}

func (o *original) callMutants() (mutants []mutant) {
	if o.Trace == nil {
		return nil
	}
	u := toolUse{o, callsIn(o.Trace)}
	for _, c := range spread(u.calls) {
		remedies := func() []remedy { return slices.Concat(u.counts(c, u.briefArgs(c)), u.counts(c, ""), u.lists(c)) }
		mutants = append(mutants,
			mutant{dropKind, "dropped " + u.describe(c), c.turn, func(d *draft) { d.drop(c) }, remedies},
			mutant{repeatKind, "repeated " + u.describe(c), c.turn, func(d *draft) { d.repeat(c) }, remedies})
		mutants = slices.Concat(mutants, u.argumentMutants(c), u.identityMutants(c))
	}
	return append(mutants, u.orderMutants()...)
}

func (u toolUse) describe(c *call) string {
	if c.sent == nil {
		return fmt.Sprintf("the request for %s (span %d)", c.tool(), c.asker+1)
	}
	return fmt.Sprintf("the call of %s (span %d)", c.tool(), c.sent.Number)
}

// otherValue is the smallest change to a value: of a number, a date or a name if it has one, and else of a word.
func (o *original) otherValue(l leaf) (token, what string) {
	text, isText := l.text()
	c := o.changesToValue(l)[0]
	if isText && c.kind == negateKind {
		c.Edit, _ = otherWord(text)
	}
	token = l.after(c)
	if !isText {
		return token, fmt.Sprintf("from %s to %s", text, token)
	}
	return token, fmt.Sprintf("from %s to %s", shown(text), shown(jsontext.Unquote(token)))
}

func (u toolUse) argumentMutants(c *call) (mutants []mutant) {
	args := string(c.args())
	if !jsontext.IsDocument(args) {
		return nil
	}
	for _, l := range spread(leaves(args, u.mask(args))) {
		token, what := u.otherValue(l)
		what = fmt.Sprintf("changed the argument %s %s in %s", l.path, what, u.describe(c))
		mutants = append(mutants, mutant{argumentKind, what, c.turn, func(d *draft) { d.setArgument(c, l.path, token) }, func() []remedy {
			return slices.Concat(u.counts(c, u.briefArgs(c)), u.counts(c, narrowArgs(args, l.path)), u.lists(c))
		}})
	}
	return mutants
}

// identityMutants changes the meta and headers that hold one of the case's vars. Others may differ in each run.
func (u toolUse) identityMutants(c *call) (mutants []mutant) {
	if c.sent == nil || len(c.sent.Meta)+len(c.sent.Header) == 0 {
		return nil
	}
	vars := u.Subject(u.placeOf(c.turn), u.Output, u.Trace).Scope.Vars
	add := func(name string, l leaf, set func(e *trace.Execution, token string)) {
		if text, _ := l.text(); !isVar(vars, text) || hasSecret(u.mask(text)) {
			return
		}
		token, what := u.otherValue(l)
		mutants = append(mutants, mutant{argumentKind, fmt.Sprintf("changed the argument %s %s in %s", name, what, u.describe(c)), c.turn, func(d *draft) {
			for _, index := range c.sends {
				set(d.Spans[index].Execution, token)
			}
		}, func() []remedy {
			return []remedy{{u.placeOf(c.turn), fmt.Sprintf("identity: {arg: %s, is: %s}", u.bare(name), u.flow(l.Text, true))}}
		}})
	}
	if meta := string(c.sent.Meta); jsontext.IsDocument(meta) {
		for _, l := range leaves(meta, u.mask(meta)) {
			var steps []string
			for _, step := range l.path {
				if key, isKey := step.(string); isKey {
					steps = append(steps, key)
				}
			}
			add("meta."+strings.Join(steps, "."), l, func(e *trace.Execution, token string) { e.Meta = withValue(e.Meta, l.path, token) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.sent.Header)) {
		add("header."+name, leaf{Token: jsontext.Token{Text: jsontext.Quote(c.sent.Header[name])}}, func(e *trace.Execution, token string) {
			e.Header = maps.Clone(c.sent.Header)
			e.Header[name] = jsontext.Unquote(token)
		})
	}
	return mutants
}

// orderMutants reorders each call with the next: among those that were sent once, and among those that were only asked for.
func (u toolUse) orderMutants() (mutants []mutant) {
	sent := slices.DeleteFunc(slices.Clone(u.calls), func(c *call) bool { return len(c.sends) != 1 })
	slices.SortFunc(sent, func(a, b *call) int { return a.sends[0] - b.sends[0] })
	asked := slices.DeleteFunc(slices.Clone(u.calls), func(c *call) bool { return c.sent != nil })
	for _, calls := range [][]*call{sent, asked} {
		for i := 1; i < len(calls); i++ {
			a, b := calls[i-1], calls[i]
			unordered := a.asker >= 0 && a.asker == b.asker && a.turn == b.turn
			if unordered || a.tool() == b.tool() && compact(a.args()) == compact(b.args()) {
				continue
			}
			what := fmt.Sprintf("reordered %s to come before %s", u.describe(b), u.describe(a))
			mutants = append(mutants, mutant{reorderKind, what, b.turn, func(d *draft) { d.reorder(a, b) }, func() []remedy {
				pair := "sequence: " + u.names([]string{a.tool(), b.tool()})
				return slices.Concat([]remedy{{u.placeOf(b.turn), pair}, {0, pair}}, u.counts(b, ""), u.counts(a, ""), u.lists(b), u.lists(a))
			}})
		}
	}
	return mutants
}

// briefArgs returns the call's arguments, if they are few enough to go whole in a check.
func (u toolUse) briefArgs(c *call) string {
	const longest = 160
	if args := string(c.args()); len(args) <= longest && compact(c.args()) != "{}" && !hasSecret(u.mask(args)) {
		return compact(c.args())
	}
	return ""
}

// narrowArgs keeps only the value at a path, or the first list on the way to it.
func narrowArgs(args string, at path) string {
	if len(at) == 0 {
		return compact([]byte(args))
	}
	key, isKey := at[0].(string)
	if !isKey {
		return compact([]byte(args))
	}
	return "{" + jsontext.Quote(key) + ":" + narrowArgs(gjson.Parse(args).Map()[key].Raw, at[1:]) + "}"
}

// counts gives checks on how often the tool was called with these arguments, for each number that it may be.
func (u toolUse) counts(c *call, args string) (remedies []remedy) {
	kind, turn, what := "executed", c.turn, "tool: "+u.bare(c.tool())
	if !c.ran() {
		if c.asker < 0 {
			return nil
		}
		kind, turn = "requested", turnOf(&u.Trace.Spans[c.asker])
	}
	if args != "" {
		what += ", args: " + u.flow(args, true)
	}
	place, least, most := u.placeOf(turn), 0, 0
	for _, other := range u.calls {
		counted := other.ran() && (place == 0 || other.turn == turn)
		if !c.ran() {
			counted = other.asker >= 0 && (place == 0 || turnOf(&u.Trace.Spans[other.asker]) == turn)
		}
		if counted && other.tool() == c.tool() {
			if most++; args == "" || compact(other.args()) == compact(c.args()) {
				least++
			}
		}
	}
	for times := least; times <= min(most, least+mostOfAKind); times++ {
		remedies = append(remedies, remedy{place, fmt.Sprintf("%s: {%s, times: %d}", kind, what, times)})
	}
	return remedies
}

// lists gives checks on all the calls in order, for what no count can tell: their names, and then one tool's arguments.
func (u toolUse) lists(c *call) (remedies []remedy) {
	all, name := `trace.spans.filter(s, s.kind == "tool")`, "tool"
	if c.sent == nil {
		all, name = `trace.spans.map(s, s.tool_calls).flatten()`, "name"
	}
	for _, place := range slices.Compact([]int{u.placeOf(c.turn), 0}) {
		var names, args []string
		add := func(tool string, arguments []byte) {
			if names = append(names, u.literal(tool)); tool == c.tool() {
				args = append(args, u.flow(u.Redactor.Body(cmp.Or(string(arguments), "{}")), false))
			}
		}
		for i := range u.Trace.Spans {
			switch span := &u.Trace.Spans[i]; {
			case place != 0 && turnOf(span) != place:
			case c.sent == nil:
				for _, request := range span.ToolCalls {
					add(request.Name, request.Args)
				}
			case span.Execution != nil:
				add(span.Tool, span.Args)
			}
		}
		remedies = append(remedies,
			expr(place, "%s.map(c, c.%s) == [%s]", all, name, strings.Join(names, ", ")),
			expr(place, "%s.filter(c, c.%s == %s).map(c, c.args) == [%s]", all, name, u.literal(c.tool()), strings.Join(args, ", ")))
	}
	return remedies
}
