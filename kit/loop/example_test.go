package loop_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

type refundArgs struct {
	Order int `json:"order"`
	Cents int `json:"cents" jsonschema:"the amount to pay back"`
}

var refundTool = loop.Func(loop.Tool{Name: "refund", Description: "Pay back part of an order.", Risk: loop.High},
	func(_ context.Context, args refundArgs) (string, error) {
		fmt.Println("paid", args.Cents)
		return "refunded", nil
	})

// A script stands in for the model. The operator denies its first plan and approves its second.
func Example() {
	agent := loop.Agent{
		Model: llm.NewScripted(
			llm.Call("refund", refundArgs{Order: 7, Cents: 9000}),
			llm.Call("refund", refundArgs{Order: 7, Cents: 900}),
			llm.Say("I have refunded $9."),
		),
		Tools:     []loop.Tool{refundTool},
		ConfirmAt: loop.Medium,
		Confirm: func(_ context.Context, call loop.Call) (loop.Decision, error) {
			fmt.Printf("allow %s %s?\n", call.Name, call.Args)
			var args refundArgs
			if err := json.Unmarshal(call.Args, &args); err != nil || args.Cents > 900 {
				return loop.Deny("the order cost $9"), err
			}
			return loop.Approve(), nil
		},
	}
	result, err := agent.Run(context.Background(), []llm.Message{llm.User("Refund order 7.")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.End, result.Text)
	// Output:
	// allow refund {"cents":9000,"order":7}?
	// allow refund {"cents":900,"order":7}?
	// paid 900
	// done I have refunded $9.
}

func ExampleGuard() {
	limit := func(_ context.Context, call loop.Call, _ []llm.Message) error {
		if call.Name != "refund" {
			return nil
		}
		var args refundArgs
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return err
		}
		if args.Cents > 5000 {
			return errors.New("a refund is at most $50")
		}
		return nil
	}
	model := llm.NewScripted(llm.Call("refund", refundArgs{Order: 7, Cents: 9000}), llm.Say("That is too much."))
	agent := loop.Agent{Model: model, Tools: []loop.Tool{refundTool}, Guards: []loop.Guard{limit}}
	result, err := agent.Run(context.Background(), []llm.Message{llm.User("Refund $90.")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Messages[2].Parts[0].Result.Text)
	// Output: refused: a refund is at most $50
}

// A web agent pauses in one request and resumes in another, once.
func ExampleAgent_Resume() {
	ctx := context.Background()
	agent := loop.Agent{
		Model:   llm.NewScripted(llm.Call("refund", refundArgs{Order: 7, Cents: 900}), llm.Say("Refunded.")),
		Tools:   []loop.Tool{refundTool},
		Confirm: func(context.Context, loop.Call) (loop.Decision, error) { return loop.Pause(), nil },
	}
	var store sync.Map // on the server, by the signed-in user

	result, err := agent.Run(ctx, []llm.Message{llm.User("Refund order 7.")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %s\n", result.End, result.Paused.Call().Args)
	store.Store("sarah", result.Paused)

	for range 2 { // a double click on "Approve"
		paused, found := store.LoadAndDelete("sarah")
		if !found {
			fmt.Println("nothing to confirm")
			continue
		}
		if result, err = agent.Resume(ctx, paused.(*loop.Paused), loop.Approve()); err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Text)
	}
	// Output:
	// paused at {"cents":900,"order":7}
	// paid 900
	// Refunded.
	// nothing to confirm
}
