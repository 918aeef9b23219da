// Package capability runs an agent as a graph of steps, and shows which step
// can call which tool and where untrusted data can go.
//
//	graph, err := capability.New(capability.Spec{
//		Inputs: []capability.AnyField{advisory},
//		Steps:  []capability.Step{assess, draft},
//	})
//	...
//	for _, flow := range graph.Flows() {
//		t.Errorf("untrusted data reaches a side effect: %s", flow)
//	}
//	...
//	result, err := graph.Run(ctx, advisory.With(text))
//
// A [Step] declares the fields that it reads and writes, the tools that it calls
// and the steps that may follow it. [Graph.Run] lets it do that and no more, so
// what a test learns from the graph is true of every run.
//
// # Flows
//
// Unless declared otherwise, an input is untrusted, a tool's result is untrusted
// and a tool has side effects. Whatever a step reads or gets from a tool is taken
// to reach every tool that it calls and every field that it writes. The one
// exception is a [Validation], which cuts the flow from one source to one field.
// So a step cannot both validate data and act on it: act in a later step.
//
// The analysis ignores order. A field is untrusted if any of its writers can
// make it so, even one that runs last. A tool's untrusted result flows back to
// that tool, as the step could call it again; have such a tool return only what
// you trust, such as a number, and mark it Trusted. A reported flow may thus be
// one that your code never takes, but no flow through fields and tools is missed.
//
// # Values are copied
//
// A value is deeply copied into and out of a field or a tool, so no pointer,
// slice or map is shared between steps. [New] refuses a type that cannot be
// copied: one that holds an interface, a function or a channel, or a pointer,
// slice or map in an unexported field. [time.Time] is allowed, and keeps its
// Location. Keep clients, file systems and indexes inside a tool's function.
//
// # What is not covered
//
//   - Control flow. Untrusted data may decide which step runs next, and so whether
//     and how often a tool is called, though not with what.
//   - Anything that goes around the graph: closures, globals, context values,
//     package unsafe, and a step's own use of files or the network. Write steps as
//     functions that hold only handles, and make the model a tool.
//   - Whether a declaration is true: that a validator checks well, that a ReadOnly
//     tool is harmless, or that a Trusted one returns nothing that an outsider or
//     another step put there.
package capability
