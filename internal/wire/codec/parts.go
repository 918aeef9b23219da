package codec

import (
	"encoding/json"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Dialect is the name under which a codec keeps native parts.
type Dialect string

// Keep returns JSON as a native part of the dialect.
func (d Dialect) Keep(raw json.RawMessage) *llm.Native {
	return &llm.Native{Dialect: string(d), JSON: raw}
}

// Opaque returns a part that only this dialect can write again.
func (d Dialect) Opaque(v Value) llm.Part {
	return llm.Part{Kind: llm.PartOpaque, Native: d.Keep(v.JSON())}
}

// Native returns what the part kept for this dialect, if anything.
func (d Dialect) Native(part llm.Part) Value {
	if part.Native == nil || d.Foreign(part) {
		return Value{}
	}
	value, _ := Parse(string(part.Native.JSON)) // Validate has refused any that is not JSON
	return value
}

// Foreign reports whether another dialect wrote the part.
func (d Dialect) Foreign(part llm.Part) bool {
	return part.Native != nil && part.Native.Dialect != string(d)
}

// AppendText adds a part of text, reasoning or refusal, unless it is empty.
func AppendText(parts []llm.Part, kind llm.PartKind, text string) []llm.Part {
	if text == "" {
		return parts
	}
	return append(parts, llm.Part{Kind: kind, Text: text})
}

// NewCall returns a call whose arguments are the text that a model wrote.
func NewCall(id, name, args string) *llm.ToolCall {
	call := &llm.ToolCall{ID: id, Name: name, Args: json.RawMessage("{}")}
	value, err := Parse(args)
	switch {
	case value.IsObject():
		call.Args = value.JSON()
	case value.IsSet() || err != nil && strings.TrimSpace(args) != "":
		call.BadArgs = args
	}
	return call
}

// NewTextCall returns a call of a tool that takes free text, which becomes the argument "input".
func NewTextCall(id, name, input string) *llm.ToolCall {
	return &llm.ToolCall{ID: id, Name: name, Args: Build(`{"input":?}`, input)}
}

// Args returns a call's arguments as an object.
func Args(call *llm.ToolCall) Value {
	args, _ := Parse(string(call.Args)) // Validate has refused any but an object or nothing
	if !args.IsObject() {
		args, _ = Parse("{}")
	}
	return args
}

// ArgsText returns a call's arguments as a model would write them.
func ArgsText(call *llm.ToolCall) string {
	if call.BadArgs != "" {
		return call.BadArgs
	}
	return Args(call).TextOrJSON()
}

// NewResult returns a tool's result. Its texts are joined by newlines, and a
// part that is neither text nor media counts as the text of its JSON.
func NewResult(callID string, content []llm.Part) *llm.ToolResult {
	result := &llm.ToolResult{CallID: callID}
	var texts []string
	for _, part := range content {
		switch {
		case part.Media != nil:
			result.Media = append(result.Media, *part.Media)
		case part.Native != nil:
			texts = append(texts, string(part.Native.JSON))
		default:
			texts = append(texts, part.Text)
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result
}

// Role maps a provider's name for a role. One that is missing or unknown is the user.
func Role(name string) llm.Role {
	switch strings.ToLower(name) {
	case "system", "developer":
		return llm.RoleSystem
	case "assistant", "model":
		return llm.RoleAssistant
	default:
		return llm.RoleUser
	}
}

// AppendMessage adds a message. Tool results are taken out of it, and those
// that follow one another share one message of RoleTool.
func AppendMessage(messages []llm.Message, role llm.Role, parts []llm.Part) []llm.Message {
	if len(parts) == 0 {
		return append(messages, llm.Message{Role: role})
	}
	for len(parts) > 0 {
		results, size := parts[0].Kind == llm.PartToolResult, 1
		for size < len(parts) && (parts[size].Kind == llm.PartToolResult) == results {
			size++
		}
		run, last := parts[:size:size], len(messages)-1
		switch parts = parts[size:]; {
		case !results:
			messages = append(messages, llm.Message{Role: role, Parts: run})
		case last >= 0 && messages[last].Role == llm.RoleTool:
			messages[last].Parts = append(messages[last].Parts, run...)
		default:
			messages = append(messages, llm.Message{Role: llm.RoleTool, Parts: run})
		}
	}
	return messages
}

// Calls remembers the tool calls of a conversation, to pair results with them.
type Calls struct {
	waiting map[string][]llm.Part // by id, which some hosts repeat or leave empty
}

// Note remembers the calls in a message. They replace earlier ones with the same id.
func (c *Calls) Note(message llm.Message) {
	for _, part := range message.Parts {
		if part.Kind == llm.PartToolCall {
			delete(c.waiting, part.Call.ID)
		}
	}
	for _, part := range message.Parts {
		if part.Kind == llm.PartToolCall {
			if c.waiting == nil {
				c.waiting = map[string][]llm.Part{}
			}
			c.waiting[part.Call.ID] = append(c.waiting[part.Call.ID], part)
		}
	}
}

// Answer returns the part with the call that a result answers, and the tool's name.
// The part is empty if the call is not in the conversation.
func (c *Calls) Answer(result *llm.ToolResult) (call llm.Part, name string) {
	queue := c.waiting[result.CallID]
	if len(queue) == 0 {
		return llm.Part{}, result.Name
	}
	if len(queue) > 1 {
		c.waiting[result.CallID] = queue[1:]
	}
	if result.Name != "" {
		return queue[0], result.Name
	}
	return queue[0], queue[0].Call.Name
}
