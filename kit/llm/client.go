package llm

import "context"

// Client calls a model. It is safe for concurrent use.
type Client interface {
	// Generate returns the whole reply. If request.OnDelta is set, it first passes on the pieces as they arrive.
	Generate(ctx context.Context, request Request) (*Response, error)
}

// ClientFunc makes a Client of a function.
type ClientFunc func(ctx context.Context, request Request) (*Response, error)

// Generate calls f.
func (f ClientFunc) Generate(ctx context.Context, request Request) (*Response, error) {
	return f(ctx, request)
}
