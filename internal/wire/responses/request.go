// Package responses is the codec of OpenAI's Responses API.
package responses

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/chat"
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Dialect is this codec's name. What a part keeps under it is its whole item,
// except for text and function calls, which keep only the members that name their item.
const Dialect codec.Dialect = "openai-responses"

// DecodeRequest reads a request, or returns nil if the body is not one.
func DecodeRequest(body codec.Value) *codec.Request {
	r := &codec.Request{}
	var instructions, input codec.Value
	found := false
	for key, value := range body.Members() {
		switch key {
		case "model":
			r.Model = value.Text()
		case "instructions":
			instructions, found = value, found || value.IsSet()
		case "input":
			input, found = value, found || value.IsString() || value.IsArray()
		case "prompt", "previous_response_id", "conversation": // the provider holds the conversation
			found = found || value.IsSet()
		case "tools":
			addTools(r, value, "")
		case "tool_choice":
			if r.ToolChoice = chat.ToolChoice(value); r.ToolChoice == (llm.ToolChoice{}) {
				r.ToolChoice.Name = builtIns[builtInTool(value.Str("type"))].name
			}
		case "text":
			r.Output = chat.Output(value.Str("format.type"), value.Get("format"))
		case "max_output_tokens":
			r.MaxTokens = value.AsCount()
		case "temperature":
			r.Temperature = value.Float()
		case "stream":
			r.Stream = value.IsTrue()
		}
	}
	if !found {
		return nil
	}
	if instructions.Text() != "" {
		r.Messages = append(r.Messages, llm.System(instructions.Text()))
	}
	if input.IsString() {
		r.Messages = append(r.Messages, llm.User(input.Text()))
	}
	addItems(r, input)
	r.Tools = withoutRepeats(r.Tools)
	return r
}

// addItems joins the items of one reply into one message.
func addItems(r *codec.Request, input codec.Value) {
	joinable := false // the last message holds an item that may have come with the next
	for item := range input.Items() {
		role, parts := readItem(item)
		last, plain := len(r.Messages)-1, !item.Get("id").IsSet() && item.Get("role").IsSet()
		if role == llm.RoleAssistant && last >= 0 && r.Messages[last].Role == role && (joinable || !plain) {
			r.Messages[last].Parts = append(r.Messages[last].Parts, parts...)
		} else {
			r.Messages = codec.AppendMessage(r.Messages, role, parts)
		}
		joinable = !plain
		addTools(r, item.Get("tools"), "") // those that a tool search loaded
	}
}

func addTools(r *codec.Request, tools codec.Value, namespace string) {
	for tool := range tools.Items() {
		kind := tool.Str("type")
		definition, form := chat.Tool(tool), codec.ToolForm{Namespace: namespace}
		switch {
		case kind == "namespace":
			addTools(r, tool.Get("tools"), definition.Name)
			continue
		case kind == "function":
		case kind == "custom":
			form.Type = customCall
		case builtInTool(kind) == "" || runsAtProvider(builtInTool(kind), tool):
			continue
		default:
			form.Type = builtInTool(kind)
			definition.Name = builtIns[form.Type].name
		}
		r.AddTool(definition, form)
	}
}

// builtInTool returns the type of the items that call a built-in tool, if the agent may run it.
func builtInTool(kind string) string {
	if strings.HasPrefix(kind, "computer") {
		return computerCall
	}
	if _, ok := builtIns[kind+"_call"]; ok {
		return kind + "_call"
	}
	return ""
}

// withoutRepeats keeps the first tool of each name.
func withoutRepeats(tools []llm.Tool) []llm.Tool {
	seen := map[string]bool{}
	return slices.DeleteFunc(tools, func(tool llm.Tool) bool {
		repeated := seen[tool.Name]
		seen[tool.Name] = true
		return repeated
	})
}
