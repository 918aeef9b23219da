//go:build linux

package agents_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// These writers share no code with Offbook's codecs, so that a recording holds bytes that Offbook did not write.

type object = map[string]any

const inputTokens, outputTokens = 1200, 40

// tokens cuts text so finely that no path or id stays whole.
func tokens(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 4) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func writeJSON(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, jsonText(body))
}

func writeEvent(w http.ResponseWriter, name string, data object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", jsonText(data))
	_ = http.NewResponseController(w).Flush() // A client may hang up.
}

func writeAnthropic(w http.ResponseWriter, model string, s step) {
	content, stop := []object{}, "end_turn"
	if s.Say != "" {
		content = append(content, object{"type": "text", "text": s.Say})
	}
	if s.Call != nil {
		content = append(content, object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": s.Call.Tool, "input": s.Call.Args})
		stop = "tool_use"
	}
	writeJSON(w, object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": model, "content": content,
		"stop_reason": stop, "usage": object{"input_tokens": inputTokens, "output_tokens": outputTokens},
	})
}

// writeGemini streams text in pieces and a call whole, as the Gemini API does.
func writeGemini(w http.ResponseWriter, stream bool, s step) {
	var parts []object
	for _, piece := range tokens(s.Say) {
		parts = append(parts, object{"text": piece})
	}
	if s.Call != nil {
		parts = append(parts, object{"functionCall": object{"name": s.Call.Tool, "args": s.Call.Args}, "thoughtSignature": rand.Text()})
	}
	chunk := func(parts []object, last bool) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
		usage := object{"promptTokenCount": inputTokens, "totalTokenCount": inputTokens}
		if last {
			candidate["finishReason"] = "STOP"
			usage["candidatesTokenCount"], usage["totalTokenCount"] = outputTokens, inputTokens+outputTokens
		}
		return object{"candidates": []object{candidate}, "usageMetadata": usage}
	}
	if !stream {
		writeJSON(w, chunk(parts, true))
		return
	}
	for i := range parts {
		writeEvent(w, "", chunk(parts[i:i+1], i == len(parts)-1))
	}
}

// responsesReply writes one reply of the Responses API. Unless it is streamed, only the end is sent.
type responsesReply struct {
	w         http.ResponseWriter
	stream    bool
	id, model string
	output    []object
	sequence  int
}

func beginResponses(w http.ResponseWriter, model string, stream bool) *responsesReply {
	r := &responsesReply{w: w, stream: stream, id: "resp_" + rand.Text(), model: model, output: []object{}}
	r.event("created", object{"response": r.response("in_progress")})
	return r
}

func (r *responsesReply) finish(s step) {
	if s.Say != "" {
		r.message(s.Say)
	}
	if s.Call != nil {
		r.call(s.Call)
	}
	response := r.response("completed")
	response["usage"] = object{
		"input_tokens": inputTokens, "input_tokens_details": object{"cached_tokens": 0},
		"output_tokens": outputTokens, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": inputTokens + outputTokens,
	}
	if r.event("completed", object{"response": response}); !r.stream {
		writeJSON(r.w, response)
	}
}

func (r *responsesReply) response(status string) object {
	return object{"id": r.id, "object": "response", "created_at": 1, "model": r.model, "status": status, "output": r.output}
}

func (r *responsesReply) event(name string, data object) {
	if !r.stream {
		return
	}
	data["type"], data["sequence_number"] = "response."+name, r.sequence
	r.sequence++
	writeEvent(r.w, "response."+name, data)
}

func (r *responsesReply) itemEvent(name string, item, data object) {
	data["output_index"], data["item_id"] = len(r.output), item["id"]
	r.event(name, data)
}

func (r *responsesReply) add(item object) {
	item["status"] = "in_progress"
	r.event("output_item.added", object{"output_index": len(r.output), "item": item})
}

func (r *responsesReply) done(item object) {
	item["status"] = "completed"
	r.event("output_item.done", object{"output_index": len(r.output), "item": item})
	r.output = append(r.output, item)
}

func (r *responsesReply) message(text string) {
	item := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "content": []object{}}
	part := object{"type": "output_text", "text": "", "annotations": []object{}}
	r.add(item)
	r.itemEvent("content_part.added", item, object{"content_index": 0, "part": part})
	for _, piece := range tokens(text) {
		r.itemEvent("output_text.delta", item, object{"content_index": 0, "delta": piece})
	}
	part["text"], item["content"] = text, []object{part}
	r.itemEvent("output_text.done", item, object{"content_index": 0, "text": text})
	r.itemEvent("content_part.done", item, object{"content_index": 0, "part": part})
	r.done(item)
}

// call takes a tool whose argument is `input` for a custom one, as a script writes those.
func (r *responsesReply) call(c *call) {
	prefix, kind, events, key, text := "fc_", "function_call", "function_call_arguments", "arguments", jsonText(c.Args)
	if input, ok := c.Args["input"].(string); ok {
		prefix, kind, events, key, text = "ctc_", "custom_tool_call", "custom_tool_call_input", "input", input
	}
	item := object{"id": prefix + rand.Text(), "type": kind, "call_id": "call_" + rand.Text(), "name": c.Tool, key: ""}
	r.add(item)
	for _, piece := range tokens(text) {
		r.itemEvent(events+".delta", item, object{"delta": piece})
	}
	item[key] = text
	r.itemEvent(events+".done", item, object{key: text})
	r.done(item)
}
