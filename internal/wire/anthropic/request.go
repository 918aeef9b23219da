// Package anthropic is the codec of Anthropic's Messages API.
package anthropic

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Dialect is this codec's name. What a part keeps under it is its whole content block.
const Dialect codec.Dialect = "anthropic"

// clientTools begin the types of the built-in tools that the agent runs.
var clientTools = []string{"bash_", "computer_", "memory_", "text_editor_"}

// DecodeRequest reads a request, or returns nil if the body is not one.
func DecodeRequest(body codec.Value) *codec.Request {
	r := &codec.Request{}
	var system, messages codec.Value
	for key, value := range body.Members() {
		switch key {
		case "model":
			r.Model = value.Text()
		case "system":
			system = value
		case "messages":
			messages = value
		case "tools":
			for tool := range value.Items() {
				addTool(r, tool)
			}
		case "tool_choice":
			kind := value.Str("type")
			r.ToolChoice = llm.ToolChoice{None: kind == "none", Required: kind == "any", Name: value.Str("name")}
		case "output_config", "output_format":
			if schema := value.Get("format.schema", "schema"); schema.IsSet() {
				r.Output = &llm.Output{Schema: schema.JSON(), Strict: true}
			}
		case "max_tokens":
			r.MaxTokens = value.AsCount()
		case "temperature":
			r.Temperature = value.Float()
		case "stream":
			r.Stream = value.IsTrue()
		}
	}
	if !messages.IsArray() {
		return nil
	}
	if parts := readContent(system); len(parts) > 0 {
		r.Messages = codec.AppendMessage(nil, llm.RoleSystem, parts)
	}
	for message := range messages.Items() {
		r.Messages = codec.AppendMessage(r.Messages, codec.Role(message.Str("role")), readContent(message.Get("content")))
	}
	return r
}

func addTool(r *codec.Request, tool codec.Value) {
	name, kind := tool.Str("name"), tool.Str("type")
	builtIn := slices.ContainsFunc(clientTools, func(prefix string) bool { return strings.HasPrefix(kind, prefix) })
	if name != "" && (kind == "" || kind == "custom" || builtIn) {
		r.Tools = append(r.Tools, llm.Tool{Name: name, Description: tool.Str("description"), Schema: tool.Get("input_schema").JSON()})
	}
}
