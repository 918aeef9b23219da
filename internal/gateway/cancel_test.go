package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/trace"
)

func TestAStreamThatWasLeftShowsWhatTheAgentGotInRecordAndReplay(t *testing.T) {
	const (
		head = `data: {"choices":[{"index":0,"delta":{"content":"one"}}]}` + "\n\n"
		tail = `data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"refund","arguments":"{}"}}]},` +
			`"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}` + "\n\ndata: [DONE]\n\n"
	)
	leave := func(g rig, then func()) (Outcome, trace.Span) {
		response, err := http.DefaultTransport.RoundTrip(g.request(chatPath, ask("a")))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.ReadFull(response.Body, make([]byte, len(head)))
		response.Body.Close()
		g.mu.Lock()
		agent := g.calls[0].agent
		g.mu.Unlock()
		<-agent.Done()
		then()
		outcome := g.outcome()
		span := outcome.Trace.Spans[0]
		span.Source = ""
		return outcome, span
	}
	gone := make(chan struct{})
	recorded, live := leave(recording(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, head)
		w.(http.Flusher).Flush()
		<-gone
		fmt.Fprint(w, tail)
	}), func() { close(gone) })
	if !live.Cancelled || live.Text != "one" || len(live.ToolCalls) > 0 || live.Usage.Input != 7 {
		t.Errorf("recorded %+v", live)
	}
	if outcome, replayed := leave(replaying(t, recorded.Recording...), func() {}); outcome.Fault != nil || !reflect.DeepEqual(live, replayed) {
		t.Errorf("%v\nrecorded %+v\nreplayed %+v", outcome.Fault, live, replayed)
	}
}

func TestWhenACallWithNoReplyIsAMiss(t *testing.T) {
	cancelled, lost := exchange("main", "x"), exchange("main", "")
	order.Marks{Cancelled: true}.Write(&cancelled.Response)
	order.Marks{Cancelled: true, Lost: true}.Write(&lost.Response)
	lost.Response.Header["x-offbook-waited"] = "1s"
	for _, row := range []struct {
		name  string
		more  []cassette.Exchange
		waits time.Duration
		fault string
	}{
		{name: "never recorded, and cancelled", waits: time.Millisecond},
		{name: "never recorded, and waited for", waits: time.Minute, fault: "differs from"},
		{name: "changed, and cancelled", more: []cassette.Exchange{exchange("other", "x")}, waits: time.Millisecond, fault: "differs from"},
		{name: "cancelled before it is sent", more: []cassette.Exchange{cancelled}},
		{name: "no longer cancelled", more: []cassette.Exchange{lost}, waits: time.Minute, fault: "now waits for its reply"},
	} {
		synctest.Test(t, func(t *testing.T) {
			options := Options{Redactor: redact.New(nil), Recorded: append(row.more, exchange("guard", "stop"))}
			g := rig{T: t, Session: (&Config{Mode: Replay}).NewSession(t.Context(), options)}
			g.ServeHTTP(httptest.NewRecorder(), g.request(chatPath, ask("guard")))
			if row.waits > 0 {
				agent, cancel := context.WithTimeout(t.Context(), row.waits)
				defer cancel()
				g.ServeHTTP(httptest.NewRecorder(), g.request(chatPath, ask("main")).WithContext(agent))
			}
			if outcome := g.outcome(); row.fault != "" {
				wantFault(t, outcome, row.fault)
			} else if outcome.Fault != nil || len(outcome.Unused) > 0 || texts(outcome) != "stop" {
				t.Errorf("%s: %+v", row.name, outcome)
			}
		})
	}
}
