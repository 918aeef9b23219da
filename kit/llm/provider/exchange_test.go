package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

func streaming(shown *string) llm.Request {
	request := ask("x")
	request.OnDelta = func(delta llm.Part) { *shown += delta.Text + "|" }
	return request
}

func TestTheProvidersAdviceIsFollowed(t *testing.T) {
	for _, row := range []struct {
		status int
		header []string
		want   string
	}{
		{429, []string{"Retry-After", "7"}, "2 calls in 7s"},
		{503, []string{"Retry-After", "Sat, 01 Jan 2000 00:00:30 GMT"}, "2 calls in 30s"},
		{500, []string{"Retry-After", "7", "Retry-After-Ms", "20"}, "2 calls in 20ms"},
		{500, []string{"X-Should-Retry", "false"}, "1 calls in 0s"},
		{400, []string{"Retry-After", "7"}, "1 calls in 0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, started := 0, time.Now()
			_, err := inMemory(t, "openai/m", func(*http.Request) (*http.Response, error) {
				if calls++; calls == 1 {
					return answer(row.status, `{"error":{"message":"no"}}`, row.header...), nil
				}
				return answer(http.StatusOK, chatOK), nil
			}).Generate(t.Context(), ask("x"))
			failure, failed := errors.AsType[*llm.Error](err)
			if got := fmt.Sprintf("%d calls in %v", calls, time.Since(started)); got != row.want || failed != (calls == 1) || failed && failure.Status != row.status {
				t.Errorf("%+v: %s, and %v", row, got, err)
			}
		})
	}
}

func TestBrokenConnections(t *testing.T) {
	for name, row := range map[string]struct {
		first, second string
		abort         bool
		shown         string
		err           error
	}{
		"before the reply":     {"", chatHead + chatTail, true, "Hel|lo|", nil},
		"inside a plain reply": {chatOK[:30], chatOK, true, "ok|", nil},
		"before any text":      {": wait\n\n", chatHead + chatTail, false, "Hel|lo|", nil},
		"overloaded in stream": {`data: {"error":{"code":503,"message":"busy"}}` + "\n\n", chatOK, false, "ok|", nil},
		"after some text":      {chatHead, chatOK, true, "Hel|", llm.ErrConnection},
		"closed early":         {chatHead, chatOK, false, "Hel|", llm.ErrConnection},
		"after the end":        {chatHead + chatTail, chatOK, true, "Hel|lo|", nil},
	} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) > 1 {
				fmt.Fprint(w, row.second)
				return
			}
			if row.first != "" {
				fmt.Fprint(w, row.first)
				w.(http.Flusher).Flush()
			}
			if row.abort {
				panic(http.ErrAbortHandler)
			}
		}))
		shown, options := "", &provider.Options{BaseURL: server.URL, APIKey: key, Retry: llm.Retry{NoWait: true}}
		reply, err := must(provider.New("openai/m", options))(t).Generate(t.Context(), streaming(&shown))
		if !errors.Is(err, row.err) || shown != row.shown || (reply == nil) != (err != nil) {
			t.Errorf("%s: showed %q, and got %v, %v", name, shown, reply, err)
		}
		server.Close()
	}
}

// stalling sends the start of a reply, and then nothing until the client hangs up.
func stalling(start string) transport {
	return func(r *http.Request) (*http.Response, error) {
		rest, writer := io.Pipe()
		context.AfterFunc(r.Context(), func() { writer.CloseWithError(context.Cause(r.Context())) })
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(strings.NewReader(start), rest))}, nil
	}
}

func TestAHostThatStalls(t *testing.T) {
	for _, row := range []struct {
		start          string
		deadline, took time.Duration
		shown          string
		err            error
	}{
		{chatHead, time.Hour, time.Hour, "Hel|", context.DeadlineExceeded},
		{chatHead, 0, 10 * time.Minute, "Hel|", llm.ErrConnection},
		{chatHead + chatTail, 0, 200 * time.Millisecond, "Hel|lo|", nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{Time: row.deadline})
			defer cancel()
			shown, started := "", time.Now()
			_, err := inMemory(t, "openai/m", stalling(row.start)).Generate(ctx, streaming(&shown))
			if !errors.Is(err, row.err) || shown != row.shown || time.Since(started) != row.took {
				t.Errorf("%+v: showed %q, and got %v after %v", row, shown, err, time.Since(started))
			}
		})
	}
}

type endless struct{}

func (endless) Read(chunk []byte) (int, error) { return len(chunk), nil }

func TestAnEndlessReplyIsRefused(t *testing.T) {
	_, err := inMemory(t, "openai/m", func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(endless{})}, nil
	}).Generate(t.Context(), ask("x"))
	wantError(t, err, nil, "larger than 64 MiB")
}

func TestRetriesAndEmbeddingsReplayWithoutWaiting(t *testing.T) {
	var calls atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, `{"data":[{"embedding":[0.5]}]}`)
	}))
	defer upstream.Close()
	request := llm.EmbedRequest{Texts: []string{"x"}}
	path := record(t, "openai/m", upstream.URL, func(c *provider.Client) { must(c.Embed(t.Context(), request))(t) })
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		got := must(must(provider.Recorded("openai/m", path, nil))(t).Embed(t.Context(), request))(t)
		if got.Vectors[0][0] != 0.5 || time.Since(started) != 0 || calls.Load() != 2 {
			t.Errorf("got %v after %v, and %d calls upstream", got.Vectors, time.Since(started), calls.Load())
		}
	})
}
