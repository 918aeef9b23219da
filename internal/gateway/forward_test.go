package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
)

func TestEachChunkIsPassedOnAsItArrives(t *testing.T) {
	first, rest, _ := strings.Cut(stream, "\n\n")
	received := make(chan struct{})
	g := recording(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprint(zipped, first+"\n\n")
		zipped.Flush()
		w.(http.Flusher).Flush()
		<-received
		fmt.Fprint(zipped, rest)
	})
	response, err := http.DefaultTransport.RoundTrip(g.request(chatPath, ask("a")))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	head := make([]byte, len(first))
	_, err = io.ReadFull(response.Body, head)
	close(received)
	tail, _ := io.ReadAll(response.Body)
	if recorded := g.outcome().Recording; err != nil || string(head)+string(tail) != stream || recorded[0].Response.Body != stream {
		t.Errorf("got %q%q (%v), recorded %+v", head, tail, err, recorded)
	}
}

func TestAClientThatHangsUpIsStillRecorded(t *testing.T) {
	for name, beforeHangUp := range map[string]int{"after the last event": len(stream), "midway": 10} {
		t.Run(name, func(t *testing.T) {
			gone := make(chan struct{})
			g := recording(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				fmt.Fprint(w, stream[:beforeHangUp])
				w.(http.Flusher).Flush()
				<-gone
				fmt.Fprint(w, stream[beforeHangUp:])
				w.(http.Flusher).Flush()
				<-r.Context().Done() // The upstream never ends the stream.
			})
			response, err := http.DefaultTransport.RoundTrip(g.request(chatPath, ask("a")))
			if err != nil {
				t.Fatal(err)
			}
			_, _ = io.ReadFull(response.Body, make([]byte, beforeHangUp))
			response.Body.Close()
			close(gone)
			if outcome := g.outcome(); outcome.Fault != nil || len(outcome.Recording) != 1 || outcome.Recording[0].Response.Body != stream {
				t.Errorf("got %+v", outcome)
			}
		})
	}
}

func TestABrokenReplyIsAFaultUnlessARetrySucceeds(t *testing.T) {
	for _, retry := range []bool{false, true} {
		var calls atomic.Int32
		g := recording(t, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) > 1 {
				fmt.Fprint(w, stream)
				return
			}
			fmt.Fprint(w, stream[:20])
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		})
		if got := g.post(ask("a")); got.err == nil {
			t.Errorf("half a reply looked whole: %+v", got)
		}
		if !retry {
			wantFault(t, g.outcome(), "broke off")
			continue
		}
		g.post(ask("a"))
		if outcome := g.outcome(); outcome.Fault != nil || len(outcome.Recording) != 1 || texts(outcome) != "hi" {
			t.Errorf("after a retry: %+v", outcome)
		}
	}
}

func TestCredentialsAreForwardedAndNotRecorded(t *testing.T) {
	const cookie, queryKey = "cookie-0123456789abcdef", "query-0123456789abcdef"
	g := recording(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session="+cookie)
		w.Header().Set("Openai-Organization", "acme")
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"%s %s %s"}}`, r.Header.Get("Authorization"), r.URL.Query().Get("key"), cookie)
	})
	if got := send(g.request(chatPath+"?a=1&key="+queryKey, ask(realKey))); !strings.Contains(got.body, realKey+" "+queryKey) {
		t.Errorf("the upstream did not get the keys: %s", got.body)
	}
	recorded := g.outcome().Recording
	stored := fmt.Sprintf("%+v", recorded)
	if strings.Contains(stored, "0123456789") || strings.Contains(stored, "acme") || recorded[0].Response.Header["retry-after"] != "3" {
		t.Errorf("stored %s", stored)
	}

	replay := replaying(t, recorded...)
	request := replay.request(chatPath+"?key=other&a=1", ask(DummyKey))
	request.Header.Set("Authorization", "Bearer "+DummyKey)
	if got := send(request); got.status != http.StatusUnauthorized || got.header.Get("Retry-After") != "3" {
		t.Errorf("with other credentials, replay gave %+v", got)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	g := recording(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://elsewhere.invalid/", http.StatusTemporaryRedirect)
	})
	if got := g.post(ask("a")); got.status != http.StatusTemporaryRedirect {
		t.Errorf("got %+v", got)
	}
}

func TestOverlappingCallsAreRecordedInOneOrder(t *testing.T) {
	record := func(questions ...string) string {
		arrived, release := make(chan struct{}), make(chan struct{})
		g := recording(t, func(w http.ResponseWriter, _ *http.Request) {
			arrived <- struct{}{}
			<-release
			fmt.Fprint(w, said("x"))
		})
		var clients sync.WaitGroup
		for _, question := range questions {
			clients.Go(func() { g.post(ask(question)) })
			<-arrived
		}
		close(release)
		clients.Wait()
		order := ""
		for _, exchange := range g.outcome().Recording {
			order += exchange.Request.Body
		}
		return order
	}
	if a, b := record("a", "b", "c"), record("c", "b", "a"); a != b || a == "" {
		t.Errorf("%s\n%s", a, b)
	}
}

func zip(size int, text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(append(make([]byte, size), text...))
	w.Close()
	return out.String()
}

func TestCompressedRequests(t *testing.T) {
	g := replaying(t, exchange("a", "x"))
	for body, want := range map[string]string{zip(0, ask("a")): said("x"), zip(cassette.MaxBody, "!"): "larger than 64 MiB", "not gzip!!": "cannot be read"} {
		request := g.request(chatPath, body)
		request.Header.Set("Content-Encoding", "gzip")
		if got := send(request); !strings.Contains(got.body, want) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestWhatIsRefusedBeforeAnyConnection(t *testing.T) {
	upstreams := upstream(t, func(http.ResponseWriter, *http.Request) { t.Error("the upstream was called") })
	hosted := upstreams["openai"]
	hosted.hosted = true
	upstreams["openai"] = hosted
	for want, change := range map[string]func(*http.Request){
		"set OPENAI_API_KEY":    func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+DummyKey) },
		`did you mean "openai"`: func(r *http.Request) { r.URL.Path = "/opanai/v1/models" },
		"WebSocket":             func(r *http.Request) { r.Header.Set("Upgrade", "websocket") },
	} {
		g := start(t, Config{Mode: Live, Upstreams: upstreams}, Options{})
		request := g.request(chatPath, ask("a"))
		change(request)
		send(request)
		wantFault(t, g.outcome(), want)
	}
}

func TestAReplyThatCameAfterTheClientGaveUpYieldsToItsRetry(t *testing.T) {
	for retry, want := range map[bool]string{false: "", true: "2"} {
		var calls atomic.Int32
		g := recording(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, said(fmt.Sprint(calls.Add(1)))) })
		gone, giveUp := context.WithCancel(t.Context())
		giveUp()
		g.ServeHTTP(httptest.NewRecorder(), g.request(chatPath, ask("a")).WithContext(gone))
		if retry {
			g.post(ask("a"))
		}
		if outcome := g.outcome(); outcome.Fault != nil || len(outcome.Recording) != 1 || texts(outcome) != want || outcome.Trace.Spans[0].Cancelled == retry {
			t.Errorf("with retry %t: %+v", retry, outcome)
		}
	}
}
