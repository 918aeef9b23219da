package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// longestWait shortens a Retry-After that would hold up a whole run.
const longestWait = time.Minute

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
	attempt := func(ctx context.Context, _ llm.Request) (*llm.Response, error) {
		call, err := http.NewRequestWithContext(ctx, http.MethodPost, "/"+provider.upstream+path, bytes.NewReader(body))
		if err != nil {
			return nil, spec.Pos.Errorf("%v", err)
		}
		wire.Authorize(provider.dialect, call.Header, key)
		reply := &capture{header: http.Header{}}
		q.Session.ServeHTTP(reply, call)
		return reply.decode(provider.dialect)
	}
	policy := llm.Retry{NoWait: m.host.Gateway.Mode == gateway.Replay}
	reply, err := llm.Retrying(llm.ClientFunc(attempt), policy).Generate(ctx, request)
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	} else if err != nil {
		return Answer{}, fmt.Errorf("the model call failed: %w", err)
	}
	return Answer{Output: reply.Message.Text()}, nil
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

// capture is a ResponseWriter that keeps the reply.
type capture struct {
	header http.Header
	status int
	bytes.Buffer
}

func (c *capture) Header() http.Header    { return c.header }
func (c *capture) WriteHeader(status int) { c.status = status }

func (c *capture) decode(dialect wire.Dialect) (*llm.Response, error) {
	endpoint := wire.Endpoint{Kind: wire.Generate, Dialect: dialect}
	reply, err := wire.DecodeResponse(endpoint, c.status, c.header.Get("Content-Type"), c.Bytes())
	wire.NoteRetryAdvice(err, c.header)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.RetryAfter != nil {
		*failure.RetryAfter = min(*failure.RetryAfter, longestWait)
	}
	return reply, err
}
