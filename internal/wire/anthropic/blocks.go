package anthropic

import (
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

func readContent(content codec.Value) []llm.Part {
	parts := codec.AppendText(nil, llm.PartText, content.Text())
	for block := range content.Items() {
		parts = appendBlock(parts, block)
	}
	return parts
}

func appendBlock(parts []llm.Part, block codec.Value) []llm.Part {
	switch kind := block.Str("type"); {
	case !block.IsObject():
		return codec.AppendText(parts, llm.PartText, block.Text())
	case kind == "text":
		return codec.AppendText(parts, llm.PartText, block.Str("text"))
	default:
		return append(parts, readBlock(kind, block))
	}
}

func readBlock(kind string, block codec.Value) llm.Part {
	switch kind {
	case "thinking":
		return llm.Part{Kind: llm.PartReasoning, Text: block.Str("thinking"), Signature: block.Str("signature")}
	case "redacted_thinking":
		return llm.Part{Kind: llm.PartReasoning, Signature: block.Str("data"), Native: Dialect.Keep(block.JSON())}
	case "tool_use":
		part := llm.Part{Kind: llm.PartToolCall, Call: readCall(block)}
		// A call made by the provider's code execution must go back with its caller.
		if caller := block.Str("caller.type"); caller != "" && caller != "direct" {
			part.Native = Dialect.Keep(block.JSON())
		}
		return part
	case "tool_result":
		result := codec.NewResult(block.Str("tool_use_id"), readResultContent(block.Get("content")))
		result.IsError = block.Get("is_error").IsTrue()
		return llm.Part{Kind: llm.PartToolResult, Result: result}
	case "image", "document":
		if media, ok := readSource(kind, block.Get("source")); ok {
			return codec.MediaPart(media)
		}
	}
	if strings.HasSuffix(kind, "_tool_use") {
		return llm.Part{Kind: llm.PartProviderTool, Call: readCall(block), Native: Dialect.Keep(block.JSON())}
	}
	return Dialect.Opaque(block)
}

func readResultContent(content codec.Value) []llm.Part {
	if !content.IsArray() {
		return codec.AppendText(nil, llm.PartText, content.TextOrJSON())
	}
	var parts []llm.Part
	for block := range content.Items() {
		switch block.Str("type") {
		case "text", "image", "document":
			parts = appendBlock(parts, block)
		default:
			parts = codec.AppendText(parts, llm.PartText, block.TextOrJSON())
		}
	}
	return parts
}

func readCall(block codec.Value) *llm.ToolCall {
	return codec.NewCall(block.Str("id"), block.Str("name"), block.Get("input").TextOrJSON())
}

func readSource(kind string, source codec.Value) (llm.Media, bool) {
	media := llm.Media{Type: source.Str("media_type"), URL: source.Str("url"), FileID: source.Str("file_id")}
	if media.Type == "" && kind == "image" {
		media.Type = codec.AnyImage
	}
	ok := media.URL != "" || media.FileID != ""
	switch source.Str("type") {
	case "base64":
		media.Data, ok = codec.DecodeBase64(source.Str("data"))
	case "text":
		media.Data = []byte(source.Str("data"))
		ok = len(media.Data) > 0
	}
	return media, ok
}
