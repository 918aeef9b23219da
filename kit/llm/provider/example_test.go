package provider_test

import (
	"context"
	"fmt"
	"log"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

func Example() {
	// This cassette was recorded from a small local model. To call one, use provider.New(name, nil).
	const name = "openai/HuggingFaceTB/SmolLM2-360M-Instruct"
	model, err := provider.Recorded(name, "testdata/capital.json", nil)
	if err != nil {
		log.Fatal(err)
	}
	reply, err := model.Generate(context.Background(), llm.Request{Messages: []llm.Message{llm.User("What is the capital of France?")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Message.Text())
	// Output: The capital of France is Paris.
}
