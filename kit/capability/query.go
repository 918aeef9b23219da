package capability

import (
	"fmt"
	"slices"
	"strings"
)

// Kind says what a [Node] is.
type Kind string

// The kinds of node.
const (
	KindField Kind = "field"
	KindStep  Kind = "step"
	KindTool  Kind = "tool"
)

// A Node is a field, step or tool on a [Path].
type Node struct {
	Kind Kind
	Name string
}

// A Path is a way through a graph.
type Path []Node

// String returns the path as "field advisory → step draft → tool open_pr".
func (p Path) String() string {
	parts := make([]string, len(p))
	for i, node := range p {
		parts[i] = fmt.Sprintf("%s %s", node.Kind, node.Name)
	}
	return strings.Join(parts, " → ")
}

func (p Path) then(nodes ...Node) Path { return slices.Concat(p, nodes) }

// MayCall reports whether the step may call the tool.
func (g *Graph) MayCall(step, tool string) (bool, error) {
	if g.byName[step] == nil {
		return false, fmt.Errorf("capability: the graph has no step %q", step)
	}
	callers, err := g.Callers(tool)
	return slices.Contains(callers, step), err
}

// Callers returns the names of the steps that may call the tool.
func (g *Graph) Callers(tool string) ([]string, error) {
	h, err := g.tool(tool)
	var names []string
	for _, s := range g.steps {
		if slices.Contains(s.calls, h) {
			names = append(names, s.name)
		}
	}
	return names, err
}

// SideEffects returns the names of the tools that are not ReadOnly.
func (g *Graph) SideEffects() []string {
	g.mustBeBuilt()
	var names []string
	for _, h := range g.tools {
		if !h.ReadOnly {
			names = append(names, h.Name)
		}
	}
	return names
}

const maxPaths = 10_000

// PathsTo returns each sequence of steps that leads from the first step to one
// that may call the tool, followed by the tool. No step is on a path twice, so a
// step that is on every path has always run before the tool does. More than
// 10,000 paths are an error.
func (g *Graph) PathsTo(tool string) ([]Path, error) {
	callers, err := g.Callers(tool)
	if err != nil {
		return nil, err
	}
	var paths []Path
	var walk func(Path, *step) bool
	walk = func(path Path, s *step) bool {
		path = path.then(s.node())
		if slices.Contains(callers, s.name) {
			paths = append(paths, path.then(Node{KindTool, tool}))
		}
		// Dead ends are cut, or they could take exponential time and never reach the limit.
		later := g.after(s, path)
		if slices.ContainsFunc(callers, func(name string) bool { return later[name] }) {
			for _, name := range s.next {
				if name != End && later[name] && !walk(path, g.byName[name]) {
					return false
				}
			}
		}
		return len(paths) <= maxPaths
	}
	if !walk(nil, g.start()) {
		return nil, fmt.Errorf("capability: more than %d paths lead to tool %q; ask for its Callers", maxPaths, tool)
	}
	return paths, nil
}

func (g *Graph) tool(name string) (*handle, error) {
	for _, h := range g.tools {
		if h.Name == name {
			return h, nil
		}
	}
	return nil, fmt.Errorf("capability: no step of the graph calls a tool %q", name)
}
