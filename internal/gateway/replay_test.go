package gateway

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
)

func TestIdenticalRequestsReplayInRecordedOrder(t *testing.T) {
	g := replaying(t, exchange("a", "first"), exchange("b", "other"), exchange("a", "second"), exchange("c", "spare"))
	for _, step := range [][2]string{{"b", "other"}, {"a", "first"}, {"a", "second"}} {
		if got := g.post(ask(step[0])); got.body != said(step[1]) {
			t.Errorf("%s got %s", step[0], got.body)
		}
	}
	got := g.post(ask("a"))
	if got.status != http.StatusBadRequest || got.header.Get("X-Should-Retry") != "false" || !strings.Contains(got.body, "more often") {
		t.Errorf("one too many got %+v", got)
	}
	outcome := g.outcome()
	wantFault(t, outcome, "more often than it was recorded")
	if texts(outcome) != "first other second " || len(outcome.Unused) != 1 || outcome.Unused[0].Request.Body != ask("c") {
		t.Errorf("the trace is %q, and unused are %v", texts(outcome), outcome.Unused)
	}
}

func TestConcurrentRequestsGiveOneTrace(t *testing.T) {
	var recorded []cassette.Exchange
	var want []string
	for i := range 40 {
		recorded, want = append(recorded, exchange(strconv.Itoa(i), strconv.Itoa(i))), append(want, strconv.Itoa(i))
	}
	g := replaying(t, recorded...)
	var clients sync.WaitGroup
	for _, text := range want {
		clients.Go(func() {
			if got := g.post(ask(text)); got.body != said(text) {
				t.Errorf("%s got %s", text, got.body)
			}
		})
	}
	clients.Wait()
	if outcome := g.outcome(); outcome.Fault != nil || texts(outcome) != strings.Join(want, " ") {
		t.Errorf("fault %v, trace %s", outcome.Fault, texts(outcome))
	}
}

func TestAMissStaysAFaultAfterALaterHit(t *testing.T) {
	g := replaying(t, exchange("a", "x"))
	g.post(ask("b"))
	g.post(ask("a"))
	wantFault(t, g.outcome(), "messages[0].content (user)\n    - a\n    + b")
}

func TestReplayNeverReachesTheUpstream(t *testing.T) {
	upstreams := upstream(t, func(http.ResponseWriter, *http.Request) { t.Error("the upstream was called") })
	g := start(t, Config{Mode: Replay, Upstreams: upstreams}, Options{})
	g.post(ask("a"))
	wantFault(t, g.outcome(), "has no recording")
}

func TestProbesAreNotCalls(t *testing.T) {
	g := replaying(t)
	for _, path := range []string{"/", "/favicon.ico", "/anthropic"} {
		request := g.request(path, "")
		request.Method = http.MethodGet
		if got := send(request); got.status != http.StatusNotFound {
			t.Errorf("%s got %d", path, got.status)
		}
	}
	if outcome := g.outcome(); outcome.Fault != nil || len(outcome.Trace.Spans) > 0 {
		t.Errorf("got %+v", outcome)
	}
}

func TestLinesKeepCasesApart(t *testing.T) {
	board, err := NewSwitchboard("")
	if err != nil {
		t.Fatal(err)
	}
	defer board.Close()
	one, two := replaying(t, exchange("a", "one")), replaying(t, exchange("a", "two"))
	lineOne, lineTwo := board.Open(nil), board.Open(nil)
	lineOne.Connect(one.Session)
	lineTwo.Connect(two.Session)
	one.url, two.url = lineOne.URL, lineTwo.URL
	if two.post(ask("a")).body != said("two") || one.post(ask("a")).body != said("one") {
		t.Error("a case got another's reply")
	}
	lineOne.Close()
	if got := one.post(ask("a")); !strings.Contains(got.body, "no running case") || one.outcome().Fault != nil {
		t.Errorf("a closed line got %+v", got)
	}
}
