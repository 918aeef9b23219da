package llm

import "context"

// Embedder turns texts into vectors. It is safe for concurrent use.
type Embedder interface {
	Embed(ctx context.Context, request EmbedRequest) (*Embeddings, error)
}

// EmbedRequest asks for a vector for each text.
type EmbedRequest struct {
	Texts []string
	// Dimensions asks for shorter vectors, of a model that can make them. Zero is the model's own length.
	Dimensions int
}

// Embeddings answer an EmbedRequest.
type Embeddings struct {
	Vectors [][]float32 // in the order of the texts, and all of one length
	Usage   *Usage      // nil if the provider reported none
	CostUSD *float64    // nil if the usage or the model's price is unknown
}
