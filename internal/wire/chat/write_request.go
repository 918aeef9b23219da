package chat

import (
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeRequest writes a request's body and returns its path.
func EncodeRequest(w *codec.Writer, r llm.Request, stream bool) string {
	w.Put(`{"model":?,"messages":[`, r.Model)
	writeMessages(w, r.Messages)
	w.Put(`]`)
	if len(r.Tools) > 0 {
		w.Put(`"tools":[`)
		for _, tool := range r.Tools {
			w.Put(`{"type":"function","function":{"name":?`, tool.Name)
			w.PutText(`"description":?`, tool.Description)
			if len(tool.Schema) > 0 {
				w.Put(`"parameters":?`, tool.Schema)
			}
			w.Put(`}}`)
		}
		w.Put(`]`)
	}
	switch {
	case r.ToolChoice.Name != "":
		w.Put(`"tool_choice":{"type":"function","function":{"name":?}}`, r.ToolChoice.Name)
	case r.ToolChoice.Required:
		w.Put(`"tool_choice":"required"`)
	case r.ToolChoice.None:
		w.Put(`"tool_choice":"none"`)
	}
	switch {
	case r.Output == nil:
	case len(r.Output.Schema) == 0:
		w.Put(`"response_format":{"type":"json_object"}`)
	default:
		w.Put(`"response_format":{"type":"json_schema","json_schema":{"name":?,"schema":?,"strict":?}}`,
			cmp.Or(r.Output.Name, "output"), r.Output.Schema, r.Output.Strict)
	}
	if r.MaxTokens > 0 {
		w.Put(`?:?`, maxTokensField(r.Model), r.MaxTokens)
	}
	if r.Temperature != nil {
		w.Put(`"temperature":?`, *r.Temperature)
	}
	if stream {
		w.Put(`"stream":true,"stream_options":{"include_usage":true}`)
	}
	w.Put(`}`)
	return "/v1/chat/completions"
}

// maxTokensField goes by the model's name: OpenAI's reasoning models refuse the
// older field, and many other hosts know no other.
func maxTokensField(model string) string {
	oSeries := len(model) > 1 && model[0] == 'o' && '1' <= model[1] && model[1] <= '9'
	if oSeries || strings.HasPrefix(model, "gpt-") && !strings.HasPrefix(model, "gpt-oss") {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

func writeMessages(w *codec.Writer, messages []llm.Message) {
	var calls codec.Calls
	var media []llm.Part
	for i, message := range messages {
		switch message.Role {
		case llm.RoleAssistant:
			calls.Note(message)
			l := layOut(message, nil)
			w.Put(`{`)
			l.write(w)
			w.Put(`}`)
		case llm.RoleTool:
			for _, part := range message.Parts {
				writeResult(w, part.Result, &calls)
				for _, item := range part.Result.Media {
					media = append(media, codec.MediaPart(item))
				}
			}
		default:
			writeMessage(w, message)
		}
		// A tool message holds only text, so media follows the last result as the user's.
		if len(media) > 0 && (i+1 == len(messages) || messages[i+1].Role != llm.RoleTool) {
			writeMessage(w, llm.Message{Role: llm.RoleUser, Parts: media})
			media = nil
		}
	}
}

func writeMessage(w *codec.Writer, message llm.Message) {
	w.Put(`{"role":?`, string(message.Role))
	writeContent(w, message.Parts)
	w.Put(`}`)
}

func writeResult(w *codec.Writer, result *llm.ToolResult, calls *codec.Calls) {
	if call, name := calls.Answer(result); Dialect.Native(call).Str("type") == legacyForm {
		w.Put(`{"role":"function","name":?,"content":?}`, name, result.Text)
	} else {
		w.Put(`{"role":"tool","tool_call_id":?,"content":?}`, result.CallID, result.Text)
	}
}
