package review

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/offbook-dev/offbook/kit/llm"
)

// framing is more than the tokens that a provider adds around a request.
const framing = 500

var errTokens = errors.New("the tokens for the model ran out; raise --max-tokens")

// purse makes a call only if the most that it could take fits the limit. Its calls come one at a time.
type purse struct {
	llm.Client
	limit int
	spent atomic.Int64
}

func (p *purse) used() int { return int(p.spent.Load()) }

func (p *purse) Generate(ctx context.Context, request llm.Request) (*llm.Response, error) {
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	// No token is less than a byte.
	most := len(text) + framing + request.MaxTokens
	if p.used()+most > p.limit {
		return nil, errTokens
	}
	reply, err := p.Client.Generate(ctx, request)
	switch {
	case reply == nil:
	case reply.Usage != nil && reply.Usage.Input > 0:
		p.spent.Add(int64(reply.Usage.Input + max(0, reply.Usage.Output)))
	default:
		p.spent.Add(int64(most))
	}
	return reply, err
}
