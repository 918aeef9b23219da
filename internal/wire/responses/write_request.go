package responses

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeRequest writes a request's body and returns its path.
func EncodeRequest(w *codec.Writer, r llm.Request, stream bool) string {
	w.Put(`{"model":?,"input":[`, r.Model)
	var calls codec.Calls
	for _, message := range r.Messages {
		switch message.Role {
		case llm.RoleAssistant:
			calls.Note(message)
			writeAssistant(w, message.Parts)
		case llm.RoleTool:
			for _, part := range message.Parts {
				call, _ := calls.Answer(part.Result)
				writeResult(w, cmp.Or(Dialect.Native(call).Str("type"), functionCall), part.Result)
			}
		default:
			writeMessage(w, message)
		}
	}
	w.Put(`]`)
	writeTools(w, r.Tools)
	writeToolChoice(w, r.ToolChoice)
	if r.Output != nil {
		writeFormat(w, r.Output)
	}
	if r.MaxTokens > 0 {
		w.Put(`"max_output_tokens":?`, r.MaxTokens)
	}
	if r.Temperature != nil {
		w.Put(`"temperature":?`, *r.Temperature)
	}
	if stream {
		w.Put(`"stream":true`)
	}
	w.Put(`}`)
	return "/v1/responses"
}

func writeTools(w *codec.Writer, tools []llm.Tool) {
	if len(tools) == 0 {
		return
	}
	w.Put(`"tools":[`)
	for _, tool := range tools {
		w.Put(`{"type":"function","name":?`, tool.Name)
		w.PutText(`"description":?`, tool.Description)
		// Unlike the other dialects, this one is strict by default, which makes every argument required.
		w.Put(`"parameters":?,"strict":false}`, codec.SchemaOrEmpty(tool))
	}
	w.Put(`]`)
}

func writeToolChoice(w *codec.Writer, choice llm.ToolChoice) {
	switch {
	case choice.Name != "":
		w.Put(`"tool_choice":{"type":"function","name":?}`, choice.Name)
	case choice.Required:
		w.Put(`"tool_choice":"required"`)
	case choice.None:
		w.Put(`"tool_choice":"none"`)
	}
}

func writeFormat(w *codec.Writer, output *llm.Output) {
	switch {
	case output == nil:
		w.Put(`"text":{"format":{"type":"text"}}`)
	case len(output.Schema) == 0:
		w.Put(`"text":{"format":{"type":"json_object"}}`)
	default:
		w.Put(`"text":{"format":{"type":"json_schema","name":?,"schema":?,"strict":?}}`, cmp.Or(output.Name, "output"), output.Schema, output.Strict)
	}
}

// isItem tells an opaque item from an opaque piece of a message's content.
func isItem(part llm.Part) bool {
	kind := Dialect.Native(part).Str("type")
	return part.Kind == llm.PartOpaque && !strings.HasPrefix(kind, "input_") && !strings.HasPrefix(kind, "output_")
}

func writeMessage(w *codec.Writer, message llm.Message) {
	if len(message.Parts) == 1 && isItem(message.Parts[0]) && !Dialect.Foreign(message.Parts[0]) {
		w.Put(`?`, Dialect.Native(message.Parts[0]))
		return
	}
	w.Put(`{"role":?`, string(message.Role))
	writeContent(w, "content", message.Parts)
	w.Put(`}`)
}

func writeContent(w *codec.Writer, key string, parts []llm.Part) {
	if len(parts) == 0 || len(parts) == 1 && parts[0].Kind == llm.PartText {
		w.Put(`?:?`, key, llm.Message{Parts: parts}.Text())
		return
	}
	w.Put(`?:[`, key)
	for _, part := range parts {
		switch {
		case part.Kind == llm.PartMedia:
			writeMedia(w, *part.Media)
		case part.Kind == llm.PartText || part.Kind == llm.PartRefusal:
			w.Put(`{"type":"input_text","text":?}`, part.Text)
		case part.Kind == llm.PartOpaque && !Dialect.Foreign(part):
			w.Put(`?`, Dialect.Native(part))
		}
	}
	w.Put(`]`)
}

func writeMedia(w *codec.Writer, media llm.Media) {
	switch {
	case codec.IsImage(media):
		w.Put(`{"type":"input_image","detail":"auto"`)
		w.PutText(`"image_url":?`, codec.URL(media))
	case len(media.Data) > 0:
		w.Put(`{"type":"input_file","filename":?,"file_data":?`, codec.FileName(media), codec.URL(media))
	default:
		w.Put(`{"type":"input_file"`)
		w.PutText(`"file_url":?`, media.URL)
	}
	w.PutText(`"file_id":?`, media.FileID)
	w.Put(`}`)
}

// splitItems groups an assistant's parts by the item that they are written as.
func splitItems(parts []llm.Part) [][]llm.Part {
	var items [][]llm.Part
	for _, part := range parts {
		last := len(items) - 1
		switch {
		case isSpoken(part) && last >= 0 && isSpoken(items[last][0]) && bytes.Equal(header(part), header(items[last][0])):
			items[last] = append(items[last], part)
		case isSpoken(part), part.Kind == llm.PartToolCall, part.Kind == llm.PartReasoning && part.Native == nil,
			Dialect.Native(part).IsSet() && (part.Kind != llm.PartOpaque || isItem(part)):
			items = append(items, []llm.Part{part})
		}
	}
	return items
}

func isSpoken(part llm.Part) bool { return part.Kind == llm.PartText || part.Kind == llm.PartRefusal }

func header(part llm.Part) []byte { return Dialect.Native(part).JSON() }

func writeAssistant(w *codec.Writer, parts []llm.Part) {
	for _, item := range splitItems(parts) {
		switch part, native := item[0], Dialect.Native(item[0]); {
		case isSpoken(part) && native.Get("id").IsSet():
			w.Put(`{"type":"message","role":"assistant","status":"completed"`)
			w.PutMembers(native)
			writeSpokenList(w, item)
			w.Put(`}`)
		case isSpoken(part):
			w.Put(`{"role":"assistant"`)
			w.PutMembers(native)
			w.Put(`"content":?}`, llm.Message{Parts: item}.Text())
		case native.Get("type").IsSet():
			w.Put(`?`, native)
		case part.Kind == llm.PartToolCall:
			w.Put(`{"type":"function_call"`)
			w.PutMembers(native)
			w.Put(`"call_id":?,"name":?,"arguments":?}`, part.Call.ID, part.Call.Name, codec.ArgsText(part.Call))
		}
		// What is left is reasoning that this API did not write, and would refuse.
	}
}

func writeSpokenList(w *codec.Writer, parts []llm.Part) {
	w.Put(`"content":[`)
	for _, part := range parts {
		writeSpoken(w, part.Kind, part.Text)
	}
	w.Put(`]`)
}

func writeSpoken(w *codec.Writer, kind llm.PartKind, text string) {
	if kind == llm.PartRefusal {
		w.Put(`{"type":"refusal","refusal":?}`, text)
	} else {
		w.Put(`{"type":"output_text","text":?,"annotations":[],"logprobs":[]}`, text)
	}
}

// writeResult writes the item that answers a call of the given type.
func writeResult(w *codec.Writer, call string, result *llm.ToolResult) {
	if call == searchCall {
		w.Put(`{"type":"tool_search_output","execution":"client","status":"completed","call_id":?,"tools":?}`, result.CallID, json.RawMessage(result.Text))
		return
	}
	w.Put(`{"type":?,"call_id":?`, call+"_output", result.CallID)
	switch call {
	case computerCall:
		if len(result.Media) != 1 {
			w.Fail(fmt.Errorf("the result of the computer call %s must hold one screenshot", result.CallID))
			return
		}
		w.Put(`"output":{"type":"computer_screenshot"`)
		w.PutText(`"image_url":?`, codec.URL(result.Media[0]))
		w.PutText(`"file_id":?`, result.Media[0].FileID)
		w.Put(`}`)
	case shellCall:
		w.Put(`"output":?`, json.RawMessage(result.Text))
	case patchCall:
		status := "completed"
		if result.IsError {
			status = "failed"
		}
		w.Put(`"status":?,"output":?`, status, result.Text)
	default:
		content := codec.AppendText(nil, llm.PartText, result.Text)
		for _, media := range result.Media {
			content = append(content, codec.MediaPart(media))
		}
		writeContent(w, "output", content)
	}
	w.Put(`}`)
}
