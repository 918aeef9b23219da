package wire

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func recognizeURL(t rapid.TB, method, address string) Endpoint {
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return Recognize(method, parsed.Path, parsed.Query())
}

func TestRecognize(t *testing.T) {
	const vertex = "/v1/projects/p/locations/l/publishers"
	for request, want := range map[string]Endpoint{
		"POST /v1/chat/completions":                                  endpoint(Chat),
		"post /chat/completions/":                                    endpoint(Chat),
		"POST /files/v1/chat/completions":                            endpoint(Chat),
		"POST /openai/deployments/d/chat/completions?api-version=1":  {Kind: Generate, Dialect: Chat, Model: "d"},
		"POST /openai/v1/responses":                                  endpoint(Responses),
		"GET /v1/responses/resp_1?stream=false":                      {Kind: Poll, Dialect: Responses},
		"GET /v1/responses/resp_1?stream=true":                       {Kind: Poll, Dialect: Responses, Stream: true},
		"POST /v1/messages?beta=true":                                endpoint(Anthropic),
		"POST " + vertex + "/anthropic/models/c@1:rawPredict":        {Kind: Generate, Dialect: Anthropic, Model: "c@1"},
		"POST " + vertex + "/anthropic/models/c:streamRawPredict":    {Kind: Generate, Dialect: Anthropic, Model: "c", Stream: true},
		"POST " + vertex + "/mistralai/models/m:rawPredict":          {Kind: Generate, Dialect: Chat, Model: "m"},
		"POST " + vertex + "/google/models/g:generateContent":        {Kind: Generate, Dialect: Gemini, Model: "g"},
		"POST /v1beta/models/g:streamGenerateContent?alt=sse":        {Kind: Generate, Dialect: Gemini, Model: "g", Stream: true},
		"POST /v1beta/tunedModels/g:streamGenerateContent":           {Kind: Generate, Dialect: Gemini, Model: "g", Stream: true, JSONArray: true},
		"POST /v1/embeddings":                                        {Kind: Embed},
		"POST /v1beta/models/e:batchEmbedContents":                   {Kind: Embed, Model: "e"},
		"POST " + vertex + "/google/models/text-embedding-5:predict": {Kind: Embed, Model: "text-embedding-5"},
		"POST " + vertex + "/google/models/imagen:predict":           {Model: "imagen"},
	} {
		method, address, _ := strings.Cut(request, " ")
		if got := recognizeURL(t, method, address); got != want {
			t.Errorf("%s: got %+v, want %+v", request, got, want)
		}
	}
	for kind, requests := range map[Kind][]string{
		Free: {
			"POST /v1/messages/count_tokens", "POST /v1/responses/input_tokens", "POST /v1beta/models/g:countTokens",
			"POST " + vertex + "/anthropic/models/count-tokens:rawPredict", "GET /v1/models", "GET /v1/models/m", "GET /api/v1/models/maker/m",
			"POST /v1/conversations", "POST /v1/conversations/conv_1/items", "DELETE /v1/conversations/conv_1", "POST /v1/files", "GET /v1/files/f",
			"POST /v1/responses/resp_1/cancel", "GET /v1/responses/resp_1/input_items", "DELETE /v1/responses/resp_1",
		},
		// Each of these may hold a reply.
		Unknown: {
			"POST /v1/completions", "POST /v1/responses/compact", "GET /v1/responses", "GET /v1/chat/completions/c", "POST /v1/messages/batches",
			"POST /v1/threads/t/messages", "GET /v1/files/f/content", "GET /v1beta/files/f:download", "POST /api/chat", "POST /model/m/converse",
			"POST /files/generate", "POST /models/m", "GET /", "POST ",
		},
	} {
		for _, request := range requests {
			method, address, _ := strings.Cut(request, " ")
			if got := recognizeURL(t, method, address); got.Kind != kind || got.Dialect != "" {
				t.Errorf("%s: got %+v, want kind %d", request, got, kind)
			}
		}
	}
}
