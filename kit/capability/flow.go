package capability

import "slices"

// Flows returns the ways in which untrusted data can reach a tool with side
// effects without passing a [Validation]. A safe graph has none. It is
// [Graph.FlowsTo] for each of [Graph.SideEffects].
func (g *Graph) Flows() []Path {
	g.mustBeBuilt()
	var flows []Path
	for _, tool := range g.tools {
		if !tool.ReadOnly {
			flows = append(flows, g.flowsTo(tool)...)
		}
	}
	return flows
}

// FlowsTo returns a shortest path to the tool from each untrusted input, and
// then each untrusted tool, whose data can reach it without passing a
// [Validation]. The tool may be ReadOnly.
func (g *Graph) FlowsTo(tool string) ([]Path, error) {
	h, err := g.tool(tool)
	if err != nil {
		return nil, err
	}
	return g.flowsTo(h), nil
}

func (g *Graph) flowsTo(tool *handle) []Path {
	var flows []Path
	for _, source := range g.untrusted {
		if path := g.shortestFlow(source, tool); path != nil {
			flows = append(flows, path)
		}
	}
	return flows
}

// An arrival is untrusted data coming into a step. A validator treats it
// according to the field or tool that it came by.
type arrival struct {
	by   *handle
	step *step
}

// shortestFlow searches breadth first, and returns nil if there is no flow.
func (g *Graph) shortestFlow(source, sink *handle) Path {
	var queue []arrival
	paths := map[arrival]Path{}
	arrive := func(path Path, by *handle, s *step) {
		if a := (arrival{by, s}); paths[a] == nil {
			paths[a] = path.then(by.Node, s.node())
			queue = append(queue, a)
		}
	}
	spread := func(path Path, by *handle) {
		for _, s := range g.steps {
			if slices.Contains(s.reads, by) || slices.Contains(s.calls, by) {
				arrive(path, by, s)
			}
		}
	}
	spread(nil, source)
	for len(queue) > 0 {
		a, path := queue[0], paths[queue[0]]
		queue = queue[1:]
		if slices.Contains(a.step.calls, sink) {
			return path.then(sink.Node)
		}
		for _, field := range a.step.writes {
			if !a.step.cleared[edge{a.by, field}] {
				spread(path, field)
			}
		}
		// Even a trusted tool can hand its argument back.
		for _, tool := range a.step.calls {
			arrive(path, tool, a.step)
		}
	}
	return nil
}
