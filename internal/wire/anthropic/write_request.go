package anthropic

import (
	"cmp"
	"errors"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// defaultMaxTokens stands in for a limit that the API requires. Every model accepts it.
const defaultMaxTokens = 4096

// EncodeRequest writes a request's body and returns its path.
func EncodeRequest(w *codec.Writer, r llm.Request, stream bool) string {
	w.Put(`{"model":?,"max_tokens":?`, r.Model, cmp.Or(max(r.MaxTokens, 0), defaultMaxTokens))
	system, turns := codec.Turns(r.Messages, writable)
	if len(system) > 0 {
		writeContent(w, "system", system)
	}
	w.Put(`"messages":[`)
	for _, turn := range turns {
		w.Put(`{"role":?`, string(turn.Role))
		writeContent(w, "content", turn.Parts)
		w.Put(`}`)
	}
	w.Put(`]`)
	writeTools(w, r.Tools)
	switch {
	case r.ToolChoice.Name != "":
		w.Put(`"tool_choice":{"type":"tool","name":?}`, r.ToolChoice.Name)
	case r.ToolChoice.Required:
		w.Put(`"tool_choice":{"type":"any"}`)
	case r.ToolChoice.None:
		w.Put(`"tool_choice":{"type":"none"}`)
	}
	switch {
	case r.Output == nil:
	case len(r.Output.Schema) == 0:
		w.Fail(errors.New("the API has no JSON output without a schema; give the output one"))
	default:
		w.Put(`"output_config":{"format":{"type":"json_schema","schema":?}}`, r.Output.Schema)
	}
	if r.Temperature != nil {
		w.Put(`"temperature":?`, *r.Temperature)
	}
	if stream {
		w.Put(`"stream":true`)
	}
	w.Put(`}`)
	return "/v1/messages"
}

func writeTools(w *codec.Writer, tools []llm.Tool) {
	if len(tools) == 0 {
		return
	}
	w.Put(`"tools":[`)
	for _, tool := range tools {
		w.Put(`{"name":?`, tool.Name)
		w.PutText(`"description":?`, tool.Description)
		w.Put(`"input_schema":?}`, codec.SchemaOrEmpty(tool))
	}
	w.Put(`]`)
}

// writable leaves out what the API refuses: empty text, and thinking that it did not sign.
func writable(part llm.Part) bool {
	switch part.Kind {
	case llm.PartText, llm.PartRefusal:
		return part.Text != ""
	case llm.PartReasoning:
		return part.Signature != "" && !Dialect.Foreign(part)
	case llm.PartOpaque, llm.PartProviderTool:
		return Dialect.Native(part).IsSet()
	default:
		return true
	}
}

func writeContent(w *codec.Writer, key string, parts []llm.Part) {
	if len(parts) == 1 && parts[0].Kind == llm.PartText {
		w.Put(`?:?`, key, parts[0].Text)
		return
	}
	w.Put(`?:[`, key)
	for _, part := range parts {
		writeBlock(w, part)
	}
	w.Put(`]`)
}

func writeBlock(w *codec.Writer, part llm.Part) {
	if native := Dialect.Native(part); native.IsSet() {
		w.Put(`?`, native)
		return
	}
	switch part.Kind {
	case llm.PartText, llm.PartRefusal:
		w.Put(`{"type":"text","text":?}`, part.Text)
	case llm.PartReasoning:
		w.Put(`{"type":"thinking","thinking":?,"signature":?}`, part.Text, part.Signature)
	case llm.PartMedia:
		writeMedia(w, *part.Media)
	case llm.PartToolCall:
		w.Put(`{"type":"tool_use","id":?,"name":?,"input":?}`, part.Call.ID, part.Call.Name, codec.Args(part.Call))
	case llm.PartToolResult:
		w.Put(`{"type":"tool_result","tool_use_id":?`, part.Result.CallID)
		content := codec.AppendText(nil, llm.PartText, part.Result.Text)
		for _, media := range part.Result.Media {
			content = append(content, codec.MediaPart(media))
		}
		if len(content) > 0 {
			writeContent(w, "content", content)
		}
		if part.Result.IsError {
			w.Put(`"is_error":true`)
		}
		w.Put(`}`)
	}
}

func writeMedia(w *codec.Writer, media llm.Media) {
	kind := "document"
	if codec.IsImage(media) {
		kind = "image"
	}
	w.Put(`{"type":?,"source":`, kind)
	switch {
	case len(media.Data) > 0 && media.Type == "text/plain" && utf8.Valid(media.Data):
		w.Put(`{"type":"text","media_type":"text/plain","data":?}`, string(media.Data))
	case len(media.Data) > 0:
		w.Put(`{"type":"base64","media_type":?,"data":?}`, media.Type, codec.Base64(media.Data))
	case media.FileID != "":
		w.Put(`{"type":"file","file_id":?}`, media.FileID)
	default:
		w.Put(`{"type":"url","url":?}`, media.URL)
	}
	w.Put(`}`)
}
