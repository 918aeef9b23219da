package wire

import (
	"encoding/json"
	"strings"
)

// This file reads the corpus in the plainest way, with none of the codecs' code, to check them against.

// node is decoded JSON.
type node struct{ value any }

func parseNode(text string) (n node, ok bool) {
	ok = json.Unmarshal([]byte(text), &n.value) == nil
	return n, ok
}

func (n node) at(path string) node {
	for key := range strings.SplitSeq(path, ".") {
		object, _ := n.value.(map[string]any)
		n = node{object[key]}
	}
	return n
}

func (n node) str(path string) string {
	text, _ := n.at(path).value.(string)
	return text
}

func (n node) num(path string) int {
	number, _ := n.at(path).value.(float64)
	return int(number)
}

func (n node) list(path string) (nodes []node) {
	items, _ := n.at(path).value.([]any)
	for _, item := range items {
		nodes = append(nodes, node{item})
	}
	return nodes
}

// chunksIn returns a plain body, or each event of a stream.
func chunksIn(body string) (chunks []node) {
	if whole, ok := parseNode(body); ok {
		return []node{whole}
	}
	for line := range strings.Lines(body) {
		if data, found := strings.CutPrefix(line, "data:"); found {
			if event, ok := parseNode(data); ok {
				chunks = append(chunks, event)
			}
		}
	}
	return chunks
}

type plainCall struct{ id, name, args string }

type reading struct {
	text          string
	calls         []plainCall
	input, output int
	signatures    []string
}

func (r *reading) sign(signatures ...string) {
	for _, signature := range signatures {
		if signature != "" {
			r.signatures = append(r.signatures, signature)
		}
	}
}

var oracles = map[Dialect]func([]node) reading{Chat: readChat, Responses: readResponses, Anthropic: readAnthropic, Gemini: readGemini}

func readChat(chunks []node) (r reading) {
	thoughts := 0
	for _, chunk := range chunks {
		for _, choice := range chunk.list("choices") {
			if choice.num("index") != 0 {
				continue
			}
			for _, message := range []node{choice.at("message"), choice.at("delta")} {
				r.text += message.str("content")
				thoughts += message.num("provider_metadata.google.usageMetadata.thoughtsTokenCount")
				r.sign(message.str("extra_content.google.thought_signature"))
				for _, detail := range message.list("reasoning_details") {
					r.sign(detail.str("signature"), detail.str("data"))
				}
				for _, c := range message.list("tool_calls") {
					if c.str("function.name") != "" {
						r.calls = append(r.calls, plainCall{id: c.str("id"), name: c.str("function.name")})
					}
					r.calls[len(r.calls)-1].args += c.str("function.arguments")
				}
			}
		}
		for _, usage := range []node{chunk.at("usage"), chunk.at("x_groq.usage")} {
			if usage.value != nil {
				r.input, r.output = usage.num("prompt_tokens"), usage.num("total_tokens")-usage.num("prompt_tokens")+thoughts
			}
		}
	}
	if strings.HasPrefix(r.text, "<think>") {
		_, r.text, _ = strings.Cut(r.text, "</think>")
	}
	return r
}

func readResponses(chunks []node) (r reading) {
	response := chunks[len(chunks)-1]
	if len(chunks) > 1 {
		response = response.at("response")
	}
	for _, item := range response.list("output") {
		switch item.str("type") {
		case "message":
			for _, piece := range item.list("content") {
				r.text += piece.str("text")
			}
		case "function_call":
			r.calls = append(r.calls, plainCall{item.str("call_id"), item.str("name"), item.str("arguments")})
		}
		r.sign(item.str("encrypted_content"))
	}
	r.input = response.num("usage.input_tokens")
	r.output = response.num("usage.total_tokens") - r.input
	return r
}

func readAnthropic(chunks []node) (r reading) {
	input := func(usage node) int {
		return usage.num("input_tokens") + usage.num("cache_read_input_tokens") + usage.num("cache_creation_input_tokens")
	}
	inCall := false
	for _, chunk := range chunks {
		for _, block := range append(chunk.list("content"), chunk.at("content_block")) {
			if block.value == nil {
				continue
			}
			r.text += block.str("text")
			r.sign(block.str("signature"), block.str("data"))
			if inCall = block.str("type") == "tool_use"; inCall {
				r.calls = append(r.calls, plainCall{block.str("id"), block.str("name"), strings.TrimPrefix(asJSON(block.at("input").value), "{}")})
			}
		}
		r.text += chunk.str("delta.text")
		r.sign(chunk.str("delta.signature"))
		if inCall {
			r.calls[len(r.calls)-1].args += chunk.str("delta.partial_json")
		}
		for _, usage := range []node{chunk.at("message.usage"), chunk.at("usage")} {
			if r.output = max(r.output, usage.num("output_tokens")); input(usage) > 0 {
				r.input = input(usage)
			}
			if iterations := usage.list("iterations"); len(iterations) > 0 {
				r.input, r.output = 0, 0
				for _, iteration := range iterations {
					if iteration.str("type") != "advisor_message" {
						r.input, r.output = r.input+input(iteration), r.output+iteration.num("output_tokens")
					}
				}
			}
		}
	}
	return r
}

func readGemini(chunks []node) (r reading) {
	for _, chunk := range chunks {
		for _, part := range chunk.list("candidates")[0].list("content.parts") {
			if part.at("thought").value != true {
				r.text += part.str("text")
			}
			r.sign(part.str("thoughtSignature"))
			if c := part.at("functionCall"); c.value != nil {
				r.calls = append(r.calls, plainCall{c.str("id"), c.str("name"), asJSON(c.at("args").value)})
			}
		}
		usage := chunk.at("usageMetadata")
		r.input = usage.num("promptTokenCount") + usage.num("toolUsePromptTokenCount")
		r.output = usage.num("totalTokenCount") - r.input
	}
	return r
}
