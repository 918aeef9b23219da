package llm

import "encoding/json"

// Request is one call to a model.
type Request struct {
	Model       string     `json:"model,omitempty"` // if empty, the client's own
	Tier        Tier       `json:"tier,omitempty"`
	Messages    []Message  `json:"messages"`
	Tools       []Tool     `json:"tools,omitempty"`
	ToolChoice  ToolChoice `json:"tool_choice,omitzero"`
	Output      *Output    `json:"output,omitempty"`
	MaxTokens   int        `json:"max_tokens,omitempty"`
	Temperature *float64   `json:"temperature,omitempty"`
	// OnDelta, if set, asks for a stream, and is given each new piece of text or reasoning, in order, before Generate returns.
	OnDelta func(Part) `json:"-"`
}

// Tool describes a tool that the model may ask the agent to run.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"` // JSON Schema of the arguments
}

// ToolChoice limits the model's use of tools. The zero value leaves it to the model.
type ToolChoice struct {
	None     bool   `json:"none,omitempty"`     // it must not call a tool
	Required bool   `json:"required,omitempty"` // it must call some tool
	Name     string `json:"name,omitempty"`     // it must call this tool
}

// Output asks for a reply in JSON, of Schema if that is set.
type Output struct {
	Name   string          `json:"name,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Strict bool            `json:"strict,omitempty"`
}
