// Package llm calls models, in one form for every provider, behind a seam that tests can fill.
//
//	model, err := provider.New("openai/gpt-4.1-mini", nil) // in a test: llm.NewScripted(llm.Say("Paris"))
//	...
//	ctx, cancel := llm.WithBudget(ctx, llm.Limits{CostUSD: 0.05, Time: time.Minute})
//	defer cancel()
//	reply, err := model.Generate(ctx, llm.Request{Messages: []llm.Message{llm.User("The capital of France?")}})
//
// An agent takes a [Client]. Package provider has the real and the recorded one, and [Scripted]
// gives the replies that a test wrote. [Tiers], [Cached], [Retrying] and [Metered] make a Client of
// other clients, and [GenerateAs] reads a reply into a Go type.
//
// A budget travels in the context, so all that a run calls spends from it. See [WithBudget].
package llm
