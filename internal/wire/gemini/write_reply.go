package gemini

import (
	"encoding/json"
	"net/http"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeReply writes a plain reply.
func EncodeReply(w *codec.Writer, _ *codec.Request, reply *llm.Response) {
	writeLast(w, reply, replyParts(reply.Message))
}

// EncodeStream writes a streamed reply. Text comes in pieces; calls come whole and together.
func EncodeStream(w *codec.Writer, r *codec.Request, reply *llm.Response) {
	start, between, end := "data: ", "\r\n\r\ndata: ", "\r\n\r\n"
	if r.JSONArray {
		start, between, end = "[", ",\r\n", "]"
	}
	chunks := chunksOf(replyParts(reply.Message))
	w.Frame(start)
	for _, parts := range chunks[:len(chunks)-1] {
		w.Put(`{"candidates":[`)
		writeCandidate(w, 0, parts, "")
		w.Put(`],"modelVersion":?,"responseId":?}`, reply.Model, reply.ID)
		w.Frame(between)
	}
	writeLast(w, reply, chunks[len(chunks)-1])
	w.Frame(end)
}

func chunksOf(parts []llm.Part) [][]llm.Part {
	var chunks [][]llm.Part
	for i, part := range parts {
		switch {
		case part.Kind == llm.PartToolCall && i > 0 && parts[i-1].Kind == llm.PartToolCall:
			chunks[len(chunks)-1] = append(chunks[len(chunks)-1], part)
		case part.Text == "" || part.Signature != "":
			chunks = append(chunks, []llm.Part{part})
		default:
			for _, piece := range codec.Pieces(part.Text) {
				chunks = append(chunks, []llm.Part{{Kind: part.Kind, Text: piece}})
			}
		}
	}
	return chunks
}

// replyParts returns at least one part, as clients take a candidate without any for a failure.
func replyParts(message llm.Message) []llm.Part {
	var parts []llm.Part
	for _, part := range message.Parts {
		if writable(part) {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return []llm.Part{{Kind: llm.PartText}}
	}
	return parts
}

// writeLast writes the chunk that ends a reply, with its alternatives and usage.
func writeLast(w *codec.Writer, reply *llm.Response, parts []llm.Part) {
	w.Put(`{"candidates":[`)
	writeCandidate(w, 0, parts, finishName(reply.Stop))
	for i, message := range reply.Alternatives {
		writeCandidate(w, i+1, replyParts(message), "STOP")
	}
	usage := codec.UsageOrZero(reply)
	w.Put(`],"usageMetadata":{"promptTokenCount":?,"candidatesTokenCount":?,"totalTokenCount":?`,
		usage.Input, max(usage.Output-usage.Reasoning, 0), usage.Input+usage.Output)
	if usage.CacheRead > 0 {
		w.Put(`"cachedContentTokenCount":?`, usage.CacheRead)
	}
	if usage.Reasoning > 0 {
		w.Put(`"thoughtsTokenCount":?`, usage.Reasoning)
	}
	w.Put(`},"modelVersion":?,"responseId":?}`, reply.Model, reply.ID)
}

func writeCandidate(w *codec.Writer, index int, parts []llm.Part, finish string) {
	w.Put(`{"content":{"role":"model","parts":[`)
	for _, part := range parts {
		writePart(w, part)
	}
	w.Put(`]}`)
	w.PutText(`"finishReason":?`, finish)
	w.Put(`"index":?}`, index)
}

func finishName(stop llm.StopReason) string {
	switch stop {
	case llm.StopLength:
		return "MAX_TOKENS"
	case llm.StopRefusal:
		return "SAFETY"
	case llm.StopOther:
		return "OTHER"
	default:
		return "STOP"
	}
}

var errorStatuses = map[int]string{
	http.StatusUnauthorized:       "UNAUTHENTICATED",
	http.StatusForbidden:          "PERMISSION_DENIED",
	http.StatusNotFound:           "NOT_FOUND",
	http.StatusConflict:           "ABORTED",
	http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
	http.StatusServiceUnavailable: "UNAVAILABLE",
	http.StatusGatewayTimeout:     "DEADLINE_EXCEEDED",
}

// EncodeError writes an error.
func EncodeError(status int, message string) json.RawMessage {
	name, ok := errorStatuses[status]
	switch {
	case ok:
	case status >= http.StatusInternalServerError:
		name = "INTERNAL"
	default:
		name = "INVALID_ARGUMENT"
	}
	return codec.Build(`{"error":{"code":?,"message":?,"status":?}}`, status, message, name)
}
