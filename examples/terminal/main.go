// Terminal is a chat agent over a list of notes, built on kit/loop. It asks before it changes
// anything, and you can approve, deny, approve all or revise.
//
//	go run ./examples/terminal -model anthropic/claude-haiku-4-5
//
// To try it with no key, let a script stand in for the model:
//
//	go run ./cmd/offbook exec --script examples/terminal/steps.yaml -- go run ./examples/terminal
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
	"os"

	"github.com/offbook-dev/offbook/kit/llm/provider"
)

func main() {
	log.SetFlags(0)
	name := flag.String("model", cmp.Or(os.Getenv("NOTES_MODEL"), "openai/gpt-4.1-mini"), "the model, as `PROVIDER/NAME`; also $NOTES_MODEL")
	readOnly := flag.Bool("read-only", false, "block every tool that writes")
	flag.Parse()

	model, err := provider.New(*name, nil)
	if err != nil {
		log.Fatal(err)
	}
	agent := newAgent(model)
	agent.ReadOnly = *readOnly
	if err := chat(context.Background(), agent, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
