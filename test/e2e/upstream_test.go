package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// newFakeUpstream stands in for a Chat Completions host. It answers "TEXT #N" to
// the Nth sending of the last message's TEXT. Under /down it answers 503, under
// /flaky it answers 429 at first, under /leaky it repeats the caller's key,
// under /user it says a user's two messages, and under /claims it finds £45.
func newFakeUpstream() *httptest.Server {
	var mu sync.Mutex
	seen := map[string]int{}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text := gjson.GetBytes(body, "messages.@reverse.0.content").String()
		mu.Lock()
		seen[text]++
		count := seen[text]
		mu.Unlock()
		text = fmt.Sprintf("%s #%d", text, count)

		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0")
		switch behaviour := strings.Split(r.URL.Path, "/")[1]; {
		case behaviour == "down":
			http.Error(w, `{"error":{"message":"down for now"}}`, http.StatusServiceUnavailable)
			return
		case behaviour == "flaky" && count == 1:
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
			return
		case behaviour == "user":
			text = []string{"say I need help", "say Thanks! [DONE]"}[min(gjson.GetBytes(body, "messages.#").Int()/2-2, 1)]
		case behaviour == "claims":
			text = `{"claims": ["£45"]}`
		case behaviour == "leaky":
			w.Header().Set("Set-Cookie", "session=SECRET-cookie-0123456789")
			text += " " + r.Header.Get("Authorization") + " SECRET-cookie-0123456789 " + r.URL.Query().Get("key")
		case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
			fmt.Fprint(w, `{"unknown": "to Offbook"}`)
			return
		}
		quoted, _ := json.Marshal(text)
		fmt.Fprintf(w, `{"model": %q, "choices": [{"message": {"content": %s}, "finish_reason": "stop"}], `+
			`"usage": {"prompt_tokens": 1000, "completion_tokens": 100}}`, gjson.GetBytes(body, "model").Str, quoted)
	}))
}
