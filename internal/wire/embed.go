package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// EncodeEmbedRequest returns the path under the provider's root, and the body, of a request for embeddings.
func EncodeEmbedRequest(d Dialect, model string, r llm.EmbedRequest) (path string, body []byte, err error) {
	w := codec.NewWriter()
	switch d {
	case Chat, Responses:
		// No encoding_format, since some compatible hosts refuse it.
		path = "/v1/embeddings"
		w.Put(`{"model":?,"input":[`, model)
		for _, text := range r.Texts {
			w.Put(`?`, text)
		}
		w.Put(`]`)
		if r.Dimensions > 0 {
			w.Put(`"dimensions":?`, r.Dimensions)
		}
		w.Put(`}`)
	case Gemini:
		model = strings.TrimPrefix(model, "models/")
		path = "/v1beta/models/" + url.PathEscape(model) + ":batchEmbedContents"
		w.Put(`{"requests":[`)
		for _, text := range r.Texts {
			w.Put(`{"model":?,"content":{"parts":[{"text":?}]}`, "models/"+model, text)
			if r.Dimensions > 0 {
				w.Put(`"outputDimensionality":?`, r.Dimensions)
			}
			w.Put(`}`)
		}
		w.Put(`]}`)
	default:
		return "", nil, fmt.Errorf("%s has no embeddings; use an openai/ or gemini/ model", d)
	}
	body, err = w.Bytes()
	return path, body, err
}

// DecodeEmbeddings reads the reply to a request for count vectors, in OpenAI's or Gemini's form.
// A provider's error is an *llm.Error.
func DecodeEmbeddings(status int, body []byte, count int) (*llm.Embeddings, error) {
	if status >= http.StatusBadRequest {
		return nil, decodeFailure(status, body)
	}
	if status >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("cannot read the embeddings: the reply is a redirect (status %d)", status)
	}
	value, err := codec.Parse(strings.TrimPrefix(string(body), "\ufeff"))
	if err != nil {
		return nil, fmt.Errorf("cannot read the embeddings: %w: %q", err, codec.Excerpt(string(body)))
	}
	if failure := codec.ErrorIn(value); failure != nil {
		return nil, failure
	}
	vectors, err := vectorsIn(value, count)
	if err != nil {
		return nil, fmt.Errorf("cannot read the embeddings: %w", err)
	}
	return &llm.Embeddings{Vectors: vectors, Usage: usageIn(value)}, nil
}

func vectorsIn(body codec.Value, count int) ([][]float32, error) {
	items := slices.Collect(body.Get("data", "embeddings").Items())
	if single := body.Get("embedding"); single.IsObject() { // Gemini's :embedContent
		items = append(items, single)
	}
	if len(items) != count {
		return nil, fmt.Errorf("there are %d for %d texts", len(items), count)
	}
	vectors := make([][]float32, count)
	for position, item := range items {
		// A host that gives indexes may give them in any order. Google's leaves out the index 0.
		index := position
		if given := item.Get("index").Float(); given != nil {
			index = int(*given)
		}
		if index < 0 || index >= count || vectors[index] != nil {
			return nil, fmt.Errorf("the index %d is out of range or repeated", index)
		}
		vector, err := readVector(item.Get("embedding", "values"))
		if err != nil {
			return nil, fmt.Errorf("vector %d: %w", index+1, err)
		}
		vectors[index] = vector
	}
	return vectors, nil
}

// readVector reads a list of numbers, or little-endian float32s in base64.
func readVector(value codec.Value) ([]float32, error) {
	var vector []float32
	if value.IsString() {
		data, ok := codec.DecodeBase64(value.Text())
		if !ok || len(data)%4 != 0 {
			return nil, errors.New("it is not float32s in base64")
		}
		for word := range slices.Chunk(data, 4) {
			vector = append(vector, math.Float32frombits(binary.LittleEndian.Uint32(word)))
		}
	}
	for item := range value.Items() {
		number := item.Float()
		if number == nil {
			return nil, errors.New("it is not a list of numbers")
		}
		vector = append(vector, float32(*number))
	}
	if len(vector) == 0 {
		return nil, errors.New("it is empty")
	}
	if slices.ContainsFunc(vector, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }) {
		return nil, errors.New("it holds a number that is not finite")
	}
	return vector, nil
}
