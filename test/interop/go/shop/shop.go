// Package shop is what every Go program serves: its instructions, its tools and its command line.
package shop

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

// Instructions is the system prompt.
const Instructions = "You take orders in a tea shop."

// Tool describes a function to the model.
type Tool struct {
	Name       string
	Properties map[string]any
}

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() map[string]any {
	return map[string]any{"type": "object", "properties": t.Properties}
}

// Tools lists what Call can run.
var Tools = []Tool{
	{"get_price", map[string]any{"item": map[string]any{"type": "string"}}},
	{"place_order", map[string]any{
		"items": map[string]any{"type": "array", "items": map[string]any{"type": "string"}},
		"table": map[string]any{"type": "integer"},
	}},
}

var pence = map[string]int{"tea": 250, "crème brûlée": 475}

// Call runs a tool, and returns its result or its error as text for the model.
func Call(name string, arguments []byte) string {
	var args struct {
		Item  string
		Items []string
		Table int
	}
	if err := json.Unmarshal(arguments, &args); err != nil {
		return "bad arguments: " + err.Error()
	}
	switch name {
	case "get_price":
		return fmt.Sprintf("%s costs %dp", args.Item, pence[args.Item])
	case "place_order":
		total := 0
		for _, item := range args.Items {
			total += pence[item]
		}
		return fmt.Sprintf("table %d owes %dp", args.Table, total)
	}
	return "no such tool: " + name
}

// Main prints the answer to the question on standard input.
func Main(answer func(ctx context.Context, question string, stream bool) (string, error)) {
	stream := flag.Bool("stream", false, "stream the model's replies")
	flag.Parse()
	question, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	text, err := answer(context.Background(), string(question), *stream)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
}
