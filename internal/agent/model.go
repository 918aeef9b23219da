package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// longestWait shortens a Retry-After that would hold up a whole run.
const longestWait = time.Minute

// model is no program: the harness makes the call, through the session but with no socket.
type model struct {
	host    *Host
	history []llm.Message
}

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
	system, systemErr := spec.System.Render(q.Scope)
	prompt, promptErr := spec.Prompt.Render(q.Scope)
	if err := errors.Join(systemErr, promptErr); err != nil {
		return Answer{}, spec.Pos.Errorf("%v", err)
	}
	if q.turn() == 1 {
		if m.history = nil; system != "" {
			m.history = append(m.history, llm.System(system))
		}
	}
	m.history = append(m.history, llm.User(prompt))
	request := llm.Request{Model: spec.Model, Messages: m.history, MaxTokens: spec.MaxTokens, Temperature: spec.Temperature}
	if spec.Schema != nil {
		request.Output = &llm.Output{Name: "answer", Schema: spec.Schema}
	}
	reply, err := m.host.Call(ctx, q.Session, spec.Provider, request)
	if err != nil {
		return Answer{}, err
	}
	m.history = append(m.history, reply.Message)
	return Answer{Output: reply.Message.Text()}, nil
}

// Call makes a model call through a session, with the user's key and with retries.
func (h *Host) Call(ctx context.Context, session *gateway.Session, providerName string, request llm.Request) (*llm.Response, error) {
	provider, ok := providers[providerName]
	if !ok {
		return nil, fmt.Errorf("unknown provider %q; %s", providerName, source.Suggest(providerName, slices.Sorted(maps.Keys(providers))))
	}
	path, body, err := wire.EncodeRequest(provider.dialect, request, false)
	if err != nil {
		return nil, err
	}
	key := gateway.DummyKey
	if h.Gateway.Mode != gateway.Replay {
		key = cmp.Or(gateway.Key(h.Environ, provider.upstream), key)
	}
	attempt := func(ctx context.Context, _ llm.Request) (*llm.Response, error) {
		call, err := http.NewRequestWithContext(ctx, http.MethodPost, "/"+provider.upstream+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		wire.Authorize(provider.dialect, call.Header, key)
		var reply httpwire.Capture
		session.ServeHTTP(&reply, call)
		return decode(provider.dialect, &reply)
	}
	reply, err := llm.Retrying(llm.ClientFunc(attempt), llm.Retry{NoWait: h.Gateway.Mode == gateway.Replay}).Generate(ctx, request)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("the model call failed: %w", err)
	}
	return reply, nil
}

func decode(dialect wire.Dialect, captured *httpwire.Capture) (*llm.Response, error) {
	if captured.Aborted {
		return nil, fmt.Errorf("%w: the reply broke off", llm.ErrConnection)
	}
	endpoint := wire.Endpoint{Kind: wire.Generate, Dialect: dialect}
	reply, err := wire.DecodeResponse(endpoint, captured.Status, captured.Header().Get("Content-Type"), captured.Bytes())
	wire.NoteRetryAdvice(err, captured.Header())
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.RetryAfter != nil {
		*failure.RetryAfter = min(*failure.RetryAfter, longestWait)
	}
	return reply, err
}
