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
	"strings"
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

type provider struct {
	dialect  wire.Dialect
	upstream string
}

var providers = map[string]provider{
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

// providerNamed reads PROVIDER, or PROVIDER@UPSTREAM for its dialect at another host.
func providerNamed(written string) (provider, error) {
	name, upstream, _ := strings.Cut(written, "@")
	found, ok := providers[name]
	if !ok {
		return found, fmt.Errorf("unknown provider %q; %s", name, source.Suggest(name, slices.Sorted(maps.Keys(providers))))
	}
	found.upstream = cmp.Or(upstream, found.upstream)
	return found, nil
}

// Call makes a model call through a session, with the user's key and with retries.
func (h *Host) Call(ctx context.Context, session *gateway.Session, providerName string, request llm.Request) (*llm.Response, error) {
	provider, err := providerNamed(providerName)
	if err != nil {
		return nil, err
	}
	path, body, err := wire.EncodeRequest(provider.dialect, request, false)
	if err != nil {
		return nil, err
	}
	endpoint := wire.Endpoint{Kind: wire.Generate, Dialect: provider.dialect}
	return h.Generate(ctx, session, endpoint, Post{Upstream: provider.upstream, Path: path, Body: body})
}

// Post is a request that is already in its dialect. Path starts at the upstream's root, and may have a query.
type Post struct {
	Upstream, Path string
	// Header may be nil.
	Header http.Header
	Body   []byte
}

// Generate sends a model call as it stands.
func (h *Host) Generate(ctx context.Context, session *gateway.Session, endpoint wire.Endpoint, post Post) (*llm.Response, error) {
	return h.send(ctx, session, endpoint.Dialect, post, func(reply *httpwire.Capture) (*llm.Response, error) {
		return wire.DecodeResponse(endpoint, reply.Status, reply.Header().Get("Content-Type"), reply.Bytes())
	})
}

// Embed is Call for embeddings.
func (h *Host) Embed(ctx context.Context, session *gateway.Session, providerName, model string, texts []string) (vectors [][]float32, err error) {
	provider, err := providerNamed(providerName)
	if err != nil {
		return nil, err
	}
	path, body, err := wire.EncodeEmbedRequest(provider.dialect, model, llm.EmbedRequest{Texts: texts})
	if err != nil {
		return nil, err
	}
	_, err = h.send(ctx, session, provider.dialect, Post{Upstream: provider.upstream, Path: path, Body: body}, func(reply *httpwire.Capture) (*llm.Response, error) {
		embeddings, err := wire.DecodeEmbeddings(reply.Status, reply.Bytes(), len(texts))
		if err != nil {
			return nil, err
		}
		vectors = embeddings.Vectors
		return &llm.Response{}, nil
	})
	return vectors, err
}

type decoder = func(*httpwire.Capture) (*llm.Response, error)

func (h *Host) send(ctx context.Context, session *gateway.Session, dialect wire.Dialect, post Post, read decoder) (*llm.Response, error) {
	key := gateway.DummyKey
	if h.Gateway.Mode != gateway.Replay {
		key = cmp.Or(gateway.Key(h.Environ, post.Upstream), key)
	}
	attempt := func(ctx context.Context, _ llm.Request) (*llm.Response, error) {
		call, err := http.NewRequestWithContext(ctx, http.MethodPost, "/"+post.Upstream+post.Path, bytes.NewReader(post.Body))
		if err != nil {
			return nil, err
		}
		maps.Copy(call.Header, post.Header)
		wire.Authorize(dialect, call.Header, key)
		var reply httpwire.Capture
		session.ServeHTTP(&reply, call)
		return decode(read, &reply)
	}
	reply, err := llm.Retrying(llm.ClientFunc(attempt), llm.Retry{NoWait: h.Gateway.Mode == gateway.Replay}).Generate(ctx, llm.Request{})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("the model call failed: %w", err)
	}
	return reply, nil
}

func decode(read decoder, captured *httpwire.Capture) (*llm.Response, error) {
	if captured.Aborted {
		return nil, fmt.Errorf("%w: the reply broke off", llm.ErrConnection)
	}
	reply, err := read(captured)
	wire.NoteRetryAdvice(err, captured.Header())
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.RetryAfter != nil {
		*failure.RetryAfter = min(*failure.RetryAfter, longestWait)
	}
	return reply, err
}
