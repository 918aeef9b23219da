package capability

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// taint is the set of untrusted sources that a value came from.
type taint map[Node]bool

// A world is a random graph whose steps pass on all the data that they may.
type world struct {
	spec      Spec
	inputs    []Input
	tools     []Tool[taint, taint]
	untrusted []Node
	schedule  []string       // the steps that a run visits
	observed  map[Node]taint // what reached each tool
}

func subset[T any](t *rapid.T, all []T) (some []T) {
	for _, item := range all {
		if rapid.IntRange(0, 2).Draw(t, "in") == 2 {
			some = append(some, item)
		}
	}
	return some
}

func newWorld(t *rapid.T) *world {
	w := &world{observed: map[Node]taint{}}
	var all fields
	for i := range 5 {
		field, value := NewField[taint](fmt.Sprint("f", i)), taint{}
		if i < 2 {
			value[field.handle.Node] = true
			w.spec.Inputs, w.untrusted = append(w.spec.Inputs, field), append(w.untrusted, field.handle.Node)
		} else {
			w.spec.TrustedInputs = append(w.spec.TrustedInputs, field)
		}
		all, w.inputs = append(all, field), append(w.inputs, field.With(value))
	}
	var callable tools
	for i := range 3 {
		node, options := Node{KindTool, fmt.Sprint("t", i)}, rapid.Make[ToolOptions]().Draw(t, "options")
		w.observed[node] = taint{}
		tool := NewTool(node.Name, options, func(_ context.Context, in taint) (taint, error) {
			maps.Copy(w.observed[node], in)
			if !options.Trusted {
				in[node] = true
			}
			return in, nil
		})
		if callable, w.tools = append(callable, tool), append(w.tools, tool); !options.Trusted {
			w.untrusted = append(w.untrusted, node)
		}
	}
	// The first step only follows the schedule, so that steps can run in any order.
	hub := Step{Name: "hub", Next: []string{End}, MaxVisits: 100, Run: func(_ context.Context, s *Scope) (string, error) {
		return append(slices.Clone(w.schedule), End)[s.Visit()-1], nil
	}}
	var steps []Step
	for i := range rapid.IntRange(1, 6).Draw(t, "steps") {
		s := Step{Name: fmt.Sprint("s", i), Reads: subset(t, all), Writes: subset(t, all), Calls: subset(t, callable), Next: []string{"hub"}, MaxVisits: 100}
		for _, from := range sourcesOf(s) {
			for _, to := range s.Writes {
				if from != Source(to) && rapid.Bool().Draw(t, "validates") {
					s.Validates = append(s.Validates, Validation{from, to})
				}
			}
		}
		s.Run = leak(s)
		steps, hub.Next = append(steps, s), append(hub.Next, s.Name)
	}
	w.spec.Steps = append([]Step{hub}, steps...)
	return w
}

func sourcesOf(s Step) (sources []Source) {
	for _, field := range s.Reads {
		sources = append(sources, field)
	}
	for _, tool := range s.Calls {
		sources = append(sources, tool)
	}
	return sources
}

// leak sends everything that the step can learn everywhere that it can, but for what it validates.
func leak(step Step) body {
	return func(ctx context.Context, s *Scope) (string, error) {
		known, by := taint{}, map[Node]taint{}
		for _, field := range step.Reads {
			by[field.source().Node] = field.(Field[taint]).Get(s)
			maps.Copy(known, by[field.source().Node])
		}
		for _, tool := range slices.Concat(step.Calls, step.Calls) {
			by[tool.source().Node], _ = tool.(Tool[taint, taint]).Call(ctx, s, known)
			maps.Copy(known, by[tool.source().Node])
		}
		for _, field := range step.Writes {
			value := taint{}
			for from, data := range by {
				if !validates(step, from, field) {
					maps.Copy(value, data)
				}
			}
			field.(Field[taint]).Set(s, value)
		}
		return "hub", nil
	}
}

func validates(s Step, from Node, to AnyField) bool {
	return slices.ContainsFunc(s.Validates, func(v Validation) bool { return v.From.source().Node == from && v.To == to })
}

func (w *world) run(t *rapid.T, g *Graph, schedule []string) {
	w.schedule = schedule
	for _, seen := range w.observed {
		clear(seen)
	}
	if _, err := g.Run(context.Background(), w.inputs...); err != nil {
		t.Fatal(err)
	}
}

// fewestSteps is the oracle. It applies every step to every place that holds the
// source's data, again and again, and returns how few steps bring it to each tool.
func (w *world) fewestSteps(source Node) map[Node]int {
	type place struct {
		Node
		step string // the only step that can take the data from here, if any
	}
	holds, reached := map[place]bool{{source, ""}: true}, map[Node]int{}
	for round := 1; round < 30; round++ {
		before := maps.Clone(holds)
		for _, s := range w.spec.Steps {
			for _, from := range sourcesOf(s) {
				node := from.source().Node
				if !before[place{node, ""}] && !before[place{node, s.Name}] {
					continue
				}
				for _, field := range s.Writes {
					if !validates(s, node, field) {
						holds[place{field.source().Node, ""}] = true
					}
				}
				for _, tool := range s.Calls {
					holds[place{tool.source().Node, s.Name}] = true
					if reached[tool.source().Node] == 0 {
						reached[tool.source().Node] = round
					}
				}
			}
		}
	}
	return reached
}

func TestFlowsAgreeWithTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		g := build(t, w.spec)
		want, got := map[[2]Node]int{}, map[[2]Node]int{}
		for _, source := range w.untrusted {
			for tool, steps := range w.fewestSteps(source) {
				if slices.ContainsFunc(w.tools, func(x Tool[taint, taint]) bool { return x.handle.Node == tool && !x.handle.ReadOnly }) {
					want[[2]Node{source, tool}] = steps
				}
			}
		}
		flows := g.Flows()
		for _, path := range flows {
			got[[2]Node{path[0], path[len(path)-1]}] = len(path) / 2
		}
		if !maps.Equal(got, want) || len(flows) != len(want) {
			t.Fatalf("got %v, want %v", flows, want)
		}
		if again := build(t, w.spec).Flows(); !reflect.DeepEqual(again, flows) {
			t.Fatalf("got %v, and then %v", flows, again)
		}
	})
}

func TestFlowsAreExactlyWhatRunsCanShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		g := build(t, w.spec)
		var reported []Path
		for _, tool := range w.tools {
			flows, _ := g.FlowsTo(tool.handle.Name) // a tool that no step calls has none
			reported = append(reported, flows...)
		}

		w.run(t, g, rapid.SliceOfN(rapid.SampledFrom(w.spec.Steps[0].Next[1:]), 10, 30).Draw(t, "schedule"))
		for tool, sources := range w.observed {
			for source := range sources {
				if !slices.ContainsFunc(reported, func(p Path) bool { return p[0] == source && p[len(p)-1] == tool }) {
					t.Fatalf("%v reached %v, but the flows are %v", source, tool, reported)
				}
			}
		}

		for _, path := range reported {
			var schedule []string
			for i := 1; i < len(path); i += 2 {
				if i == 1 || path[i-1].Kind == KindField {
					schedule = append(schedule, path[i].Name)
				}
			}
			if w.run(t, g, schedule); !w.observed[path[len(path)-1]][path[0]] {
				t.Fatalf("a run along %v carried nothing", path)
			}
		}
	})
}

func TestPathsAgreeWithTryingEverySequence(t *testing.T) {
	tool, names := echo("tool", ToolOptions{}), []string{"s0", "s1", "s2", "s3", "s4"}
	rapid.Check(t, func(t *rapid.T) {
		steps := chain(make([]Step, len(names))...)
		for i := range steps {
			s := &steps[i]
			s.Next, s.MaxVisits = slices.Compact(slices.Sorted(slices.Values(append(s.Next, subset(t, names)...)))), 1
			s.Calls = subset(t, tools{tool})
		}
		steps[rapid.IntRange(0, 4).Draw(t, "caller")].Calls = tools{tool}
		var want []Path
		var try func(Path, Step)
		try = func(path Path, last Step) {
			if path = append(slices.Clone(path), Node{KindStep, last.Name}); last.Calls != nil {
				want = append(want, append(slices.Clone(path), tool.handle.Node))
			}
			for _, s := range steps {
				if slices.Contains(last.Next, s.Name) && !slices.Contains(path, Node{KindStep, s.Name}) {
					try(path, s)
				}
			}
		}
		try(nil, steps[0])
		if got, err := build(t, Spec{Steps: steps}).PathsTo("tool"); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}
