package capability

import (
	"errors"
	"strings"
	"testing"
)

func TestABadDeclarationIsRefused(t *testing.T) {
	in, out, tool := NewField[string]("in"), NewField[string]("out"), echo("tool", ToolOptions{})
	validates := func(from Source, to AnyField) func(*Spec) {
		return func(s *Spec) { s.Steps[0].Validates = []Validation{{from, to}} }
	}
	for _, row := range []struct {
		want   string
		damage func(*Spec)
	}{
		{"no Steps", func(s *Spec) { s.Steps = nil }},
		{`step "": it needs a name`, func(s *Spec) { s.Steps[0].Name = "" }},
		{`step "(end)": it needs a name`, func(s *Spec) { s.Steps[0].Name = End }},
		{`step "s1": it needs a name`, func(s *Spec) { s.Steps[0].Name = "s1" }},
		{"Run is nil", func(s *Spec) { s.Steps[1].Run = nil }},
		{"MaxVisits is negative", func(s *Spec) { s.Steps[1].MaxVisits = -1 }},
		{"Next is empty", func(s *Spec) { s.Steps[1].Next = nil }},
		{`Next has "typo", which is not a step`, func(s *Spec) { s.Steps[0].Next = []string{"typo"} }},
		{`Next has "s1" twice`, func(s *Spec) { s.Steps[0].Next = []string{"s1", "s1"} }},
		{`step "s1": no path leads to it`, func(s *Spec) { s.Steps[0].Next = []string{End} }},
		{`step "s1": no path leads from it`, func(s *Spec) {
			s.Steps[0].Next, s.Steps[1].Next, s.Steps[1].MaxVisits = []string{"s1", End}, []string{"s1"}, 2
		}},
		{`step "s0": it is on a cycle`, func(s *Spec) { s.Steps[1].Next, s.Steps[1].MaxVisits = []string{"s0", End}, 2 }},
		{`reads field "out", which is not an input`, func(s *Spec) { s.Steps[0].Writes = nil }},
		{`the inputs: field "in" is listed twice`, func(s *Spec) { s.TrustedInputs = fields{in} }},
		{"Reads: there is a field or tool that is not from", func(s *Spec) { s.Steps[1].Reads = fields{nil} }},
		{"Writes: there is a field or tool that is not from", func(s *Spec) { s.Steps[1].Writes = fields{Field[int]{}} }},
		{"Calls: there is a field or tool that is not from", func(s *Spec) { s.Steps[1].Calls = tools{Tool[int, int]{}} }},
		{"a field has no name", func(s *Spec) { s.Steps[1].Writes = fields{NewField[int]("")} }},
		{`two different fields are named "in"`, func(s *Spec) { s.Steps[1].Writes = fields{NewField[string]("in")} }},
		{`two different tools are named "tool"`, func(s *Spec) { s.Steps[1].Calls = tools{echo("tool", ToolOptions{})} }},
		{`tool "t": its function is nil`, func(s *Spec) { s.Steps[1].Calls = tools{NewTool[int, int]("t", ToolOptions{}, nil)} }},
		{`field "f": type error cannot be copied`, func(s *Spec) { s.Steps[1].Writes = fields{NewField[error]("f")} }},
		{`tool "t": type func() cannot be copied`, func(s *Spec) { s.Steps[1].Calls = tools{unused[func(), int]()} }},
		{`tool "t": type *capability.Scope cannot be copied`, func(s *Spec) { s.Steps[1].Calls = tools{unused[int, *Scope]()} }},
		{`validates from field "out", which is not in its Reads`, validates(out, out)},
		{`validates from a field or tool that is not`, validates(nil, out)},
		{`validates to field "in", which is not in its Writes`, validates(tool, in)},
		{`validates field "in" in place`, func(s *Spec) { validates(in, in)(s); s.Steps[0].Writes = fields{in, out} }},
	} {
		spec := Spec{Inputs: fields{in}, Steps: chain(
			Step{Reads: fields{in}, Writes: fields{out}, Calls: tools{tool}},
			Step{Reads: fields{out}},
		)}
		build(t, spec)
		row.damage(&spec)
		g, err := New(spec)
		wantError(t, err, row.want)
		if g != nil || err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: want no graph and one fault, got %v", row.want, err)
		}
	}
}

func TestAllFaultsAreListed(t *testing.T) {
	_, err := New(Spec{Steps: []Step{{Name: "a"}}})
	wantError(t, err, "Run is nil")
	wantError(t, err, "Next is empty")
}

func TestAFieldAToolAndAStepMayShareAName(t *testing.T) {
	field := NewField[string]("s0")
	g := build(t, Spec{Inputs: fields{field}, Steps: chain(
		Step{Reads: fields{field}, Calls: tools{echo("s0", ToolOptions{Trusted: true})}},
	)})
	wantPaths(t, g.Flows(), "field s0 → step s0 → tool s0")
}

func TestChangingTheSpecDoesNotChangeTheGraph(t *testing.T) {
	spec := Spec{Steps: chain(Step{Next: []string{"s1"}, Run: goTo(End)}, Step{})}
	g := build(t, spec)
	spec.Steps[0].Next[0], spec.Steps[0].Run = End, goTo("s1")
	if _, err := g.Run(t.Context()); !errors.Is(err, ErrUndeclared) {
		t.Errorf("got %v", err)
	}
}

func TestAZeroGraphGivesNoAnswer(t *testing.T) {
	var g Graph
	for name, ask := range map[string]func(){
		"Flows":       func() { g.Flows() },
		"SideEffects": func() { g.SideEffects() },
		"Run":         func() { _, _ = g.Run(t.Context()) },
	} {
		func() {
			defer func() {
				if got := recover(); got != "capability: a Graph must come from New" {
					t.Errorf("%s: recovered %v", name, got)
				}
			}()
			ask()
		}()
	}
}
