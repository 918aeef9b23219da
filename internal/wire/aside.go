package wire

import (
	"fmt"
	"net/http"
	"strings"
)

// bytesPerToken is the usual rule of thumb for English.
const bytesPerToken = 4

// AnswerAside returns the JSON with which a scripted model answers a question about itself: an estimate
// for a count of tokens, and an empty list of models. It returns "" for any other request.
func AnswerAside(method, path, body string) string {
	path = strings.TrimRight(path, "/")
	tokens := len(body)/bytesPerToken + 1
	switch {
	case method == http.MethodGet && strings.HasSuffix(path, "/models"):
		// The path does not tell the dialects apart, so this is a list in each of them.
		return `{"object":"list","data":[],"models":[],"has_more":false,"first_id":null,"last_id":null}`
	case method != http.MethodPost:
		return ""
	case strings.HasSuffix(path, "/messages/count_tokens"):
		return fmt.Sprintf(`{"input_tokens":%d}`, tokens)
	case strings.HasSuffix(path, "/responses/input_tokens"):
		return fmt.Sprintf(`{"object":"response.input_tokens","input_tokens":%d}`, tokens)
	case strings.HasSuffix(path, ":countTokens"):
		return fmt.Sprintf(`{"totalTokens":%d}`, tokens)
	default:
		return ""
	}
}
