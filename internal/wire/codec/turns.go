package codec

import (
	"encoding/json"
	"slices"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Turns arranges a conversation as Anthropic and Gemini want it: instructions
// apart, and the results of one reply's calls together in one turn of the user's.
// Parts that are not writable are left out, and so is a reply that has no others.
func Turns(messages []llm.Message, writable func(llm.Part) bool) (system []llm.Part, turns []llm.Message) {
	afterResults := false
	for _, message := range messages {
		parts := slices.DeleteFunc(slices.Clone(message.Parts), func(part llm.Part) bool { return !writable(part) })
		switch message.Role {
		case llm.RoleSystem:
			system = append(system, parts...)
		case llm.RoleTool:
			if !afterResults {
				turns = append(turns, llm.Message{Role: llm.RoleUser})
			}
			last := &turns[len(turns)-1]
			last.Parts, afterResults = append(last.Parts, parts...), true
		default:
			if len(parts) > 0 || message.Role == llm.RoleUser {
				turns, afterResults = append(turns, llm.Message{Role: message.Role, Parts: parts}), false
			}
		}
	}
	return system, turns
}

// SchemaOrEmpty returns a tool's schema, for a dialect that requires one.
func SchemaOrEmpty(tool llm.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}
