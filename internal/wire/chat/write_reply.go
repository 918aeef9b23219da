package chat

import (
	"encoding/json"
	"net/http"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// choice is one of a reply's messages, ready to be written.
type choice struct {
	layout
	finish string
}

func choicesOf(r *codec.Request, reply *llm.Response) []choice {
	choices := []choice{newChoice(r, reply.Message, reply.Stop)}
	for _, message := range reply.Alternatives {
		choices = append(choices, newChoice(r, message, codec.Settle(llm.StopEnd, message.Parts)))
	}
	return choices
}

func newChoice(r *codec.Request, message llm.Message, stop llm.StopReason) choice {
	c := choice{layout: layOut(message, r.Forms), finish: "stop"}
	switch {
	case stop == llm.StopLength:
		c.finish = "length"
	case stop == llm.StopRefusal && c.refusal == "":
		c.finish = "content_filter"
	case c.legacy():
		c.finish = "function_call"
	case stop == llm.StopToolCalls:
		c.finish = "tool_calls"
	}
	return c
}

// EncodeReply writes a plain reply.
func EncodeReply(w *codec.Writer, r *codec.Request, reply *llm.Response) {
	w.Put(`{"id":?,"object":"chat.completion","created":?,"model":?,"choices":[`, reply.ID, codec.Created, reply.Model)
	for i, c := range choicesOf(r, reply) {
		w.Put(`{"index":?,"message":{`, i)
		c.write(w)
		if c.refusal == "" {
			w.Put(`"refusal":null`)
		}
		w.Put(`},"logprobs":null,"finish_reason":?}`, c.finish)
	}
	w.Put(`]`)
	writeUsage(w, codec.UsageOrZero(reply))
	w.Put(`}`)
}

// chunker writes the chunks of one choice.
type chunker struct {
	w     *codec.Writer
	reply *llm.Response
	index int
}

// EncodeStream writes a streamed reply.
func EncodeStream(w *codec.Writer, r *codec.Request, reply *llm.Response) {
	out := chunker{w: w, reply: reply}
	for i, c := range choicesOf(r, reply) {
		out.index = i
		out.choice(c)
	}
	if r.StreamUsage {
		out.head()
		w.Put(`"choices":[]`)
		writeUsage(w, codec.UsageOrZero(reply))
		w.EndEvent()
	}
	w.Frame("data: [DONE]\n\n")
}

func (out chunker) choice(c choice) {
	if c.text == "" && (len(c.calls) > 0 || c.refusal != "") {
		out.delta(`"role":"assistant","content":null,"refusal":null`)
	} else {
		out.delta(`"role":"assistant","content":"","refusal":null`)
	}
	if c.members.IsSet() {
		out.open()
		out.w.PutMembers(c.members)
		out.close()
	}
	out.pieces(`"reasoning_content":?`, c.reasoning)
	out.items(c.before)
	out.pieces(`"content":?`, c.text)
	out.items(c.after)
	out.pieces(`"refusal":?`, c.refusal)
	for i, call := range c.calls {
		out.call(&c.layout, i, call)
	}
	out.head()
	out.w.Put(`"choices":[{"index":?,"delta":{},"logprobs":null,"finish_reason":?}]`, out.index, c.finish)
	out.w.EndEvent()
}

func (out chunker) call(l *layout, index int, call llm.Part) {
	if l.legacy() {
		out.delta(`"function_call":{"name":?,"arguments":""}`, call.Call.Name)
		out.pieces(`"function_call":{"arguments":?}`, l.args(call))
		return
	}
	out.open()
	out.w.Put(`"tool_calls":[{"index":?`, index)
	l.writeCall(out.w, call, "")
	out.w.Put(`}]`)
	out.close()
	template := `"tool_calls":[{"index":?,"function":{"arguments":?}}]`
	if l.form(call) == customForm {
		template = `"tool_calls":[{"index":?,"custom":{"input":?}}]`
	}
	for _, piece := range codec.Pieces(l.args(call)) {
		out.delta(template, index, piece)
	}
}

func (out chunker) items(parts []llm.Part) {
	if len(parts) > 0 {
		out.open()
		writeItems(out.w, parts)
		out.close()
	}
}

func (out chunker) pieces(template, text string) {
	for _, piece := range codec.Pieces(text) {
		out.delta(template, piece)
	}
}

func (out chunker) delta(template string, args ...any) {
	out.open()
	out.w.Put(template, args...)
	out.close()
}

func (out chunker) head() {
	out.w.Frame("data: ")
	out.w.Put(`{"id":?,"object":"chat.completion.chunk","created":?,"model":?`, out.reply.ID, codec.Created, out.reply.Model)
}

func (out chunker) open() {
	out.head()
	out.w.Put(`"choices":[{"index":?,"delta":{`, out.index)
}

func (out chunker) close() {
	out.w.Put(`},"logprobs":null,"finish_reason":null}]`)
	out.w.EndEvent()
}

// EncodeError writes an error, as both of OpenAI's dialects do.
func EncodeError(status int, message string) json.RawMessage {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return codec.Build(`{"error":{"message":?,"type":?,"param":null,"code":null}}`, message, kind)
}
