package provider

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/internal/wire/sse"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Generate calls the model, or the one of the same host that request.Model names, without a prefix.
// A failure that the provider reported is an *llm.Error.
func (c *Client) Generate(ctx context.Context, request llm.Request) (*llm.Response, error) {
	request.Model = cmp.Or(request.Model, c.model)
	return llm.Retrying(llm.ClientFunc(c.attempt), c.retry).Generate(ctx, request)
}

func (c *Client) attempt(ctx context.Context, request llm.Request) (*llm.Response, error) {
	endpoint := wire.Endpoint{Kind: wire.Generate, Dialect: c.service.dialect, Stream: request.OnDelta != nil}
	path, body, err := wire.EncodeRequest(endpoint.Dialect, request, endpoint.Stream)
	if err != nil {
		return nil, err
	}
	x := exchange{path: path, body: body, decode: func(status int, contentType string, body []byte) (*llm.Response, error) {
		return wire.DecodeResponse(endpoint, status, contentType, body)
	}}
	stream := &stream{ctx: ctx, dialect: endpoint.Dialect, onDelta: request.OnDelta}
	if endpoint.Stream {
		x.watch = stream.watch
	}
	reply, err := c.do(ctx, x)
	if reply != nil {
		reply.CostUSD = c.cost(request.Model, reply.Model, reply.Usage)
	}
	if err != nil || !endpoint.Stream {
		return reply, err
	}
	if !stream.begun { // The host ignored the request for a stream.
		stream.pass(reply.Message.Parts)
	}
	return reply, ctx.Err()
}

// linger is how long a stream may stay open after its last event. Reading to its end lets the connection be used again.
const linger = 200 * time.Millisecond

var lastEvents = []string{"message_stop", "response.completed", "response.incomplete", "response.failed"}

// stream passes on a reply's pieces as they arrive.
type stream struct {
	ctx     context.Context
	dialect wire.Dialect
	onDelta func(llm.Part)
	begun   bool
}

// watch leaves errors to the reading of the whole body, which finds them again.
func (s *stream) watch(body io.Reader, hangUp func()) {
	events, decoder := sse.NewReader(body), wire.NewDecoder(s.dialect)
	for {
		event, err := events.Next()
		if err != nil {
			return
		}
		parts, err := decoder.Feed(event)
		s.pass(parts)
		if err != nil || slices.Contains(lastEvents, event.Name) || string(bytes.TrimSpace(event.Data)) == "[DONE]" {
			defer time.AfterFunc(linger, hangUp).Stop()
			_, _ = io.Copy(io.Discard, body)
			return
		}
	}
}

func (s *stream) pass(parts []llm.Part) {
	for _, part := range parts {
		if part.Text != "" && s.ctx.Err() == nil {
			s.begun = true
			s.onDelta(llm.Part{Kind: part.Kind, Text: part.Text})
		}
	}
}
