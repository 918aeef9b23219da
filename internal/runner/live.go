package runner

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Live calls a suite's real models outside any case, and records nothing. It is safe for concurrent use.
type Live struct{ run *suiteRun }

// NewLive takes the suite's upstreams, prices and limits.
func NewLive(s *suite.Suite, options Options) (*Live, error) {
	options.Mode = gateway.Live
	r, err := newSuiteRun(s, &options)
	return &Live{r}, err
}

// Scrub takes the secrets out of text.
func (l *Live) Scrub(text string) string { return l.run.redactor.Clone().Text(text) }

// alone gives a call a session of its own, and reports the gateway's fault in the place of what that led to.
func alone[T any](l *Live, call func(*episode) (T, error)) (T, error) {
	e := &episode{suite: l.run, redactor: l.run.redactor.Clone()}
	result, err := call(e)
	return result, joinCauses(e.side.Close(0).Fault, err)
}

// Models returns those for a check.
func (l *Live) Models() check.Models {
	return check.Models{
		Ask: func(ctx context.Context, model string, request llm.Request) (*llm.Response, error) {
			return alone(l, func(e *episode) (*llm.Response, error) { return e.ask(ctx, model, request) })
		},
		Embed: func(ctx context.Context, model string, texts []string) ([][]float32, error) {
			return alone(l, func(e *episode) ([][]float32, error) { return e.embed(ctx, model, texts) })
		},
	}
}

// Resend makes a recorded model call again, with the user's key in the place of the one that was redacted.
func (l *Live) Resend(ctx context.Context, request *cassette.Request) (*llm.Response, error) {
	upstream, path, _ := strings.Cut(strings.TrimPrefix(request.Path, "/"), "/")
	post := agent.Post{Upstream: upstream, Path: "/" + path, Header: http.Header{}, Body: []byte(request.Body)}
	query, _ := url.ParseQuery(request.Query) // The pairs that parse are enough.
	for name := range query {
		if query.Get(name) == redact.Placeholder {
			query.Del(name)
		}
	}
	if len(query) > 0 {
		post.Path += "?" + query.Encode()
	}
	for name, value := range request.Header.All() {
		if value != "" {
			post.Header.Set(name, value)
		}
	}
	return alone(l, func(e *episode) (*llm.Response, error) {
		ctx, done := e.beginCall(ctx, upstream)
		defer done()
		return l.run.Generate(ctx, e.side, trace.Endpoint(request), post)
	})
}
