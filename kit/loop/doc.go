// Package loop runs a model with tools, and passes every call through one chain of gates.
//
//	agent := loop.Agent{
//		Model: client,
//		Tools: []loop.Tool{
//			loop.Func(loop.Tool{Name: "find_order", Risk: loop.Low, ReadOnly: true}, findOrder),
//			loop.Func(loop.Tool{Name: "refund", Risk: loop.High}, refund),
//		},
//		ConfirmAt: loop.Medium,
//		Confirm:   askOperator,
//	}
//	result, err := agent.Run(ctx, append(history, llm.User("Refund order 7.")))
//	history = result.Messages
//
// One Run is one turn of a conversation. Whatever is left unset is the strict choice: a tool is of
// high risk and writes, every tool needs confirmation, and with nobody to ask the answer is no.
//
// # Gates
//
// The calls of a reply are taken one at a time, in order. A call runs only if:
//
//  1. The turn has time left, and has made fewer than MaxCalls calls.
//  2. The tool is one of the agent's.
//  3. Its arguments fit the tool's schema, and can be read in only one way.
//  4. The tool is ReadOnly, or the agent is not.
//  5. Each [Guard] allows it.
//  6. Its risk is below ConfirmAt, or it is approved (see [Decision]) and the guards still allow it.
//
// Every call gets exactly one result, whether it ran, failed, panicked, was blocked or was
// cancelled, so Result.Messages is always a history that a provider accepts.
//
// # Reflection
//
// The result of a tool that ran and failed ends with a diagnosis, between <loop-diagnosis> and
// </loop-diagnosis>. Anything else in a result that looks like those tags is escaped. All tools
// share the turn's MaxReflections.
//
// # Pausing
//
// A confirmer that cannot wait, as in a web server, answers [Pause]. Read [Paused] before you store one.
//
// # Replay and tracing
//
// The loop puts no clock and nothing random into a request, so a recorded turn replays exactly.
// It emits the OpenTelemetry GenAI spans invoke_agent, chat and, only for a tool that ran,
// execute_tool. They hold no messages, arguments, results or error texts.
package loop
