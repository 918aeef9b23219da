package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// batchSize is Gemini's limit, and keeps the longest vectors well within the limit on a reply.
const batchSize = 100

// Embed returns a vector for each text, in calls of up to 100 texts. Anthropic has no embeddings.
// Gemini may report no usage for them, which ends a budget of tokens or cost.
func (c *Client) Embed(ctx context.Context, request llm.EmbedRequest) (*llm.Embeddings, error) {
	if request.Dimensions < 0 {
		return nil, fmt.Errorf("a vector cannot have %d dimensions", request.Dimensions)
	}
	if empty := slices.Index(request.Texts, ""); empty >= 0 {
		return nil, fmt.Errorf("text %d is empty, and has no embedding; leave it out", empty+1)
	}
	ctx, cancel := llm.WithBudget(ctx, llm.Limits{}) // It adds up the calls.
	defer cancel()
	all := &llm.Embeddings{}
	for texts := range slices.Chunk(request.Texts, batchSize) {
		vectors, err := c.embed(ctx, llm.EmbedRequest{Texts: texts, Dimensions: request.Dimensions})
		if err != nil {
			return nil, err
		}
		all.Vectors = append(all.Vectors, vectors...)
	}
	for i, vector := range all.Vectors {
		if want := cmp.Or(request.Dimensions, len(all.Vectors[0])); len(vector) != want {
			return nil, fmt.Errorf("%s gave text %d a vector of %d dimensions, not %d", c.model, i+1, len(vector), want)
		}
	}
	spent := llm.Spent(ctx)
	if spent.Uncounted == 0 {
		all.Usage = &spent.Usage
	}
	if spent.Unpriced == 0 {
		all.CostUSD = &spent.CostUSD
	}
	return all, nil
}

// embed poses as a call for a reply, to be retried and charged like one.
func (c *Client) embed(ctx context.Context, batch llm.EmbedRequest) (vectors [][]float32, err error) {
	path, body, err := wire.EncodeEmbedRequest(c.service.dialect, c.model, batch)
	if err != nil {
		return nil, err
	}
	x := exchange{path: path, body: body, decode: func(status int, _ string, body []byte) (*llm.Response, error) {
		embeddings, err := wire.DecodeEmbeddings(status, body, len(batch.Texts))
		if err != nil {
			return nil, err
		}
		vectors = embeddings.Vectors
		return &llm.Response{Usage: embeddings.Usage, CostUSD: c.cost(c.model, c.model, embeddings.Usage)}, nil
	}}
	attempt := func(ctx context.Context, _ llm.Request) (*llm.Response, error) { return c.do(ctx, x) }
	_, err = llm.Retrying(llm.ClientFunc(attempt), c.retry).Generate(ctx, llm.Request{})
	return vectors, err
}
