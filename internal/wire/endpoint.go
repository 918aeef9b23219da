package wire

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Kind says what an endpoint does.
type Kind int

// The kinds of endpoint.
const (
	// Unknown is opaque, and may hold a model's reply.
	Unknown Kind = iota
	// Generate asks a model for a reply.
	Generate
	// Poll fetches a stored or background reply of the Responses dialect.
	Poll
	// Embed is opaque and holds no reply, but is billed.
	Embed
	// Free holds no reply and costs no tokens.
	Free
)

// Endpoint is what a request's method and URL say about it.
type Endpoint struct {
	Kind    Kind
	Dialect Dialect // set for Generate and Poll only
	Model   string  // if the URL names it
	Stream  bool    // if the URL says so
	// JSONArray marks a Gemini stream without alt=sse, which is one JSON array.
	JSONArray bool
}

// Recognize tells an endpoint by the end of its path, so any host's prefix works.
// The path has no query.
func Recognize(method, path string, query url.Values) Endpoint {
	method = strings.ToUpper(method)
	path = strings.TrimRight(path, "/")
	if method == http.MethodPost {
		if endpoint := recognizePost(path, query); endpoint.Kind != Unknown {
			return endpoint
		}
	}
	parent, _ := cutLast(path, "/")
	switch {
	case method == http.MethodGet && strings.HasSuffix(parent, "/responses"):
		return Endpoint{Kind: Poll, Dialect: Responses, Stream: strings.EqualFold(query.Get("stream"), "true")}
	case isFree(method, path):
		return Endpoint{Kind: Free}
	default:
		return Endpoint{Model: modelIn(path)}
	}
}

func recognizePost(path string, query url.Values) Endpoint {
	endpoint := Endpoint{Kind: Generate, Model: modelIn(path)}
	parent, last := cutLast(path, "/")
	_, verb := cutLast(last, ":")
	predicts := verb == "rawPredict" || verb == "streamRawPredict"
	switch {
	case last == "completions" && strings.HasSuffix(parent, "/chat"):
		endpoint.Dialect = Chat
	case last == "responses":
		endpoint.Dialect = Responses
	case last == "messages" && !strings.Contains(parent, "/threads/"):
		endpoint.Dialect = Anthropic
	case verb == "generateContent":
		endpoint.Dialect = Gemini
	case verb == "streamGenerateContent":
		endpoint.Dialect, endpoint.Stream = Gemini, true
		endpoint.JSONArray = !strings.HasPrefix(query.Get("alt")+query.Get("$alt"), "sse")
	case predicts && endpoint.Model == "count-tokens":
		return Endpoint{Kind: Free}
	case predicts && strings.Contains(parent, "/publishers/anthropic/"):
		endpoint.Dialect, endpoint.Stream = Anthropic, verb == "streamRawPredict"
	case predicts && strings.Contains(parent, "/publishers/mistralai/"):
		endpoint.Dialect, endpoint.Stream = Chat, verb == "streamRawPredict"
	case last == "embeddings", last == "embed", verb == "embedContent", verb == "batchEmbedContents",
		verb == "predict" && strings.Contains(endpoint.Model, "embedding"):
		endpoint.Kind = Embed
	default:
		return Endpoint{}
	}
	return endpoint
}

var (
	freeEndings = []string{
		"/count_tokens", "/input_tokens", ":countTokens", ":computeTokens", "/tokenize", "/detokenize",
		"/cancel", ":cancel", "/input_items", "/moderations", "/traces/ingest",
	}
	// freeStores hold the user's own data. A file's content is not free: it may be a batch's replies.
	freeStores = []string{"files", "uploads", "vector_stores"}
)

func isFree(method, path string) bool {
	if method == http.MethodDelete || method == http.MethodHead || method == http.MethodOptions {
		return true
	}
	if slices.ContainsFunc(freeEndings, func(ending string) bool { return strings.HasSuffix(path, ending) }) {
		return true
	}
	// Only the last segments count: one of these words in a host's prefix must not hide a model call.
	parent, last := cutLast(path, "/")
	grandparent, second := cutLast(parent, "/")
	_, third := cutLast(grandparent, "/")
	switch {
	case last == "conversations", second == "conversations" && strings.HasPrefix(last, "conv_"),
		third == "conversations" && last == "items":
		return true
	case slices.Contains(freeStores, last):
		return true
	case method == http.MethodGet && !strings.HasSuffix(last, ":download"):
		// Some hosts' model names hold a slash.
		return last == "models" || second == "models" || third == "models" || slices.Contains(freeStores, second)
	default:
		return third == "uploads"
	}
}

// modelIn finds the model in a path of Google's, or the deployment in one of Azure's.
func modelIn(path string) string {
	if _, rest, ok := strings.Cut(path, "/deployments/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	_, last := cutLast(path, "/")
	name, _ := cutLast(last, ":")
	if unescaped, err := url.PathUnescape(name); err == nil {
		return unescaped
	}
	return name
}

// cutLast cuts around the last separator. Without one, all of the text is after it.
func cutLast(text, separator string) (before, after string) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):]
	}
	return "", text
}
