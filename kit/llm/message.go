package llm

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles. A provider's "developer" is RoleSystem and its "model" is RoleAssistant.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation. Tool results always stand in
// messages of RoleTool, wherever a provider puts them on the wire.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`
}

// PartKind says which fields of a Part are set.
type PartKind string

// The kinds of part.
const (
	PartText         PartKind = "text"          // Text
	PartReasoning    PartKind = "reasoning"     // Text, which is empty if the provider hides it
	PartRefusal      PartKind = "refusal"       // Text
	PartMedia        PartKind = "media"         // Media
	PartToolCall     PartKind = "tool_call"     // Call: a tool that the agent is asked to run
	PartToolResult   PartKind = "tool_result"   // Result
	PartProviderTool PartKind = "provider_tool" // Call: a tool that the provider ran itself
	PartOpaque       PartKind = "opaque"        // Native alone
)

// Part is one piece of a message.
type Part struct {
	Kind   PartKind    `json:"kind"`
	Text   string      `json:"text,omitempty"`
	Media  *Media      `json:"media,omitempty"`
	Call   *ToolCall   `json:"call,omitempty"`
	Result *ToolResult `json:"result,omitempty"`

	// Signature is a provider's token for its reasoning, which must be sent back with this part.
	Signature string `json:"signature,omitempty"`
	// Native is set where the other fields cannot say all that the provider needs back.
	Native *Native `json:"native,omitempty"`
}

// Native is a part as one dialect wrote it. Other dialects leave it out.
type Native struct {
	Dialect string          `json:"dialect"`
	JSON    json.RawMessage `json:"json"`
}

// Media is an image, a sound or a document: its bytes, or where to find it.
type Media struct {
	Type   string `json:"type,omitempty"` // a MIME type, or "image/*" if only that much is known
	Data   []byte `json:"data,omitempty"`
	URL    string `json:"url,omitempty"`
	FileID string `json:"file_id,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id,omitempty"` // some providers send none
	Name string `json:"name"`
	// Args is always a JSON object. It is {} when BadArgs is set.
	Args json.RawMessage `json:"args"`
	// BadArgs is what the model wrote, if that was not a JSON object.
	BadArgs string `json:"bad_args,omitempty"`
}

// ToolResult answers one ToolCall.
type ToolResult struct {
	CallID  string  `json:"call_id,omitempty"`
	Name    string  `json:"name,omitempty"`
	Text    string  `json:"text"`
	Media   []Media `json:"media,omitempty"`
	IsError bool    `json:"is_error,omitempty"`
}

// System returns a message of instructions.
func System(text string) Message { return textMessage(RoleSystem, text) }

// User returns a message from the user.
func User(text string) Message { return textMessage(RoleUser, text) }

// Assistant returns a message from the model.
func Assistant(text string) Message { return textMessage(RoleAssistant, text) }

func textMessage(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Kind: PartText, Text: text}}}
}

// Text returns what a person would read: the text and any refusal, without reasoning.
func (m Message) Text() string {
	var text strings.Builder
	for _, part := range m.Parts {
		if part.Kind == PartText || part.Kind == PartRefusal {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// ToolCalls returns the calls that the agent is asked to run, in order.
func (m Message) ToolCalls() []ToolCall {
	var calls []ToolCall
	for _, part := range m.Parts {
		if part.Kind == PartToolCall && part.Call != nil {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}
