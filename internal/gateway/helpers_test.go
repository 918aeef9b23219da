package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/redact"
)

const (
	chatPath = "/openai/v1/chat/completions"
	realKey  = "test-key-0123456789abcdef"
	stream   = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"hi\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
)

type rig struct {
	*testing.T
	*Session
	url string
}

func start(t *testing.T, config Config, options Options) rig {
	options.Redactor = redact.New(nil)
	session := config.NewSession(t.Context(), options)
	server := httptest.NewServer(session)
	t.Cleanup(server.Close)
	return rig{t, session, server.URL}
}

func upstream(t *testing.T, handler http.HandlerFunc) Upstreams {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	upstreams, err := Upstreams{}.With(map[string]string{"openai": server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return upstreams
}

func recording(t *testing.T, handler http.HandlerFunc) rig {
	return start(t, Config{Mode: Record, Upstreams: upstream(t, handler)}, Options{})
}

func replaying(t *testing.T, recorded ...cassette.Exchange) rig {
	return start(t, Config{Mode: Replay}, Options{Recorded: recorded})
}

func (r rig) request(path, body string) *http.Request {
	request, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, r.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+realKey)
	return request
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

func send(request *http.Request) answer {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body), err}
}

func (r rig) post(body string) answer { return send(r.request(chatPath, body)) }

func (r rig) outcome() Outcome { return r.Close(time.Minute) }

func ask(text string) string {
	return `{"model":"gpt-4o","messages":[{"role":"user","content":"` + text + `"}]}`
}

func said(text string) string {
	return `{"choices":[{"message":{"content":"` + text + `"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000,"completion_tokens":1000}}`
}

func exchange(question, text string) cassette.Exchange {
	return cassette.Exchange{
		Request:  cassette.Request{Method: http.MethodPost, Path: chatPath, Body: ask(question)},
		Response: cassette.Response{Status: http.StatusOK, Body: said(text)},
	}
}

func texts(outcome Outcome) string {
	var all []string
	for _, span := range outcome.Trace.Spans {
		all = append(all, span.Text)
	}
	return strings.Join(all, " ")
}

func wantFault(t *testing.T, outcome Outcome, want string) {
	t.Helper()
	if outcome.Fault == nil || !strings.Contains(outcome.Fault.Error(), want) {
		t.Errorf("the fault is %v, want %q", outcome.Fault, want)
	}
}
