package capability

import (
	"fmt"
	"slices"
	"testing"
)

// triage is a pipeline with a branch and a bounded cycle, whose last step acts.
func triage() Spec {
	advisory, repo := NewField[string]("advisory"), NewField[string]("repo")
	chunks, query, opinion := NewField[string]("chunks"), NewField[string]("query"), NewField[string]("opinion")
	verdict := NewField[string]("verdict")
	search, model := echo("search", ToolOptions{ReadOnly: true}), echo("model", ToolOptions{ReadOnly: true})
	openPR := echo("open_pr", ToolOptions{Trusted: true})
	return Spec{Inputs: fields{advisory}, TrustedInputs: fields{repo}, Steps: []Step{
		{Name: "match", Next: []string{"retrieve", "decide"}, Run: goTo("retrieve")},
		{Name: "retrieve", Reads: fields{query}, Calls: tools{search}, Writes: fields{chunks}, MaxVisits: 2, Next: []string{"assess"}, Run: goTo("assess")},
		{Name: "assess", Reads: fields{advisory, chunks}, Calls: tools{model}, Writes: fields{opinion}, MaxVisits: 2, Next: []string{"critique"}, Run: goTo("critique")},
		{Name: "critique", Reads: fields{opinion}, Calls: tools{model}, Writes: fields{query}, MaxVisits: 2, Next: []string{"retrieve", "decide"}, Run: goTo("retrieve")},
		{Name: "decide", Reads: fields{opinion}, Writes: fields{verdict}, Validates: []Validation{{opinion, verdict}}, Next: []string{End, "draft"}, Run: goTo("draft")},
		{Name: "draft", Reads: fields{verdict, repo}, Calls: tools{openPR}, Next: []string{End}, Run: goTo(End)},
	}}
}

func TestWhoMayCallWhat(t *testing.T) {
	g := build(t, triage())
	for step, want := range map[string]bool{"draft": true, "assess": false} {
		if got, err := g.MayCall(step, "open_pr"); got != want || err != nil {
			t.Errorf("MayCall(%s) = %v, %v", step, got, err)
		}
	}
	if got, err := g.Callers("model"); !slices.Equal(got, []string{"assess", "critique"}) || err != nil {
		t.Errorf("Callers = %v, %v", got, err)
	}
	if got := g.SideEffects(); !slices.Equal(got, []string{"open_pr"}) {
		t.Errorf("SideEffects = %v", got)
	}
	paths, _ := g.PathsTo("open_pr")
	wantPaths(t, paths,
		"step match → step retrieve → step assess → step critique → step decide → step draft → tool open_pr",
		"step match → step decide → step draft → tool open_pr")
}

func TestATypoIsNotAnAnswer(t *testing.T) {
	g := build(t, triage())
	_, err := g.MayCall("drfat", "open_pr")
	wantError(t, err, `no step "drfat"`)
	_, err = g.MayCall("draft", "openpr")
	wantError(t, err, `tool "openpr"`)
	_, err = g.Callers("openpr")
	wantError(t, err, `tool "openpr"`)
	_, err = g.PathsTo("openpr")
	wantError(t, err, `tool "openpr"`)
	_, err = g.FlowsTo("openpr")
	wantError(t, err, `tool "openpr"`)
}

func TestFlowsAroundACycle(t *testing.T) {
	spec := triage()
	g := build(t, spec)
	wantPaths(t, g.Flows())
	flows, _ := g.FlowsTo("search")
	wantPaths(t, flows,
		"field advisory → step assess → field opinion → step critique → field query → step retrieve → tool search",
		"tool search → step retrieve → tool search",
		"tool model → step critique → field query → step retrieve → tool search")

	spec.Steps[4].Validates = nil
	const rest = "step assess → field opinion → step decide → field verdict → step draft → tool open_pr"
	wantPaths(t, build(t, spec).Flows(),
		"field advisory → "+rest, "tool search → step retrieve → field chunks → "+rest, "tool model → "+rest)
}

func TestAValidatorClearsOnlyWhatItDeclares(t *testing.T) {
	a, b := NewField[string]("a"), NewField[string]("b")
	clean, other := NewField[string]("clean"), NewField[string]("other")
	send, lookup := echo("send", ToolOptions{Trusted: true}), echo("lookup", ToolOptions{Trusted: true, ReadOnly: true})
	const rest = " → field clean → step s2 → tool send"
	for want, change := range map[string]func(s []Step){
		"":                         func([]Step) {},
		"field b → step s0" + rest: func(s []Step) { s[0].Reads = fields{a, b} },
		"field b → step s1" + rest: func(s []Step) { s[1].Reads, s[1].Writes = fields{b}, fields{clean} },
		"field a → step s0 → tool lookup → step s0" + rest:      func(s []Step) { s[0].Calls = tools{lookup} },
		"field a → step s0 → field other → step s2 → tool send": func(s []Step) { s[2].Reads = fields{clean, other} },
		"field a → step s0 → tool send":                         func(s []Step) { s[0].Calls = tools{send} },
	} {
		steps := chain(
			Step{Reads: fields{a}, Writes: fields{clean, other}, Validates: []Validation{{a, clean}}},
			Step{},
			Step{Reads: fields{clean}, Calls: tools{send}},
		)
		change(steps)
		wantPaths(t, build(t, Spec{Inputs: fields{a, b}, Steps: steps}).Flows(), want)
	}
}

func TestAToolThatDeclaresNothingIsTrustedLeast(t *testing.T) {
	g := build(t, Spec{Steps: chain(Step{Calls: tools{echo("shell", ToolOptions{})}})})
	wantPaths(t, g.Flows(), "tool shell → step s0 → tool shell")
}

// layers has a first step, then layers of ten steps that each lead to all of the next, and a last step.
func layers(count int) []Step {
	names := func(layer int) (names []string) {
		if layer == count {
			return []string{"last"}
		}
		for i := range 10 {
			names = append(names, fmt.Sprint(layer, "-", i))
		}
		return names
	}
	steps := []Step{{Name: "first", Next: names(0), Run: goTo(End)}, {Name: "last", Next: []string{End}, Run: goTo(End)}}
	for layer := range count {
		for _, name := range names(layer) {
			steps = append(steps, Step{Name: name, Next: names(layer + 1), Run: goTo(End)})
		}
	}
	return steps
}

func TestTheLimitOnPaths(t *testing.T) {
	steps, tool := layers(4), echo("tool", ToolOptions{})
	steps[1].Calls = tools{tool}
	if paths, err := build(t, Spec{Steps: steps}).PathsTo("tool"); len(paths) != 10_000 || err != nil {
		t.Errorf("got %d paths, %v", len(paths), err)
	}
	steps[0].Calls = tools{tool}
	_, err := build(t, Spec{Steps: steps}).PathsTo("tool")
	wantError(t, err, "more than 10000 paths")
}

func TestPathsThatCannotReachTheToolAreNotWalked(t *testing.T) {
	steps := layers(15)
	steps[0].Calls = tools{echo("tool", ToolOptions{})}
	paths, _ := build(t, Spec{Steps: steps}).PathsTo("tool")
	wantPaths(t, paths, "step first → tool tool")
}
