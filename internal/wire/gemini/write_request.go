package gemini

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeRequest writes a request's body and returns its path.
func EncodeRequest(w *codec.Writer, r llm.Request, stream bool) string {
	system, turns := codec.Turns(r.Messages, writable)
	w.Put(`{`)
	if len(system) > 0 {
		w.Put(`"systemInstruction":{"parts":[`)
		for _, part := range system {
			writePart(w, part)
		}
		w.Put(`]}`)
	}
	writeContents(w, turns)
	writeTools(w, r)
	if r.MaxTokens > 0 || r.Temperature != nil || r.Output != nil {
		writeConfig(w, r)
	}
	w.Put(`}`)
	path := "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(r.Model, "models/"))
	if stream {
		return path + ":streamGenerateContent?alt=sse"
	}
	return path + ":generateContent"
}

func writeContents(w *codec.Writer, turns []llm.Message) {
	var calls codec.Calls
	w.Put(`"contents":[`)
	for _, turn := range turns {
		calls.Note(turn)
		if turn.Role == llm.RoleAssistant {
			w.Put(`{"role":"model","parts":[`)
		} else {
			w.Put(`{"role":"user","parts":[`)
		}
		for _, part := range turn.Parts {
			if part.Kind == llm.PartToolResult {
				_, name := calls.Answer(part.Result)
				writeResult(w, part.Result, name)
			} else {
				writePart(w, part)
			}
		}
		w.Put(`]}`)
	}
	w.Put(`]`)
}

func writeTools(w *codec.Writer, r llm.Request) {
	if len(r.Tools) > 0 {
		w.Put(`"tools":[{"functionDeclarations":[`)
		for _, tool := range r.Tools {
			w.Put(`{"name":?`, tool.Name)
			w.PutText(`"description":?`, tool.Description)
			if len(tool.Schema) > 0 {
				w.Put(`"parametersJsonSchema":?`, tool.Schema)
			}
			w.Put(`}`)
		}
		w.Put(`]}]`)
	}
	switch {
	case r.ToolChoice.Name != "":
		w.Put(`"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":[?]}}`, r.ToolChoice.Name)
	case r.ToolChoice.Required:
		w.Put(`"toolConfig":{"functionCallingConfig":{"mode":"ANY"}}`)
	case r.ToolChoice.None:
		w.Put(`"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}`)
	}
}

func writeConfig(w *codec.Writer, r llm.Request) {
	w.Put(`"generationConfig":{`)
	if r.MaxTokens > 0 {
		w.Put(`"maxOutputTokens":?`, r.MaxTokens)
	}
	if r.Temperature != nil {
		w.Put(`"temperature":?`, *r.Temperature)
	}
	if r.Output != nil {
		w.Put(`"responseMimeType":"application/json"`)
		if len(r.Output.Schema) > 0 {
			w.Put(`"responseJsonSchema":?`, r.Output.Schema)
		}
	}
	w.Put(`}`)
}

func writable(part llm.Part) bool {
	switch part.Kind {
	case llm.PartText, llm.PartRefusal:
		return part.Text != "" || part.Signature != ""
	case llm.PartReasoning:
		return (part.Text != "" || part.Signature != "") && !Dialect.Foreign(part)
	case llm.PartOpaque, llm.PartProviderTool:
		return Dialect.Native(part).IsSet()
	default:
		return true
	}
}

func writePart(w *codec.Writer, part llm.Part) {
	if native := Dialect.Native(part); native.IsSet() {
		w.Put(`?`, native)
		return
	}
	w.Put(`{`)
	switch part.Kind {
	case llm.PartReasoning:
		w.Put(`"text":?,"thought":true`, part.Text)
	case llm.PartMedia:
		writeMedia(w, *part.Media)
	case llm.PartToolCall:
		w.Put(`"functionCall":{`)
		w.PutText(`"id":?`, part.Call.ID)
		w.Put(`"name":?,"args":?}`, part.Call.Name, codec.Args(part.Call))
	default:
		w.Put(`"text":?`, part.Text)
	}
	w.PutText(`"thoughtSignature":?`, part.Signature)
	w.Put(`}`)
}

func writeMedia(w *codec.Writer, media llm.Media) {
	if len(media.Data) > 0 {
		w.Put(`"inlineData":{"mimeType":?,"data":?}`, media.Type, codec.Base64(media.Data))
		return
	}
	w.Put(`"fileData":{`)
	if media.Type != codec.AnyImage {
		w.PutText(`"mimeType":?`, media.Type)
	}
	w.Put(`"fileUri":?}`, cmp.Or(media.URL, media.FileID))
}

func writeResult(w *codec.Writer, result *llm.ToolResult, name string) {
	key := "output"
	if result.IsError {
		key = "error"
	}
	w.Put(`{"functionResponse":{`)
	w.PutText(`"id":?`, result.CallID)
	w.Put(`"name":?,"response":{?:?}`, name, key, result.Text)
	if len(result.Media) > 0 {
		w.Put(`"parts":[`)
		for _, media := range result.Media {
			writePart(w, codec.MediaPart(media))
		}
		w.Put(`]`)
	}
	w.Put(`}}`)
}
