package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

const attempts = 4

// model is no program: the harness makes the call, through the session but with no socket.
type model struct{ host *Host }

var providers = map[string]struct {
	dialect  wire.Dialect
	upstream string
}{
	"openai":           {wire.Chat, "openai"},
	"openai-responses": {wire.Responses, "openai"},
	"anthropic":        {wire.Anthropic, "anthropic"},
	"gemini":           {wire.Gemini, "gemini"},
}

func (m *model) Close() {}

func (m *model) Ask(ctx context.Context, q Question) (Answer, error) {
	spec := m.host.Suite.Agent
	request, err := m.request(q)
	if err != nil {
		return Answer{}, spec.Pos.Errorf("%v", err)
	}
	provider := providers[spec.Provider]
	path, body, err := wire.EncodeRequest(provider.dialect, request, false)
	if err != nil {
		return Answer{}, spec.Pos.Errorf("%v", err)
	}
	key := gateway.DummyKey
	if m.host.Gateway.Mode != gateway.Replay {
		key = cmp.Or(gateway.Key(m.host.Environ, provider.upstream), key)
	}
	for attempt := 1; ; attempt++ {
		call, err := http.NewRequestWithContext(ctx, http.MethodPost, "/"+provider.upstream+path, bytes.NewReader(body))
		if err != nil {
			return Answer{}, spec.Pos.Errorf("%v", err)
		}
		wire.Authorize(provider.dialect, call.Header, key)
		reply := &capture{header: http.Header{}}
		q.Session.ServeHTTP(reply, call)
		if retry := attempt < attempts && reply.retryable(); retry && m.host.Gateway.Mode != gateway.Replay {
			pause(ctx, reply.delay(attempt))
		} else if !retry {
			return reply.answer(ctx, provider.dialect)
		}
		if ctx.Err() != nil {
			return Answer{}, context.Cause(ctx)
		}
	}
}

func (m *model) request(q Question) (llm.Request, error) {
	spec, scope := m.host.Suite.Agent, q.Case.Scope()
	request := llm.Request{Model: spec.Model, MaxTokens: spec.MaxTokens, Temperature: spec.Temperature}
	if spec.Schema != nil {
		request.Output = &llm.Output{Name: "answer", Schema: spec.Schema}
	}
	system, systemErr := spec.System.Render(scope)
	prompt, promptErr := spec.Prompt.Render(scope)
	if system != "" {
		request.Messages = append(request.Messages, llm.System(system))
	}
	request.Messages = append(request.Messages, llm.User(prompt))
	return request, errors.Join(systemErr, promptErr)
}

func pause(ctx context.Context, delay time.Duration) {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
}

// capture is a ResponseWriter that keeps the reply.
type capture struct {
	header http.Header
	status int
	bytes.Buffer
}

func (c *capture) Header() http.Header    { return c.header }
func (c *capture) WriteHeader(status int) { c.status = status }

func (c *capture) retryable() bool {
	return c.status == http.StatusTooManyRequests || c.status >= http.StatusInternalServerError
}

func (c *capture) delay(attempt int) time.Duration {
	if seconds, err := strconv.ParseFloat(c.header.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 60) * float64(time.Second))
	}
	backoff := 250 * time.Millisecond << attempt
	return backoff/2 + rand.N(backoff/2)
}

func (c *capture) answer(ctx context.Context, dialect wire.Dialect) (Answer, error) {
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	}
	endpoint := wire.Endpoint{Kind: wire.Generate, Dialect: dialect}
	reply, err := wire.DecodeResponse(endpoint, c.status, c.header.Get("Content-Type"), c.Bytes())
	if err != nil {
		return Answer{}, fmt.Errorf("the model call failed: %w", err)
	}
	return Answer{Output: reply.Message.Text()}, nil
}
