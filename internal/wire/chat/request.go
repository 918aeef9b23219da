// Package chat is the codec of OpenAI's Chat Completions and the hosts that follow it.
package chat

import (
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Dialect is this codec's name. What a part keeps under it is one of:
// a string, which stands before the content (reasoning in think tags); an object with
// a type, which is a content item or a tool call; or other members of the message.
const Dialect codec.Dialect = "openai-chat"

// The forms of tool call other than a function in tool_calls.
const (
	customForm = "custom"        // takes free text
	legacyForm = "function_call" // from before tool_calls: one at a time, with no id
)

// DecodeRequest reads a request, or returns nil if the body is not one.
func DecodeRequest(body codec.Value) *codec.Request {
	r := &codec.Request{}
	found := false
	for key, value := range body.Members() {
		switch key {
		case "model":
			r.Model = value.Text()
		case "messages":
			found = value.IsArray()
			for message := range value.Items() {
				r.Messages = appendMessage(r.Messages, message)
			}
		case "tools":
			for tool := range value.Items() {
				addTool(r, tool.Get("function"), "")
				addTool(r, tool.Get("custom"), customForm)
			}
		case "functions":
			for function := range value.Items() {
				addTool(r, function, legacyForm)
			}
		case "tool_choice", "function_call":
			if value.IsSet() {
				r.ToolChoice = ToolChoice(value)
			}
		case "response_format":
			r.Output = Output(value.Str("type"), value.Get("json_schema"))
		case "stream":
			r.Stream = value.IsTrue()
		case "stream_options":
			r.StreamUsage = value.Get("include_usage").IsTrue()
		case "temperature":
			r.Temperature = value.Float()
		}
	}
	if !found {
		return nil
	}
	r.MaxTokens = body.Count("max_completion_tokens", "max_tokens")
	return r
}

func addTool(r *codec.Request, tool codec.Value, form string) {
	if tool.IsObject() {
		r.AddTool(Tool(tool), codec.ToolForm{Type: form})
	}
}

// Tool reads a function's definition, as both of OpenAI's dialects write it.
func Tool(v codec.Value) llm.Tool {
	return llm.Tool{Name: v.Str("name"), Description: v.Str("description"), Schema: v.Get("parameters").JSON()}
}

// ToolChoice reads a choice of tool, as both of OpenAI's dialects write it.
func ToolChoice(v codec.Value) llm.ToolChoice {
	mode := v.Text() + v.Str("mode", "allowed_tools.mode")
	return llm.ToolChoice{
		None:     mode == "none",
		Required: mode == "required" || mode == "any", // Mistral's word
		Name:     v.Str("function.name", "custom.name", "name"),
	}
}

// Output reads a format of output, as both of OpenAI's dialects write it.
func Output(kind string, format codec.Value) *llm.Output {
	if kind != "json_object" && kind != "json_schema" {
		return nil
	}
	return &llm.Output{Name: format.Str("name"), Schema: format.Get("schema").JSON(), Strict: format.Get("strict").IsTrue()}
}

func appendMessage(messages []llm.Message, message codec.Value) []llm.Message {
	name := message.Str("role")
	role := codec.Role(name)
	switch {
	case role == llm.RoleAssistant:
		var d draft
		d.add(message, true)
		return codec.AppendMessage(messages, role, d.parts())
	case name == "tool" || name == "function":
		result := codec.NewResult(message.Str("tool_call_id"), readContent(message.Get("content")))
		result.Name = message.Str("name")
		return codec.AppendMessage(messages, role, []llm.Part{{Kind: llm.PartToolResult, Result: result}})
	default:
		return codec.AppendMessage(messages, role, readContent(message.Get("content")))
	}
}

func readContent(content codec.Value) []llm.Part {
	if !content.IsArray() {
		return codec.AppendText(nil, llm.PartText, content.TextOrJSON())
	}
	var parts []llm.Part
	for item := range content.Items() {
		if item.IsSet() {
			parts = append(parts, readItem(item))
		}
	}
	return parts
}

func readItem(item codec.Value) llm.Part {
	if item.IsString() {
		return llm.Part{Kind: llm.PartText, Text: item.Text()}
	}
	switch item.Str("type") {
	case "text":
		return llm.Part{Kind: llm.PartText, Text: item.Str("text")}
	case "refusal":
		return llm.Part{Kind: llm.PartRefusal, Text: item.Str("refusal")}
	case "image_url":
		return codec.MediaPart(codec.MediaAt(item.Str("image_url.url", "image_url"), codec.AnyImage))
	case "document_url":
		return codec.MediaPart(codec.MediaAt(item.Str("document_url"), ""))
	case "file":
		return codec.MediaPart(codec.OpenAIFile(item.Get("file")))
	case "input_audio":
		if data, ok := codec.DecodeBase64(item.Str("input_audio.data")); ok {
			return codec.MediaPart(llm.Media{Type: "audio/" + item.Str("input_audio.format"), Data: data})
		}
	}
	return Dialect.Opaque(item)
}
