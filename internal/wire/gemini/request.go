// Package gemini is the codec of Google's generateContent, on the Gemini API and on Vertex AI.
//
// Its JSON is protobuf's, so a key may be in camel or snake case and an enum a name or a number.
package gemini

import (
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Dialect is this codec's name. What a part keeps under it is the whole part.
const Dialect codec.Dialect = "gemini"

// DecodeRequest reads a request, or returns nil if the body is not one.
func DecodeRequest(body codec.Value) *codec.Request {
	contents := body.Get("contents")
	if !contents.IsArray() && !contents.IsObject() {
		return nil
	}
	r := &codec.Request{}
	if parts := readParts(body.Get("systemInstruction.parts", "system_instruction.parts")); len(parts) > 0 {
		r.Messages = codec.AppendMessage(nil, llm.RoleSystem, parts)
	}
	for _, content := range repeated(contents) {
		r.Messages = codec.AppendMessage(r.Messages, codec.Role(content.Str("role")), readParts(content.Get("parts")))
	}
	for _, tool := range repeated(body.Get("tools")) {
		for _, function := range repeated(tool.Get("functionDeclarations", "function_declarations")) {
			r.Tools = append(r.Tools, llm.Tool{
				Name:        function.Str("name"),
				Description: function.Str("description"),
				Schema:      readSchema(function.Get("parametersJsonSchema", "parameters_json_schema"), function.Get("parameters")),
			})
		}
	}
	r.ToolChoice = readToolChoice(body.Get("toolConfig", "tool_config").Get("functionCallingConfig", "function_calling_config"))
	config := body.Get("generationConfig", "generation_config")
	r.MaxTokens = config.Count("maxOutputTokens", "max_output_tokens")
	r.Temperature = config.Get("temperature").Float()
	if config.Str("responseMimeType", "response_mime_type") == "application/json" {
		schema := readSchema(config.Get("responseJsonSchema", "response_json_schema"), config.Get("responseSchema", "response_schema"))
		r.Output = &llm.Output{Schema: schema, Strict: schema != nil}
	}
	return r
}

func readToolChoice(config codec.Value) llm.ToolChoice {
	switch enum(config.Get("mode"), "MODE_UNSPECIFIED", "AUTO", "ANY", "NONE") {
	case "NONE":
		return llm.ToolChoice{None: true}
	case "ANY":
		if names := repeated(config.Get("allowedFunctionNames", "allowed_function_names")); len(names) == 1 {
			return llm.ToolChoice{Name: names[0].Text()}
		}
		return llm.ToolChoice{Required: true}
	default:
		return llm.ToolChoice{}
	}
}

// repeated reads a list, which the API also takes as its one element.
func repeated(v codec.Value) []codec.Value {
	if v.IsSet() && !v.IsArray() {
		return []codec.Value{v}
	}
	var items []codec.Value
	for item := range v.Items() {
		items = append(items, item)
	}
	return items
}

// enum returns a value's name in upper case, given the names in the order of their numbers.
func enum(v codec.Value, names ...string) string {
	if number := v.Float(); number != nil && *number >= 0 && *number < float64(len(names)) {
		return names[int(*number)]
	}
	return strings.ToUpper(v.TextOrJSON())
}
