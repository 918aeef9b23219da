// Quickstart is a small agent for a shop. It reads a question on stdin, lets a
// model use two tools, and prints the answer. It knows nothing of Offbook.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
)

const prompt = "You help the customers of a shop. Be brief."

const maxModelCalls = 3

func main() {
	question, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	reply, err := answer(string(question))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply)
}

func answer(question string) (string, error) {
	model := cmp.Or(os.Getenv("MODEL"), "gpt-4.1-mini")
	history := []message{{Role: "system", Content: prompt}, {Role: "user", Content: question}}
	for range maxModelCalls {
		reply, err := chat(model, history)
		if err != nil || len(reply.ToolCalls) == 0 {
			return reply.Content, err
		}
		history = append(history, reply)
		for _, call := range reply.ToolCalls {
			result := runTool(call.Function.Name, call.Function.Arguments)
			history = append(history, message{Role: "tool", ToolCallID: call.ID, Content: result})
		}
	}
	return "", errors.New("the model did not come to an answer")
}
