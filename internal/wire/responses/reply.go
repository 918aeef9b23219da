package responses

import (
	"github.com/offbook-dev/offbook/internal/wire/chat"
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// DecodeReply reads a plain reply, or returns nil if the body is not one.
func DecodeReply(body codec.Value) (*llm.Response, error) {
	output := body.Get("output")
	if !output.IsArray() && (body.Str("object") != "response" || body.Str("status") == "") {
		return nil, nil
	}
	status := body.Str("status")
	return newReply(body, status, readOutput(output)), failureOf(body, status)
}

func readOutput(output codec.Value) []llm.Part {
	var parts []llm.Part
	for item := range output.Items() {
		parts = appendOutput(parts, item)
	}
	return parts
}

func appendOutput(parts []llm.Part, item codec.Value) []llm.Part {
	role, read := readItem(item)
	if role == llm.RoleTool || role != llm.RoleAssistant && item.Get("role").IsSet() {
		// The model did not write it: it is the result of a tool that the provider ran, or an echo.
		return append(parts, Dialect.Opaque(item))
	}
	return append(parts, read...)
}

func newReply(response codec.Value, status string, parts []llm.Part) *llm.Response {
	return &llm.Response{
		ID:      response.Str("id"),
		Model:   response.Str("model"),
		Message: llm.Message{Role: llm.RoleAssistant, Parts: parts},
		Stop:    codec.Settle(stopReason(response, status), parts),
		Usage:   Usage(response.Get("usage")),
	}
}

func stopReason(response codec.Value, status string) llm.StopReason {
	switch status {
	case "":
		return ""
	case "completed":
		return llm.StopEnd
	case "queued", "in_progress":
		return llm.StopPaused
	}
	switch response.Str("incomplete_details.reason") {
	case "max_output_tokens", "max_tokens":
		return llm.StopLength
	case "content_filter":
		return llm.StopRefusal
	default:
		return llm.StopOther
	}
}

func failureOf(response codec.Value, status string) error {
	if failure := codec.ErrorIn(response); failure != nil {
		return failure
	}
	if status == "failed" {
		return &llm.Error{Message: "the response failed"}
	}
	return nil
}

// Usage reads a usage object, or returns nil if it holds no counts.
func Usage(v codec.Value) *llm.Usage {
	if !v.Get("input_tokens", "output_tokens").IsSet() {
		return chat.Usage(v)
	}
	usage := &llm.Usage{
		Input:      v.Count("input_tokens"),
		Output:     v.Count("output_tokens"),
		CacheRead:  v.Count("input_tokens_details.cached_tokens"),
		CacheWrite: v.Count("input_tokens_details.cache_write_tokens"),
		Reasoning:  v.Count("output_tokens_details.reasoning_tokens"),
	}
	chat.Reconcile(usage, v.Count("total_tokens"))
	return usage
}
