package wire

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/kit/llm"
)

func TestEmbedRequests(t *testing.T) {
	request := llm.EmbedRequest{Texts: []string{"a", `"b"`}, Dimensions: 8}
	for dialect, want := range map[Dialect]string{
		Chat: `/v1/embeddings {"model":"m","input":["a","\"b\""],"dimensions":8}`,
		Gemini: `/v1beta/models/m:batchEmbedContents {"requests":[` +
			`{"model":"models/m","content":{"parts":[{"text":"a"}]},"outputDimensionality":8},` +
			`{"model":"models/m","content":{"parts":[{"text":"\"b\""}]},"outputDimensionality":8}]}`,
	} {
		if path, body, err := EncodeEmbedRequest(dialect, "m", request); err != nil || path+" "+string(body) != want {
			t.Errorf("got %s %s, %v", path, body, err)
		}
	}
}

func TestEmbeddingReplies(t *testing.T) {
	for body, want := range map[string]string{
		`{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":"AACAPw=="}]}`: "[[1] [2]]",
		`{"embeddings":[{"values":[1,0.5]},{"values":[2,-1]}]}`:                     "[[1 0.5] [2 -1]]",
		`{"data":[{"embedding":[1]}]}`:                                              "1 for 2 texts",
		`{"data":[{"embedding":[1]},{"index":0,"embedding":[2]}]}`:                  "repeated",
		`{"data":[{"embedding":[1]},{"index":2,"embedding":[2]}]}`:                  "out of range",
		`{"data":[{"embedding":[1]},{"embedding":[]}]}`:                             "vector 2: it is empty",
		`{"data":[{"embedding":[1]},{"embedding":[null]}]}`:                         "not a list of numbers",
		`{"data":[{"embedding":[1]},{"embedding":[1e60]}]}`:                         "not finite",
		`{"data":[{"embedding":[1]},{"embedding":"AACA"}]}`:                         "not float32s",
		`{"error":{"message":"busy"}}`:                                              "busy",
		`<html>`:                                                                    "<html>",
	} {
		embeddings, err := DecodeEmbeddings(http.StatusOK, []byte(body), 2)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(embeddings.Vectors)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", body, got, want)
		}
	}
}

func TestCorpusEmbeddings(t *testing.T) {
	root := os.Getenv("OFFBOOK_CORPUS")
	if root == "" {
		t.Skip("set OFFBOOK_CORPUS to the folder that holds wire/")
	}
	files, _ := filepath.Glob(filepath.Join(root, "wire", "embeddings", "*.json"))
	if len(files) < 10 {
		t.Fatalf("found %d files", len(files))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		x := gjson.GetBytes(text, "exchanges.0")
		request, body := gjson.Parse(x.Get("request.body").Str), gjson.Parse(x.Get("response.body").Str)
		count := max(1, len(request.Get("input").Array()), len(request.Get("requests").Array()))
		got, err := DecodeEmbeddings(int(x.Get("response.status").Int()), []byte(body.Raw), count)
		if message := body.Get("error.message").Str; message != "" {
			if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Status != http.StatusNotFound || failure.Message != message {
				t.Errorf("%s: got %v", file, err)
			}
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for i, vector := range got.Vectors {
			written := body.Get(fmt.Sprintf("[data.%d.embedding,embeddings.%[1]d.values,embedding.values].0", i))
			if want := plainVector(t, written); len(want) < 512 || !slices.Equal(vector, want) {
				t.Errorf("%s: vector %d has %d numbers, and is not the %d written", file, i, len(vector), len(want))
			}
		}
		tokens := int(body.Get("usage.total_tokens").Int() + body.Get("usageMetadata.totalTokenCount").Int())
		if (got.Usage == nil) != (tokens == 0) || cmp.Or(got.Usage, &llm.Usage{}).Input != tokens {
			t.Errorf("%s: usage %+v, want %d", file, got.Usage, tokens)
		}
	}
}

// plainVector reads a vector with the standard library alone.
func plainVector(t *testing.T, written gjson.Result) (vector []float32) {
	var err error
	if written.IsArray() {
		err = json.Unmarshal([]byte(written.Raw), &vector)
	} else {
		data, _ := base64.StdEncoding.DecodeString(written.Str)
		vector = make([]float32, len(data)/4)
		err = binary.Read(bytes.NewReader(data), binary.LittleEndian, vector)
	}
	if err != nil {
		t.Fatal(err)
	}
	return vector
}
