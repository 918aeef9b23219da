package chat

import (
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// layout is an assistant's message, sorted into the members that this dialect has.
type layout struct {
	text, refusal, reasoning string
	members                  codec.Value // a host's own members for reasoning
	before, after            []llm.Part  // content items around the text
	calls                    []llm.Part
	forms                    map[string]codec.ToolForm
}

func layOut(message llm.Message, forms map[string]codec.ToolForm) layout {
	l := layout{forms: forms}
	for _, part := range message.Parts {
		switch native := Dialect.Native(part); part.Kind {
		case llm.PartText:
			l.text += part.Text
		case llm.PartRefusal:
			l.refusal += part.Text
		case llm.PartToolCall:
			l.calls = append(l.calls, part)
		case llm.PartMedia:
			l.after = append(l.after, part)
		case llm.PartOpaque:
			if native.IsSet() {
				l.after = append(l.after, part)
			}
		case llm.PartReasoning:
			switch {
			case part.Native == nil:
				l.reasoning += part.Text
			case native.IsString():
				l.text = native.Text() + l.text
			case native.Get("type").IsSet():
				l.before = append(l.before, part)
			case native.IsObject():
				l.members = native
			}
		}
	}
	return l
}

func (l *layout) form(call llm.Part) string {
	if call.Native != nil {
		return Dialect.Native(call).Str("type")
	}
	return l.forms[call.Call.Name].Type
}

// legacy reports whether the calls are written as function_call, which holds only one.
func (l *layout) legacy() bool { return len(l.calls) == 1 && l.form(l.calls[0]) == legacyForm }

// write writes the message without its braces.
func (l *layout) write(w *codec.Writer) {
	w.Put(`"role":"assistant"`)
	switch {
	case len(l.before)+len(l.after) > 0:
		writeItems(w, append(codec.AppendText(l.before, llm.PartText, l.text), l.after...))
	case l.text == "" && (len(l.calls) > 0 || l.refusal != ""):
		w.Put(`"content":null`)
	default:
		w.Put(`"content":?`, l.text)
	}
	w.PutText(`"refusal":?`, l.refusal)
	w.PutText(`"reasoning_content":?`, l.reasoning)
	w.PutMembers(l.members)
	switch {
	case l.legacy():
		w.Put(`"function_call":{"name":?,"arguments":?}`, l.calls[0].Call.Name, l.args(l.calls[0]))
	case len(l.calls) > 0:
		w.Put(`"tool_calls":[`)
		for _, call := range l.calls {
			w.Put(`{`)
			l.writeCall(w, call, l.args(call))
			w.Put(`}`)
		}
		w.Put(`]`)
	}
}

func (l *layout) args(call llm.Part) string {
	if l.form(call) == customForm {
		return codec.Args(call.Call).Get("input").TextOrJSON()
	}
	return codec.ArgsText(call.Call)
}

func (l *layout) writeCall(w *codec.Writer, call llm.Part, args string) {
	if l.form(call) == customForm {
		w.Put(`"id":?,"type":"custom","custom":{"name":?,"input":?}`, call.Call.ID, call.Call.Name, args)
	} else {
		w.Put(`"id":?,"type":"function","function":{"name":?,"arguments":?}`, call.Call.ID, call.Call.Name, args)
	}
	w.PutText(`"extra_content":{"google":{"thought_signature":?}}`, call.Signature)
}

// writeContent writes plain text as a string, which every host takes.
func writeContent(w *codec.Writer, parts []llm.Part) {
	switch {
	case len(parts) == 0:
		w.Put(`"content":""`)
	case len(parts) == 1 && parts[0].Kind == llm.PartText:
		w.Put(`"content":?`, parts[0].Text)
	default:
		writeItems(w, parts)
	}
}

func writeItems(w *codec.Writer, parts []llm.Part) {
	w.Put(`"content":[`)
	for _, part := range parts {
		switch native := Dialect.Native(part); {
		case native.IsSet():
			w.Put(`?`, native)
		case part.Kind == llm.PartMedia:
			writeMedia(w, *part.Media)
		case part.Kind == llm.PartText || part.Kind == llm.PartRefusal:
			w.Put(`{"type":"text","text":?}`, part.Text)
		}
	}
	w.Put(`]`)
}

func writeMedia(w *codec.Writer, media llm.Media) {
	format, audio := strings.CutPrefix(media.Type, "audio/")
	switch {
	case media.FileID != "":
		w.Put(`{"type":"file","file":{"file_id":?}}`, media.FileID)
	case codec.IsImage(media):
		w.Put(`{"type":"image_url","image_url":{"url":?}}`, codec.URL(media))
	case audio && len(media.Data) > 0:
		if format == "mpeg" {
			format = "mp3"
		}
		w.Put(`{"type":"input_audio","input_audio":{"data":?,"format":?}}`, codec.Base64(media.Data), format)
	default:
		w.Put(`{"type":"file","file":{"filename":?,"file_data":?}}`, codec.FileName(media), codec.URL(media))
	}
}
