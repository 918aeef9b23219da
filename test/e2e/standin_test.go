package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// newStandIn answers in any dialect as the file `replies` in dir says, and keeps its last request in `asked`.
// A line is PATTERN => REPLY, and the first that matches the model's name and the last message counts.
// A reply is text, or `call TOOL ARGS`, `cut TEXT` or `down`. A text's embedding counts its letters a, b and c.
func newStandIn(dir string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = os.WriteFile(filepath.Join(dir, "asked"), append(body, r.URL.RawQuery+r.Header.Get("Authorization")...), 0o600)
		endpoint := wire.Recognize(r.Method, r.URL.Path, r.URL.Query())
		if endpoint.Kind == wire.Embed {
			embedLetters(w, body)
			return
		}
		replies, _ := os.ReadFile(filepath.Join(dir, "replies"))
		serveModel(w, endpoint, body, func(model, last string) string {
			for line := range strings.Lines(string(replies)) {
				if pattern, reply, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " => "); regexp.MustCompile("(?s)" + pattern).MatchString(model + " " + last) {
					return strings.ReplaceAll(reply, "⏎", "\n")
				}
			}
			return "down"
		})
	}))
}

func serveModel(w http.ResponseWriter, endpoint wire.Endpoint, body []byte, answer func(model, last string) string) {
	request, err := wire.DecodeRequest(endpoint, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	text := answer(request.Model, request.Messages[len(request.Messages)-1].Text())
	reply := llm.Say(text)
	switch verb, rest, _ := strings.Cut(text, " "); verb {
	case "down":
		w.Header().Set("Retry-After", "0")
		http.Error(w, `{"error":{"message":"down for now"}}`, http.StatusServiceUnavailable)
		return
	case "call":
		tool, args, _ := strings.Cut(rest, " ")
		reply = llm.Call(tool, args)
		reply.Message.Parts[0].Call.ID = "call_1"
	case "cut":
		reply = llm.Say(rest)
		reply.Stop = llm.StopLength
	}
	reply.Model, reply.Usage = request.Model, &llm.Usage{Input: 1000, Output: 100}
	contentType, encoded, _ := wire.EncodeResponse(endpoint, request, &reply)
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(encoded)
}

func embedLetters(w http.ResponseWriter, body []byte) {
	var data []map[string][]int
	for _, text := range gjson.GetBytes(body, "input").Array() {
		data = append(data, map[string][]int{"embedding": {strings.Count(text.Str, "a"), strings.Count(text.Str, "b"), strings.Count(text.Str, "c")}})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
