package capability

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Graph is a checked [Spec]. It comes from [New], never changes, and is safe
// for concurrent use.
//
// Its answers follow the order of the Spec. Asking about a name that it does not
// have is an error, so that a typo cannot pass for "no".
type Graph struct {
	steps     []*step
	byName    map[string]*step
	inputs    []*handle
	untrusted []*handle // the untrusted inputs, then the tools with untrusted results
	tools     []*handle
}

type step struct {
	name                 string
	reads, writes, calls []*handle
	cleared              map[edge]bool
	next                 []string
	maxVisits            int
	run                  func(context.Context, *Scope) (string, error)
}

type edge struct{ from, to *handle }

// New checks spec and returns its graph, or an error that lists the faults in it.
// Later changes to spec do not reach the graph. A flow is not a fault here: test
// for those with [Graph.Flows].
func New(spec Spec) (*Graph, error) {
	if len(spec.Steps) == 0 {
		return nil, errors.New("capability: the Spec has no Steps")
	}
	b := &builder{Graph: &Graph{byName: map[string]*step{}}, handles: map[Node]*handle{}}
	b.inputs = admit(b, "the inputs", slices.Concat(spec.Inputs, spec.TrustedInputs))
	for _, input := range spec.Inputs {
		b.untrusted = append(b.untrusted, handleOf(input))
	}
	for _, declared := range spec.Steps {
		b.addStep(declared)
	}
	for _, s := range b.steps {
		b.checkNames(s)
	}
	// A wrong name would make sound steps look cut off.
	if len(b.faults) == 0 {
		b.checkRoutes()
	}
	if err := errors.Join(b.faults...); err != nil {
		return nil, err
	}
	return b.Graph, nil
}

type builder struct {
	*Graph
	handles map[Node]*handle
	faults  []error
}

func (b *builder) refuse(where, format string, args ...any) {
	b.faults = append(b.faults, fmt.Errorf("capability: %s: %s", where, fmt.Sprintf(format, args...)))
}

// admit checks a list of fields or tools, and returns their handles.
func admit[S Source](b *builder, where string, list []S) []*handle {
	var handles []*handle
	for _, source := range list {
		h := handleOf(source)
		switch {
		case h == nil:
			b.refuse(where, "there is %s", h.label())
		case h.Name == "":
			b.refuse(where, "a %s has no name", h.Kind)
		case slices.Contains(handles, h):
			b.refuse(where, "%s is listed twice", h.label())
		default:
			b.register(where, h)
			handles = append(handles, h)
		}
	}
	return handles
}

func (b *builder) register(where string, h *handle) {
	if known, ok := b.handles[h.Node]; ok {
		if known != h {
			b.refuse(where, "two different %ss are named %q", h.Kind, h.Name)
		}
		return
	}
	b.handles[h.Node] = h
	if h.fault != nil {
		b.refuse(h.label(), "%v", h.fault)
	}
	if h.Kind == KindTool {
		b.tools = append(b.tools, h)
		if !h.Trusted {
			b.untrusted = append(b.untrusted, h)
		}
	}
}

func (b *builder) addStep(declared Step) {
	s := &step{
		name: declared.Name, cleared: map[edge]bool{}, next: slices.Clone(declared.Next),
		maxVisits: declared.MaxVisits, run: declared.Run,
	}
	where := s.label()
	if s.name == "" || s.name == End || b.byName[s.name] != nil {
		b.refuse(where, "it needs a name of its own")
	}
	if s.run == nil {
		b.refuse(where, "Run is nil")
	}
	if s.maxVisits < 0 {
		b.refuse(where, "MaxVisits is negative")
	}
	s.reads = admit(b, where+": Reads", declared.Reads)
	s.writes = admit(b, where+": Writes", declared.Writes)
	s.calls = admit(b, where+": Calls", declared.Calls)
	for _, v := range declared.Validates {
		from, to := handleOf(v.From), handleOf(v.To)
		switch {
		case !slices.Contains(s.reads, from) && !slices.Contains(s.calls, from):
			b.refuse(where, "it validates from %s, which is not in its Reads or Calls", from.label())
		case !slices.Contains(s.writes, to):
			b.refuse(where, "it validates to %s, which is not in its Writes", to.label())
		case from == to:
			b.refuse(where, "it validates %s in place, which leaves it untrusted; write to another field", to.label())
		}
		s.cleared[edge{from, to}] = true
	}
	b.steps = append(b.steps, s)
	b.byName[s.name] = s
}

// checkNames checks that what s refers to exists.
func (b *builder) checkNames(s *step) {
	if len(s.next) == 0 {
		b.refuse(s.label(), "Next is empty; list the steps that may follow, or capability.End")
	}
	for i, name := range s.next {
		if name != End && b.byName[name] == nil {
			b.refuse(s.label(), "Next has %q, which is not a step", name)
		}
		if slices.Contains(s.next[:i], name) {
			b.refuse(s.label(), "Next has %q twice", name)
		}
	}
	for _, field := range s.reads {
		writes := func(writer *step) bool { return slices.Contains(writer.writes, field) }
		if !slices.Contains(b.inputs, field) && !slices.ContainsFunc(b.steps, writes) {
			b.refuse(s.label(), "it reads %s, which is not an input and which no step writes", field.label())
		}
	}
}

func (b *builder) checkRoutes() {
	start := b.start()
	fromStart := b.after(start, nil)
	for _, s := range b.steps {
		later := b.after(s, nil)
		if s != start && !fromStart[s.name] {
			b.refuse(s.label(), "no path leads to it from the first step, %q", start.name)
		}
		if !later[End] {
			b.refuse(s.label(), "no path leads from it to capability.End")
		}
		if later[s.name] && s.maxVisits == 0 {
			b.refuse(s.label(), "it is on a cycle, so it must set MaxVisits")
		}
	}
}

// after returns the names, End among them, that can follow s by a path that
// does not enter a step in avoid.
func (g *Graph) after(s *step, avoid Path) map[string]bool {
	seen := map[string]bool{}
	var walk func(*step)
	walk = func(s *step) {
		for _, name := range s.next {
			if !seen[name] && !slices.Contains(avoid, Node{KindStep, name}) {
				seen[name] = true
				if name != End {
					walk(g.byName[name])
				}
			}
		}
	}
	walk(s)
	return seen
}

func (g *Graph) start() *step {
	g.mustBeBuilt()
	return g.steps[0]
}

// mustBeBuilt keeps a zero Graph from answering that all is well.
func (g *Graph) mustBeBuilt() {
	if len(g.steps) == 0 {
		panic("capability: a Graph must come from New")
	}
}

func (s *step) node() Node    { return Node{KindStep, s.name} }
func (s *step) label() string { return fmt.Sprintf("step %q", s.name) }
