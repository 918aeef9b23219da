package responses

import (
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// The types of item that need more than the table of built-in tools.
const (
	functionCall   = "function_call"
	customCall     = "custom_tool_call"
	computerCall   = "computer_call"
	localShellCall = "local_shell_call"
	shellCall      = "shell_call"
	patchCall      = "apply_patch_call"
	searchCall     = "tool_search_call"
)

// builtIns describes, by the type of their calls, the built-in tools that an agent may run.
var builtIns = map[string]struct{ name, argsKey string }{
	computerCall:   {"computer", "action"},
	localShellCall: {"local_shell", "action"},
	shellCall:      {"shell", "action"},
	patchCall:      {"apply_patch", "operation"},
	searchCall:     {"tool_search", "arguments"},
}

// runsAtProvider reads a built-in tool's definition, or a call of it.
func runsAtProvider(kind string, v codec.Value) bool {
	if kind == searchCall {
		return v.Str("execution") != "client"
	}
	return strings.HasPrefix(v.Str("environment.type"), "container")
}

// readItem reads an item of a request's input or a reply's output.
func readItem(item codec.Value) (llm.Role, []llm.Part) {
	var part llm.Part
	switch kind := item.Str("type"); {
	case kind == "message" || kind == "" && item.Get("role").IsSet():
		return readMessage(item)
	case kind == "reasoning":
		part = readReasoning(item)
	case strings.HasSuffix(kind, "_call"):
		part = readCall(kind, item)
	case strings.HasSuffix(kind, "_call_output") || kind == "tool_search_output" && !runsAtProvider(searchCall, item):
		return llm.RoleTool, []llm.Part{readResult(kind, item)}
	case !item.IsObject():
		return llm.RoleUser, codec.AppendText(nil, llm.PartText, item.Text())
	case kind == "mcp_approval_response":
		return llm.RoleUser, []llm.Part{Dialect.Opaque(item)}
	default:
		return codec.Role(cmp.Or(item.Str("role"), "assistant")), []llm.Part{Dialect.Opaque(item)}
	}
	return llm.RoleAssistant, []llm.Part{part}
}

func readMessage(item codec.Value) (llm.Role, []llm.Part) {
	role, parts := codec.Role(item.Str("role")), readContent(item.Get("content"))
	if role == llm.RoleAssistant {
		header := keepMembers(item, "id", "phase")
		for i := range parts {
			parts[i].Native = cmp.Or(parts[i].Native, header)
		}
	}
	return role, parts
}

// keepMembers keeps those of an item's members that the API wants back, or nil if it has none.
func keepMembers(item codec.Value, keys ...string) *llm.Native {
	var w codec.Writer
	for _, key := range keys {
		if value := item.Str(key); value != "" {
			if len(w.JSON()) == 0 {
				w.Put(`{`)
			}
			w.Put(`?:?`, key, value)
		}
	}
	if len(w.JSON()) == 0 {
		return nil
	}
	w.Put(`}`)
	return Dialect.Keep(w.JSON())
}

func readContent(content codec.Value) []llm.Part {
	if content.IsObject() {
		return appendContent(nil, content)
	}
	parts := codec.AppendText(nil, llm.PartText, content.Text())
	for piece := range content.Items() {
		parts = appendContent(parts, piece)
	}
	return parts
}

func appendContent(parts []llm.Part, piece codec.Value) []llm.Part {
	switch piece.Str("type") {
	case "input_text", "output_text", "text":
		return codec.AppendText(parts, llm.PartText, piece.Str("text"))
	case "refusal":
		return codec.AppendText(parts, llm.PartRefusal, piece.Str("refusal"))
	case "input_image", "computer_screenshot":
		media := codec.MediaAt(piece.Str("image_url", "image_url.url"), codec.AnyImage)
		media.FileID = piece.Str("file_id")
		return append(parts, codec.MediaPart(media))
	case "input_file":
		return append(parts, codec.MediaPart(codec.OpenAIFile(piece)))
	}
	if !piece.IsObject() {
		return codec.AppendText(parts, llm.PartText, piece.Text())
	}
	return append(parts, Dialect.Opaque(piece))
}

func readReasoning(item codec.Value) llm.Part {
	var texts []string
	for _, key := range []string{"content", "summary"} { // a summary only repeats the content
		for piece := range item.Get(key).Items() {
			texts = append(texts, piece.Str("text"))
		}
		if len(texts) > 0 {
			break
		}
	}
	return llm.Part{
		Kind: llm.PartReasoning, Text: strings.Join(texts, "\n\n"),
		Signature: item.Str("encrypted_content"), Native: Dialect.Keep(item.JSON()),
	}
}

func readCall(kind string, item codec.Value) llm.Part {
	id, name := item.Str("call_id", "id"), item.Str("name")
	if kind == functionCall {
		call := codec.NewCall(id, name, item.Get("arguments").TextOrJSON())
		return llm.Part{Kind: llm.PartToolCall, Call: call, Native: keepMembers(item, "id", "namespace")}
	}
	part := llm.Part{Kind: llm.PartToolCall, Native: Dialect.Keep(item.JSON())}
	if kind == customCall {
		part.Call = codec.NewTextCall(id, name, item.Str("input"))
		return part
	}
	if _, ok := builtIns[kind]; !ok || runsAtProvider(kind, item) {
		part.Kind = llm.PartProviderTool
	}
	args := item.Get("arguments", "action", "operation").TextOrJSON()
	for _, key := range []string{"actions", "code", "queries", "revised_prompt"} {
		if value := item.Get(key); value.IsSet() && (args == "" || key == "actions" && value.First().IsSet()) {
			args = string(codec.Build(`{?:?}`, key, value))
		}
	}
	part.Call = codec.NewCall(id, cmp.Or(name, strings.TrimSuffix(kind, "_call")), args)
	return part
}

func readResult(kind string, item codec.Value) llm.Part {
	id, output := item.Str("call_id", "id"), item.Get("output", "tools")
	content := readContent(output)
	if output.IsArray() && kind != functionCall+"_output" && kind != customCall+"_output" || len(content) == 0 {
		content = codec.AppendText(nil, llm.PartText, output.TextOrJSON())
	}
	result := codec.NewResult(id, content)
	result.IsError = item.Str("status") == "failed"
	return llm.Part{Kind: llm.PartToolResult, Result: result}
}
