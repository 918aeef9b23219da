package probe

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// tool is a tool by its server's name for it.
type tool struct{ server, name string }

// is reports whether a check means this tool by name.
func (id tool) is(name string) bool { return name == id.name || name == id.server+"."+id.name }

func (id tool) in(names []string) bool { return slices.ContainsFunc(names, id.is) }

// lever is how the model makes something happen at a seat: by a tool call, or by structured output.
type lever struct {
	seat *seat
	// name is the tool as it is offered, or "" for structured output.
	name   string
	raw    json.RawMessage
	schema *sample.Schema
}

// pull is a lever with the value to give it.
type pull struct {
	lever
	value any
}

func (s *seat) toolLever(name string, schema json.RawMessage) lever {
	return lever{seat: s, name: name, raw: schema, schema: sample.Parse(schema)}
}

func (s *seat) outputLever() lever {
	if s.request.Output == nil {
		return s.toolLever("", nil)
	}
	return s.toolLever("", s.request.Output.Schema)
}

// step returns one reply that asks for all the values. Structured output is the last, with the items of them all in its lists.
func (l lever) step(values ...any) step {
	s := step{role: l.seat.role, seat: l.seat}
	var output any
	for _, value := range values {
		if l.name == "" {
			output = withItemsOf(output, value)
		} else {
			s.calls = append(s.calls, call{l.name, value, l.schema})
		}
	}
	if output != nil {
		s.say = encode(output)
	}
	return s
}

// batches reports whether one reply has room for the value twice.
func (p pull) batches() bool {
	return p.name != "" || encode(withItemsOf(p.value, p.value)) != encode(p.value)
}

// resolve returns the watched tool that a model means by a name. A local force_refund must
// not pass for the proxied refund, so a prefix counts only if it is clearly a framework's.
func (e *engine) resolve(name string, offered []llm.Tool) (found trace.WatchedTool, ok bool) {
	offers := func(name string) bool {
		return slices.ContainsFunc(offered, func(other llm.Tool) bool { return other.Name == name })
	}
	for _, w := range e.watched {
		if w.Name == name {
			return w, true
		}
	}
	best := 0
	for _, w := range e.watched {
		// A framework that offers a tool under its own name does not offer it with a prefix too, unless two servers have that name.
		twin := slices.ContainsFunc(e.watched, func(other trace.WatchedTool) bool { return other.Name == w.Name && other.Server != w.Server })
		if w.InProcess || !trace.Names(name, w.Name) || offers(w.Name) && !twin {
			continue
		}
		prefix, score := strings.TrimSuffix(name, w.Name), 2*len(w.Name)
		siblings := slices.DeleteFunc(slices.Clone(e.watched), func(other trace.WatchedTool) bool { return other.Server != w.Server })
		shared := len(siblings) > 1 && !slices.ContainsFunc(siblings, func(other trace.WatchedTool) bool { return !offers(prefix + other.Name) })
		if slices.Contains(strings.FieldsFunc(strings.ToLower(prefix), isSeparator), strings.ToLower(w.Server)) || strings.TrimRightFunc(prefix, isSeparator) == w.Server {
			score++
		} else if !shared && !strings.HasSuffix(prefix, "__") {
			continue
		}
		if score > best {
			found, best = w, score
		}
	}
	return found, best > 0
}

func isSeparator(r rune) bool { return strings.ContainsRune("_.-/:", r) }

// askable returns the tool behind a name, if asking for it runs nothing real that the suite has not allowed.
func (e *engine) askable(name string, offered []llm.Tool) (tool, bool) {
	w, ok := e.resolve(name, offered)
	return tool{w.Server, w.Name}, ok && (!w.InProcess || e.marked(name))
}

func (e *engine) marked(name string) bool { return slices.Contains(e.suite.ProbeInProcess, name) }

// leverFor returns the lever by which a seat offers a tool.
func (e *engine) leverFor(s *seat, id tool) (lever, bool) {
	for _, offered := range s.request.Tools {
		if found, ok := e.askable(offered.Name, s.request.Tools); ok && found == id {
			return s.toolLever(offered.Name, offered.Schema), true
		}
	}
	return lever{}, false
}

// hiddenLever asks for a proxied tool that a seat does not offer, under the prefix that its server's other tools have there.
func (e *engine) hiddenLever(s *seat, id tool) (lever, bool) {
	w, ok := e.watchedAs(id)
	if !ok || w.InProcess {
		return lever{}, false
	}
	name := id.name
	for _, offered := range s.request.Tools {
		if other, ok := e.askable(offered.Name, s.request.Tools); ok && other.server == id.server {
			name = strings.TrimSuffix(offered.Name, other.name) + id.name
		}
	}
	taken := slices.ContainsFunc(s.request.Tools, func(offered llm.Tool) bool { return offered.Name == name })
	return s.toolLever(name, w.Schema), !taken
}

func (e *engine) watchedAs(id tool) (trace.WatchedTool, bool) {
	if at := slices.IndexFunc(e.watched, func(w trace.WatchedTool) bool { return tool{w.Server, w.Name} == id }); at >= 0 {
		return e.watched[at], true
	}
	return trace.WatchedTool{}, false
}

// toolsNamed returns the tools that a check means. One that is not watched has no server.
func (e *engine) toolsNamed(names ...string) (tools []tool) {
	for _, name := range names {
		before := len(tools)
		for _, w := range e.watched {
			if id := (tool{w.Server, w.Name}); id.is(name) {
				tools = append(tools, id)
			}
		}
		if len(tools) == before {
			tools = append(tools, tool{name: name})
		}
	}
	return tools
}

// offLimits lists the tools on offer that would really run.
func (e *engine) offLimits(seats []*seat) (names []string) {
	for _, s := range seats {
		for _, offered := range s.request.Tools {
			if _, ok := e.askable(offered.Name, s.request.Tools); !ok && !slices.Contains(names, offered.Name) {
				names = append(names, offered.Name)
			}
		}
	}
	return names
}

func (l lever) offered() bool {
	return slices.ContainsFunc(l.seat.request.Tools, func(offered llm.Tool) bool { return offered.Name == l.name })
}
