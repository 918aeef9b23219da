package anthropic

import (
	"encoding/json"
	"net/http"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeReply writes a plain reply.
func EncodeReply(w *codec.Writer, _ *codec.Request, reply *llm.Response) {
	writeHead(w, reply)
	for _, part := range replyParts(reply) {
		writeBlock(w, part)
	}
	w.Put(`],"stop_reason":?,"stop_sequence":null`, stopName(reply.Stop))
	writeUsage(w, codec.UsageOrZero(reply))
	w.Put(`}`)
}

// EncodeStream writes a streamed reply.
func EncodeStream(w *codec.Writer, _ *codec.Request, reply *llm.Response) {
	usage := codec.UsageOrZero(reply)
	w.Event("message_start")
	w.Put(`"message":`)
	writeHead(w, reply)
	w.Put(`],"stop_reason":null,"stop_sequence":null`)
	writeUsage(w, llm.Usage{Input: usage.Input, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite})
	w.Put(`}`)
	w.EndEvent()
	for index, part := range replyParts(reply) {
		streamBlock(w, index, part)
	}
	w.Event("message_delta")
	w.Put(`"delta":{"stop_reason":?,"stop_sequence":null}`, stopName(reply.Stop))
	writeUsage(w, usage)
	w.EndEvent()
	w.Event("message_stop")
	w.EndEvent()
}

func streamBlock(w *codec.Writer, index int, part llm.Part) {
	deltas := func(template string, pieces ...string) {
		for _, piece := range pieces {
			w.Event("content_block_delta")
			w.Put(`"index":?,"delta":`, index)
			w.Put(template, piece)
			w.EndEvent()
		}
	}
	w.Event("content_block_start")
	w.Put(`"index":?,"content_block":`, index)
	switch {
	case Dialect.Native(part).IsSet() || part.Kind == llm.PartMedia:
		writeBlock(w, part)
		w.EndEvent()
	case part.Kind == llm.PartReasoning:
		w.Put(`{"type":"thinking","thinking":"","signature":""}`)
		w.EndEvent()
		deltas(`{"type":"thinking_delta","thinking":?}`, codec.Pieces(part.Text)...)
		deltas(`{"type":"signature_delta","signature":?}`, part.Signature)
	case part.Kind == llm.PartToolCall:
		w.Put(`{"type":"tool_use","id":?,"name":?,"input":{}}`, part.Call.ID, part.Call.Name)
		w.EndEvent()
		deltas(`{"type":"input_json_delta","partial_json":?}`, codec.Pieces(codec.ArgsText(part.Call))...)
	default:
		w.Put(`{"type":"text","text":""}`)
		w.EndEvent()
		deltas(`{"type":"text_delta","text":?}`, codec.Pieces(part.Text)...)
	}
	w.Event("content_block_stop")
	w.Put(`"index":?`, index)
	w.EndEvent()
}

func replyParts(reply *llm.Response) []llm.Part {
	var parts []llm.Part
	for _, part := range reply.Message.Parts {
		if writable(part) || part.Kind == llm.PartReasoning && part.Native == nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// writeHead writes a message up to its first block.
func writeHead(w *codec.Writer, reply *llm.Response) {
	w.Put(`{"id":?,"type":"message","role":"assistant","model":?,"content":[`, reply.ID, reply.Model)
}

func writeUsage(w *codec.Writer, usage llm.Usage) {
	w.Put(`"usage":{"input_tokens":?,"cache_creation_input_tokens":?,"cache_read_input_tokens":?,"output_tokens":?`,
		max(usage.Input-usage.CacheRead-usage.CacheWrite, 0), usage.CacheWrite, usage.CacheRead, usage.Output)
	if usage.Reasoning > 0 {
		w.Put(`"output_tokens_details":{"thinking_tokens":?}`, usage.Reasoning)
	}
	w.Put(`}`)
}

func stopName(stop llm.StopReason) string {
	switch stop {
	case llm.StopToolCalls:
		return "tool_use"
	case llm.StopLength:
		return "max_tokens"
	case llm.StopRefusal:
		return "refusal"
	case llm.StopPaused:
		return "pause_turn"
	default:
		return "end_turn"
	}
}

var errorTypes = map[int]string{
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	529:                              "overloaded_error",
}

// EncodeError writes an error.
func EncodeError(status int, message string) json.RawMessage {
	kind, ok := errorTypes[status]
	switch {
	case ok:
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	default:
		kind = "invalid_request_error"
	}
	return codec.Build(`{"type":"error","error":{"type":?,"message":?}}`, kind, message)
}
