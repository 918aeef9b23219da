package wire

import (
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/anthropic"
	"github.com/offbook-dev/offbook/internal/wire/chat"
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/internal/wire/gemini"
	"github.com/offbook-dev/offbook/internal/wire/responses"
	"github.com/offbook-dev/offbook/internal/wire/sse"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Billed reads the model and the tokens of an exchange that no codec reads:
// an Embed or, as far as it can, an Unknown. The usage is nil if none is reported.
func Billed(e Endpoint, requestBody, responseBody []byte) (model string, usage *llm.Usage) {
	read := func(body []byte) {
		value, _ := codec.Parse(string(body)) // what is not JSON reports nothing
		model = cmp.Or(value.Str("model", "modelVersion"), model)
		usage = cmp.Or(usageIn(value), usage)
	}
	if isEventStream("", responseBody) {
		for _, block := range sse.Split(responseBody) {
			if event, ok := sse.Parse(block); ok {
				read(event.Data)
			}
		}
	} else {
		read(responseBody)
	}
	if model == "" {
		request, _ := codec.Parse(string(requestBody))
		model = cmp.Or(request.Str("model"), e.Model)
	}
	return strings.TrimPrefix(model, "models/"), usage
}

func usageIn(body codec.Value) *llm.Usage {
	usage := body.Get("usage")
	switch {
	case usage.Get("prompt_tokens").IsSet():
		return chat.Usage(usage)
	case usage.Get("cache_read_input_tokens").IsSet():
		return anthropic.Usage(usage)
	case usage.Get("input_tokens").IsSet():
		return responses.Usage(usage)
	case body.Get("usageMetadata").IsSet():
		return gemini.Usage(body.Get("usageMetadata"))
	case usage.Get("total_tokens").IsSet(): // Voyage
		return &llm.Usage{Input: usage.Count("total_tokens")}
	case body.Get("prompt_eval_count").IsSet(): // Ollama's own API
		return &llm.Usage{Input: body.Count("prompt_eval_count"), Output: body.Count("eval_count")}
	}
	tokens := 0
	for prediction := range body.Get("predictions").Items() { // Vertex AI's :predict
		tokens += prediction.Count("embeddings.statistics.token_count")
	}
	if tokens == 0 {
		return nil
	}
	return &llm.Usage{Input: tokens}
}
