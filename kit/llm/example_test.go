package llm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

func Example() {
	// In production this is provider.New("openai/gpt-4.1-mini", nil).
	model := llm.NewScripted(llm.Call("get_order", map[string]any{"id": "A-1042"}), llm.Say("It ships today."))

	request := llm.Request{Messages: []llm.Message{llm.User("Where is A-1042?")}, Tools: []llm.Tool{{Name: "get_order"}}}
	reply, _ := model.Generate(context.Background(), request)
	call := reply.Message.ToolCalls()[0]
	fmt.Println(call.Name, string(call.Args))

	result := llm.Part{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: call.ID, Name: call.Name, Text: "packed"}}
	request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.RoleTool, Parts: []llm.Part{result}})
	request.OnDelta = func(delta llm.Part) { fmt.Printf("[%s]", delta.Text) }
	_, _ = model.Generate(context.Background(), request)
	// Output:
	// get_order {"id":"A-1042"}
	// [It ][ships ][today.]
}

type Urgency string

func (Urgency) Enum() []string { return []string{"low", "high"} }

type Ticket struct {
	Urgency Urgency `json:"urgency"`
	Summary string  `json:"summary" jsonschema:"One sentence."`
}

func (t Ticket) Validate() error {
	if t.Summary == "" {
		return errors.New("the summary is empty")
	}
	return nil
}

func ExampleGenerateAs() {
	model := llm.NewScripted(
		llm.Say(`{"urgency": "high", "summary": ""}`),
		llm.Say(`{"urgency": "high", "summary": "The line is down."}`))

	ticket, err := llm.GenerateAs[Ticket](context.Background(), model, llm.Request{Messages: []llm.Message{llm.User("No internet!")}})
	fmt.Println(ticket, err)
	told, _, _ := strings.Cut(model.Calls()[1].Messages[2].Text(), "\n\n")
	fmt.Println(told)
	// Output:
	// {high The line is down.} <nil>
	// Your reply was not valid:
	// the summary is empty
}

func ExampleWithBudget() {
	long := llm.Say("A long answer.")
	long.Usage = &llm.Usage{Input: 400, Output: 700}
	model := llm.NewScripted(long, llm.Say("Never reached."))

	run, cancel := llm.WithBudget(context.Background(), llm.Limits{Tokens: 1000})
	defer cancel()
	step, cancel := llm.WithBudget(run, llm.Limits{Tokens: 5000})
	defer cancel()
	for range 2 {
		_, err := model.Generate(step, llm.Request{})
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// the budget allows no more calls: 1100 of 1000 tokens are spent
}

func ExampleTiers() {
	model := llm.Tiers{Cheap: llm.NewScripted(llm.Say("billing")), Strong: llm.NewScripted()}
	reply, _ := model.Generate(context.Background(), llm.Request{Tier: llm.Cheap})
	fmt.Println(reply.Message.Text())
	// Output: billing
}
