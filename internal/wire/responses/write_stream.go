package responses

import (
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// eventWriter numbers the events of a stream, and knows which item they are about.
type eventWriter struct {
	*codec.Writer
	sequence int
	index    int
	item     outputItem
}

// EncodeStream writes a streamed reply.
func EncodeStream(w *codec.Writer, r *codec.Request, reply *llm.Response) {
	out := &eventWriter{Writer: w}
	snapshot := func(name, status string, items []outputItem) {
		out.begin(name)
		out.Put(`"response":`)
		writeResponse(w, r, reply, status, items)
		out.EndEvent()
	}
	snapshot("created", "in_progress", nil)
	snapshot("in_progress", "in_progress", nil)
	items := outputOf(r, reply)
	for index, item := range items {
		out.index, out.item = index, item
		out.wholeItem("output_item.added", false)
		switch item.kind {
		case messageItem:
			out.message()
		case reasoningItem:
			out.reasoning()
		case functionCall:
			out.args("function_call_arguments")
		case customCall:
			out.args("custom_tool_call_input")
		}
		out.wholeItem("output_item.done", true)
	}
	status := statusOf(reply.Stop, reply.Message)
	snapshot(status, status, items)
}

func (out *eventWriter) begin(name string) {
	out.Event("response." + name)
	out.Put(`"sequence_number":?`, out.sequence)
	out.sequence++
}

func (out *eventWriter) wholeItem(name string, done bool) {
	out.begin(name)
	out.Put(`"output_index":?,"item":`, out.index)
	out.item.write(out.Writer, done)
	out.EndEvent()
}

// open starts an event about the current item.
func (out *eventWriter) open(name, template string, args ...any) {
	out.begin(name)
	out.Put(`"item_id":?,"output_index":?`, out.item.id, out.index)
	out.Put(template, args...)
}

func (out *eventWriter) event(name, template string, args ...any) {
	out.open(name, template, args...)
	out.EndEvent()
}

func (out *eventWriter) message() {
	for i, part := range out.item.parts {
		name, delta, done := "output_text", `"content_index":?,"delta":?,"logprobs":[]`, `"content_index":?,"text":?,"logprobs":[]`
		if part.Kind == llm.PartRefusal {
			name, delta, done = "refusal", `"content_index":?,"delta":?`, `"content_index":?,"refusal":?`
		}
		out.open("content_part.added", `"content_index":?,"part":`, i)
		writeSpoken(out.Writer, part.Kind, "")
		out.EndEvent()
		for _, piece := range codec.Pieces(part.Text) {
			out.event(name+".delta", delta, i, piece)
		}
		out.event(name+".done", done, i, part.Text)
		out.open("content_part.done", `"content_index":?,"part":`, i)
		writeSpoken(out.Writer, part.Kind, part.Text)
		out.EndEvent()
	}
}

func (out *eventWriter) reasoning() {
	const part = `"summary_index":0,"part":{"type":"summary_text","text":?}`
	text := out.item.parts[0].Text
	if text == "" {
		return
	}
	out.event("reasoning_summary_part.added", part, "")
	for _, piece := range codec.Pieces(text) {
		out.event("reasoning_summary_text.delta", `"summary_index":0,"delta":?`, piece)
	}
	out.event("reasoning_summary_text.done", `"summary_index":0,"text":?`, text)
	out.event("reasoning_summary_part.done", part, text)
}

func (out *eventWriter) args(name string) {
	key, text := out.item.argsText()
	for _, piece := range codec.Pieces(text) {
		out.event(name+".delta", `"delta":?`, piece)
	}
	out.event(name+".done", `"name":?,?:?`, out.item.parts[0].Call.Name, key, text)
}
