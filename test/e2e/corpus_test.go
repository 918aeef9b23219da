//go:build unix

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

type realExchange struct {
	Request, Response struct {
		Method, URL, Body string
		Status            int
		Headers           map[string]string
	}
}

func TestCorpusRecordsReplaysAndTraces(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder of real traffic")
	}
	paths, _ := filepath.Glob(filepath.Join(corpus, "wire", "*", "*.json"))
	total := 0
	for _, path := range paths {
		var conversation struct{ Exchanges []realExchange }
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(data, &conversation))
		total += len(conversation.Exchanges)
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			cassette := filepath.Join(t.TempDir(), "real.json")
			upstream := playBack(t, conversation.Exchanges)
			converse(t, conversation.Exchanges, "--cassette", cassette, "--mode", "record", "--upstream", "real="+upstream.URL)
			upstream.Close()
			converse(t, conversation.Exchanges, "--cassette", cassette)
			checkLayout(t, cassette, conversation.Exchanges)
			checkTrace(t, cassette, conversation.Exchanges)
		})
	}
	if total < 333 {
		t.Errorf("found only %d exchanges", total)
	}
}

// playBack sends each reply compressed and in pieces that ignore the events' edges.
func playBack(t *testing.T, exchanges []realExchange) *httptest.Server {
	var next atomic.Int32
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		exchange := exchanges[next.Add(1)-1]
		address, _ := url.Parse(exchange.Request.URL)
		if body, _ := io.ReadAll(r.Body); string(body) != exchange.Request.Body || r.RequestURI != address.RequestURI() {
			t.Errorf("the request to %s arrived changed, at %s", address, r.RequestURI)
		}
		for name, value := range exchange.Response.Headers {
			w.Header().Set(name, value)
		}
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(exchange.Response.Status)
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer zipped.Close()
		for piece := range slices.Chunk([]byte(exchange.Response.Body), 997) {
			_, _ = zipped.Write(piece)
			zipped.Flush()
			w.(http.Flusher).Flush()
		}
	}))
}

func converse(t *testing.T, exchanges []realExchange, args ...string) {
	base, stop := serve(t, args...)
	for i, exchange := range exchanges {
		address, _ := url.Parse(exchange.Request.URL)
		request, err := http.NewRequest(exchange.Request.Method, base+"/real"+address.RequestURI(), strings.NewReader(exchange.Request.Body))
		must(t, err)
		request.Header.Set("Content-Type", exchange.Request.Headers["content-type"])
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if want := exchange.Response; err != nil || response.StatusCode != want.Status || string(body) != want.Body {
			t.Errorf("%v: reply %d is %d, %.300q (%v)", args, i, response.StatusCode, body, err)
		}
		for name, value := range exchange.Response.Headers {
			if response.Header.Get(name) != value {
				t.Errorf("%v: reply %d has %s: %s", args, i, name, response.Header.Get(name))
			}
		}
	}
	if status := stop(syscall.SIGTERM); status != 0 {
		t.Errorf("%v: exit status %d", args, status)
	}
}

// checkLayout requires that no real body was stored in a form that is hard to read.
func checkLayout(t *testing.T, cassette string, exchanges []realExchange) {
	data, err := os.ReadFile(cassette)
	must(t, err)
	documents, events := 0, 0
	for _, exchange := range exchanges {
		for _, body := range []string{exchange.Request.Body, exchange.Response.Body} {
			if json.Valid([]byte(body)) {
				documents++
			}
			events += strings.Count("\n"+body, "\ndata: {")
		}
	}
	text := string(data)
	if got := strings.Count(text, "\n        \"json\": "); got != documents {
		t.Errorf("%d of %d bodies are stored as JSON", got, documents)
	}
	if got := strings.Count(text, "\n          {\"data\": ") + strings.Count(text, "\n          {\"event\": "); got != events {
		t.Errorf("%d of %d events are stored as JSON on a line", got, events)
	}
}

// checkTrace holds the spans against the codecs, whose own corpus test holds them against an independent reading.
func checkTrace(t *testing.T, cassette string, exchanges []realExchange) {
	out, err := offbook(t, "", "trace", cassette, "--json").Output()
	must(t, err)
	var got trace.Trace
	must(t, json.Unmarshal(out, &got))
	if len(got.Spans) != len(exchanges) {
		t.Fatalf("%d spans for %d exchanges", len(got.Spans), len(exchanges))
	}
	for i, exchange := range exchanges {
		address, _ := url.Parse(exchange.Request.URL)
		endpoint, span := wire.Recognize(exchange.Request.Method, address.Path, address.Query()), got.Spans[i]
		if (endpoint.Dialect != "") != (span.Kind == trace.Model) {
			t.Errorf("span %d, of %s, is %s", i, address.Path, span.Kind)
		}
		if span.Kind != trace.Model {
			continue
		}
		reply, err := wire.DecodeResponse(endpoint, exchange.Response.Status, exchange.Response.Headers["content-type"], []byte(exchange.Response.Body))
		if (err != nil) != (span.Error != "") {
			t.Errorf("span %d has the error %q, want %v", i, span.Error, err)
		}
		if err == nil && (span.Text != reply.Message.Text() || !slices.EqualFunc(span.ToolCalls, reply.Message.ToolCalls(), sameCall) ||
			reply.Usage != nil && (span.Usage == nil || *span.Usage != *reply.Usage)) {
			t.Errorf("span %d is %q, %v, %+v; want %+v", i, span.Text, span.ToolCalls, span.Usage, reply)
		}
	}
	if _, err := offbook(t, "", "trace", cassette).Output(); err != nil {
		t.Error(err)
	}
}

func sameCall(a, b llm.ToolCall) bool {
	return a.Name == b.Name && jsontext.Respace(string(a.Args), jsontext.Spacing{}) == jsontext.Respace(string(b.Args), jsontext.Spacing{})
}
