package responses

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// The types of item that are written from a part's own fields.
const (
	messageItem   = "message"
	reasoningItem = "reasoning"
)

// outputItem is one item of a reply, ready to be written.
type outputItem struct {
	kind      string // empty for an item that is written as it was kept
	id        string
	namespace string
	parts     []llm.Part
}

func outputOf(r *codec.Request, reply *llm.Response) []outputItem {
	parts := reply.Message.Parts
	if len(parts) == 0 { // clients take an empty output for a failure
		parts = []llm.Part{{Kind: llm.PartText}}
	}
	var items []outputItem
	for i, group := range splitItems(parts) {
		item, native, prefix := outputItem{parts: group}, Dialect.Native(group[0]), ""
		switch {
		case isSpoken(group[0]):
			item.kind, prefix = messageItem, "msg_"
		case native.Get("type").IsSet():
		case group[0].Kind == llm.PartReasoning:
			item.kind, prefix = reasoningItem, "rs_"
		case group[0].Kind == llm.PartToolCall:
			form := r.Forms[group[0].Call.Name]
			item.kind, item.namespace, prefix = cmp.Or(form.Type, functionCall), cmp.Or(native.Str("namespace"), form.Namespace), "fc_"
		}
		item.id = cmp.Or(native.Str("id"), prefix+strings.TrimPrefix(reply.ID, "resp_")+"_"+strconv.Itoa(i))
		items = append(items, item)
	}
	return items
}

// write writes the item when it is done, or else as a stream announces it.
func (item outputItem) write(w *codec.Writer, done bool) {
	part := item.parts[0]
	if item.kind == "" {
		w.Put(`?`, Dialect.Native(part))
		return
	}
	status, parts := "completed", item.parts
	if !done {
		status, parts = "in_progress", nil
	}
	w.Put(`{"id":?,"type":?`, item.id, item.kind)
	switch item.kind {
	case messageItem:
		w.Put(`"status":?,"role":"assistant"`, status)
		w.PutText(`"phase":?`, Dialect.Native(part).Str("phase"))
		writeSpokenList(w, parts)
	case reasoningItem:
		w.Put(`"summary":[`)
		if done {
			w.PutText(`{"type":"summary_text","text":?}`, part.Text)
		}
		w.Put(`]`)
		w.PutText(`"encrypted_content":?`, part.Signature)
	default:
		w.Put(`"status":?,"call_id":?`, status, part.Call.ID)
		item.writeCall(w, done)
	}
	w.Put(`}`)
}

func (item outputItem) writeCall(w *codec.Writer, done bool) {
	call := item.parts[0].Call
	if builtIn, ok := builtIns[item.kind]; ok {
		args := codec.Args(call)
		if actions := args.Get("actions"); item.kind == computerCall && actions.IsArray() {
			w.Put(`"actions":?`, actions)
		} else {
			w.Put(`?:?`, builtIn.argsKey, args)
		}
		switch item.kind {
		case computerCall:
			w.Put(`"pending_safety_checks":[]`)
		case searchCall:
			w.Put(`"execution":"client"`)
		}
		return
	}
	key, text := item.argsText()
	if !done {
		text = ""
	}
	w.Put(`"name":?,?:?`, call.Name, key, text)
	w.PutText(`"namespace":?`, item.namespace)
}

// argsText returns the member that holds the arguments of a function or a custom tool, and their text.
func (item outputItem) argsText() (key, text string) {
	if item.kind == customCall {
		return "input", codec.Args(item.parts[0].Call).Get("input").TextOrJSON()
	}
	return "arguments", codec.ArgsText(item.parts[0].Call)
}

// EncodeReply writes a plain reply.
func EncodeReply(w *codec.Writer, r *codec.Request, reply *llm.Response) {
	writeResponse(w, r, reply, statusOf(reply.Stop, reply.Message), outputOf(r, reply))
}

func statusOf(stop llm.StopReason, message llm.Message) string {
	// A refusal in the model's own words is a complete reply; a filter's is not.
	if stop == llm.StopLength || stop == llm.StopRefusal && codec.Settle(llm.StopEnd, message.Parts) != llm.StopRefusal {
		return "incomplete"
	}
	return "completed"
}

func writeResponse(w *codec.Writer, r *codec.Request, reply *llm.Response, status string, items []outputItem) {
	w.Put(`{"id":?,"object":"response","created_at":?,"status":?,"model":?,"error":null`, reply.ID, codec.Created, status, reply.Model)
	switch {
	case status != "incomplete":
		w.Put(`"incomplete_details":null`)
	case reply.Stop == llm.StopLength:
		w.Put(`"incomplete_details":{"reason":"max_output_tokens"}`)
	default:
		w.Put(`"incomplete_details":{"reason":"content_filter"}`)
	}
	w.Put(`"output":[`)
	for _, item := range items {
		item.write(w, true)
	}
	w.Put(`],"instructions":null,"metadata":{},"parallel_tool_calls":true,"temperature":1,"top_p":1,"tool_choice":"auto","tools":[]`)
	writeFormat(w, r.Output)
	if status == "in_progress" {
		w.Put(`"usage":null}`)
		return
	}
	usage := codec.UsageOrZero(reply)
	w.Put(`"usage":{"input_tokens":?,"input_tokens_details":{"cached_tokens":?,"cache_write_tokens":?}`, usage.Input, usage.CacheRead, usage.CacheWrite)
	w.Put(`"output_tokens":?,"output_tokens_details":{"reasoning_tokens":?},"total_tokens":?}}`, usage.Output, usage.Reasoning, usage.Input+usage.Output)
}
