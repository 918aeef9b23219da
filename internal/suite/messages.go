package suite

import (
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// What Chat Completions and its SDKs write in a message.
var (
	messageFields = []string{
		"role", "content", "name", "tool_calls", "tool_call_id", "function_call",
		"refusal", "annotations", "audio", "reasoning", "reasoning_content",
	}
	messageRoles = []string{"system", "developer", "user", "assistant", "tool", "function"}
	contentTypes = []string{"text", "refusal", "image_url", "input_audio", "file"}
)

// readMessages checks the shape itself, because the codec passes over what it does not know.
func readMessages(_ *loader, d *draft, n *source.Node) error {
	list, err := items(n, "messages")
	if err != nil {
		return err
	}
	messages := &source.Node{Kind: source.List}
	for _, message := range list {
		if err := checkMessage(message); err != nil {
			return err
		}
		messages.Items = append(messages.Items, withTextContent(message))
	}
	body := fmt.Appendf(nil, `{"messages":%s}`, messages.JSON())
	request, err := wire.DecodeRequest(wire.Endpoint{Kind: wire.Generate, Dialect: wire.Chat}, body)
	switch {
	case err != nil:
		return n.Pos.Errorf("%v", err)
	case len(request.Messages) == 0:
		return n.Pos.Errorf("messages is empty; list the conversation to grade, or remove it")
	}
	d.Messages = request.Messages
	return nil
}

// withTextContent makes content such as 0, false or a mapping the text that it is.
func withTextContent(message *source.Node) *source.Node {
	fields := slices.Clone(message.Fields)
	for i, field := range fields {
		if kind := field.Value.Kind; field.Key == "content" && (kind == source.Number || kind == source.Bool || kind == source.Map) {
			fields[i].Value = &source.Node{Kind: source.String, Raw: string(field.Value.JSON())}
		}
	}
	return &source.Node{Kind: source.Map, Fields: fields}
}

func checkMessage(n *source.Node) error {
	if err := n.Only("a message", messageFields...); err != nil {
		return err
	}
	role, err := choice(n, "a message", "role", messageRoles)
	if err != nil {
		return err
	}
	calls := setIn(n, "tool_calls")
	switch {
	case calls != nil && role != "assistant":
		return calls.Pos.Errorf("only an assistant's message has tool_calls; change its role, or remove them")
	case calls == nil && n.Get("content") == nil && setIn(n, "refusal") == nil && setIn(n, "function_call") == nil:
		return n.Pos.Errorf("a message needs `content` or `tool_calls`")
	}
	if content := n.Get("content"); content != nil {
		if err := checkContent(content.Items); err != nil {
			return err
		}
	}
	if calls == nil {
		return nil
	}
	return checkToolCalls(calls)
}

func checkContent(parts []*source.Node) error {
	for _, part := range parts {
		if part.Kind == source.String {
			continue
		}
		kind, err := choice(part, "a part of content", "type", contentTypes)
		if err == nil {
			err = require(part, "a part of that type", kind)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkToolCalls(n *source.Node) error {
	calls, err := items(n, "tool_calls")
	for _, call := range calls {
		if err := call.Only("a tool call", "id", "type", "function", "index", "extra_content"); err != nil {
			return err
		}
		if err := require(call, "a tool call", "function"); err != nil {
			return err
		}
		function := call.Get("function")
		if err := function.Only("function", "name", "arguments"); err != nil {
			return err
		}
		if name := function.Get("name"); name == nil || name.Kind != source.String || name.Raw == "" {
			return function.Pos.Errorf("function needs `name`, which is the name of the tool")
		}
	}
	return err
}

// choice returns the value of a key that must be one of a few words.
func choice(n *source.Node, what, key string, words []string) (string, error) {
	if err := require(n, what, key); err != nil {
		return "", err
	}
	value := n.Get(key)
	if !slices.Contains(words, value.Raw) {
		return "", value.Pos.Errorf("unknown %s %q in %s, which is in the form of OpenAI's Chat Completions; %s",
			key, value.Raw, what, source.Suggest(value.Raw, words))
	}
	return value.Raw, nil
}

// setIn returns the value of a key, unless it is absent or null.
func setIn(n *source.Node, key string) *source.Node {
	if value := n.Get(key); value != nil && value.Kind != source.Null {
		return value
	}
	return nil
}

func hasReply(messages []llm.Message) bool {
	return slices.ContainsFunc(messages, func(m llm.Message) bool { return m.Role == llm.RoleAssistant })
}
