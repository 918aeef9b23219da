package gemini

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

func readParts(list codec.Value) []llm.Part {
	var parts []llm.Part
	for _, v := range repeated(list) {
		if part, ok := readPart(v); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

// readPart reports false for a part that holds nothing, such as the empty text that ends a stream.
func readPart(v codec.Value) (llm.Part, bool) {
	part := llm.Part{Kind: llm.PartText}
	thought, unknown := false, false
	for key, value := range v.Members() {
		if !value.IsSet() {
			continue
		}
		switch camel(key) {
		case "text":
			part.Text = value.Text()
		case "thought":
			thought = value.IsTrue()
		case "thoughtSignature":
			part.Signature = value.Text()
		case "functionCall":
			part.Kind, part.Call = llm.PartToolCall, codec.NewCall(value.Str("id"), value.Str("name"), value.Get("args").TextOrJSON())
		case "functionResponse":
			part.Kind, part.Result = llm.PartToolResult, readResult(value)
		case "inlineData", "fileData":
			if media, ok := readMedia(value); ok {
				part.Kind, part.Media = llm.PartMedia, &media
			} else {
				unknown = true
			}
		case "executableCode":
			args := codec.Build(`{"language":?,"code":?}`, enum(value.Get("language"), "LANGUAGE_UNSPECIFIED", "PYTHON"), value.Str("code"))
			part.Kind, part.Call = llm.PartProviderTool, &llm.ToolCall{ID: value.Str("id"), Name: "code_execution", Args: args}
		case "toolCall":
			name := strings.ToLower(value.Get("toolType", "tool_type").TextOrJSON())
			part.Kind, part.Call = llm.PartProviderTool, codec.NewCall(value.Str("id"), name, value.Get("args").TextOrJSON())
		default:
			unknown = true
		}
	}
	switch {
	case part.Kind == llm.PartProviderTool:
		part.Native = Dialect.Keep(v.JSON())
	case part.Kind == llm.PartMedia && thought, part.Kind == llm.PartText && part.Text == "" && unknown:
		return Dialect.Opaque(v), true
	case part.Kind == llm.PartText:
		if thought {
			part.Kind = llm.PartReasoning
		}
		return part, part.Text != "" || part.Signature != ""
	}
	return part, true
}

func readMedia(v codec.Value) (llm.Media, bool) {
	media := llm.Media{Type: v.Str("mimeType", "mime_type"), URL: v.Str("fileUri", "file_uri")}
	if media.URL != "" {
		return media, true
	}
	data, ok := codec.DecodeBase64(v.Str("data"))
	media.Data = data
	return media, ok
}

func readResult(v codec.Value) *llm.ToolResult {
	result := &llm.ToolResult{CallID: v.Str("id"), Name: v.Str("name")}
	response := v.Get("response")
	key, output := unwrap(response, result.Name)
	failure := response.Get("error")
	result.Text, result.IsError = output.TextOrJSON(), failure.IsSet() && key == "error" || failure.IsObject() || failure.Text() != ""
	for _, part := range repeated(v.Get("parts")) {
		if media, ok := readMedia(part.Get("inlineData", "inline_data", "fileData", "file_data")); ok {
			result.Media = append(result.Media, media)
		}
	}
	return result
}

// unwrap returns what a tool returned, and the key that it stood under, if any. The API takes
// only objects, so clients put anything else under one key; Vercel's SDK adds the tool's name.
func unwrap(response codec.Value, tool string) (wrapper string, output codec.Value) {
	for key, value := range response.Members() {
		switch {
		case key == "name" && value.Text() == tool:
		case wrapper == "" && slices.Contains(wrappers, key):
			wrapper, output = key, value
		default:
			return "", response
		}
	}
	if wrapper == "" {
		return "", response
	}
	return wrapper, output
}

var wrappers = []string{"output", "result", "content", "return_value", "error"}
