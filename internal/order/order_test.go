package order

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
)

// record takes events such as "a+" (a begins), "a." (a line of its reply), "ax" (it is cancelled) and "3s" (time passes).
// It returns the exchanges in their stored order. A name in upper case is a tool's.
func record(events string) (recorded []cassette.Exchange) {
	var timeline Timeline
	calls, cancelled := map[string]*Call{}, map[string]bool{}
	for tick, event := range strings.Fields(events) {
		switch name := event[:1]; event[1] {
		case '+':
			calls[name] = timeline.Begin(context.Background(), wireOf(name), tick, 1)
		case '.':
			calls[name].Reply(1)
		case 'x':
			calls[name].HangUp()
			cancelled[name] = true
		default:
			pause, _ := time.ParseDuration(event)
			time.Sleep(pause)
		}
	}
	for name, c := range calls {
		c.Forwarded(&Origin{Kept: true, Cancelled: cancelled[name], Key: func() string { return name }})
	}
	timeline.Arrange()
	for name, c := range calls {
		exchange := cassette.Exchange{Request: cassette.Request{Path: name}, Response: cassette.Response{Status: 200, Body: "1\n2\n"}}
		var marks Marks
		exchange.Began, marks = c.Arranged()
		marks.Write(&exchange.Response)
		recorded = append(recorded, exchange)
	}
	slices.SortFunc(recorded, func(a, b cassette.Exchange) int { return a.Began - b.Began })
	return recorded
}

func wireOf(name string) Wire {
	if name == strings.ToUpper(name) {
		return Tools
	}
	return Model
}

func TestWhatIsRecorded(t *testing.T) {
	for events, want := range map[string]string{
		"b+ b. a+ a. a.":                "b; a",
		"b+ a+ b. a.":                   "a began 1, ended 3; b began 1, ended 2",
		"a+ b+ b. a.":                   "a began 1, ended 3; b began 1, ended 2",
		"z+ z. a+ T+ a. T. y+ y.":       "z; T began 1, ended 3; a began 1, ended 2; y",
		"b+ a+ a. bx":                   "a began 1, ended 2; b began 1, ended 3 no reply 1s",
		"b+ 30s a+ bx a.":               "b no reply 31s; a",
		"b+ a+ b. b. a. bx":             "a began 1, ended 3; b began 1, part 2, ended 4 part of the reply 2 lines 1s",
		"a+ a. T+ T. a.":                "a began 1, part 2, ended 5 1 lines; T began 3, ended 4",
		"z+ c+ c. 5s b+ 9s b. z.":       "c began 1, ended 2; z began 1, ended 5 5s; b began 3, ended 4",
		"a+ b+ a. b. c+ d+ d. c. e+ e.": "a began 1, ended 2; b began 1, ended 3; c began 4, ended 6; d began 4, ended 5; e",
	} {
		synctest.Test(t, func(t *testing.T) {
			var shown []string
			for _, exchange := range record(events) {
				h := exchange.Response.Header
				shown = append(shown, strings.Join(strings.Fields(fmt.Sprintln(exchange.Request.Path, h[orderHeader], h[Unfinished], h[partHeader], h[waitedHeader])), " "))
			}
			if got := strings.Join(shown, "; "); got != want {
				t.Errorf("%s\n got %s\nwant %s", events, got, want)
			}
		})
	}
}

// rig replays a recording to an agent that closes each connection as soon as it has the reply.
type rig struct {
	Timeline
	recorded []cassette.Exchange
	cues     []Cue
	agents   sync.WaitGroup
	sent     map[string]*Call
	heard    chan string
}

func replay(recorded []cassette.Exchange) *rig {
	r := &rig{recorded: recorded, sent: map[string]*Call{}, heard: make(chan string, len(recorded))}
	r.cues = r.Expect(recorded)
	return r
}

type listener struct {
	*httptest.ResponseRecorder
	whole func()
}

func (l listener) WriteString(text string) (int, error) {
	if l.Body.WriteString(text); l.Body.String() == "1\n2\n" {
		l.whole()
	}
	return len(text), nil
}

func (r *rig) send(name string) (cancel func()) {
	agent, cancel := context.WithCancel(context.Background())
	index := slices.IndexFunc(r.recorded, func(e cassette.Exchange) bool { return e.Request.Path == name })
	r.sent[name] = r.Begin(agent, wireOf(name), len(r.sent), 1)
	playing, _ := r.sent[name].Replay(&r.cues[index], nil)
	r.agents.Go(func() {
		_ = playing.Serve(listener{httptest.NewRecorder(), func() { r.heard <- name; cancel() }}, Bare(&r.recorded[index].Response))
	})
	synctest.Wait()
	return cancel
}

func (r *rig) order() string {
	r.agents.Wait()
	r.Arrange()
	var names []string
	for name := range r.sent {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int { return Compare(r.sent[a], r.sent[b]) })
	return strings.Join(names, "")
}

func TestRepliesAndTheTraceKeepTheirOrderHoweverTheRequestsCome(t *testing.T) {
	for _, requests := range []string{"abT", "aTb", "baT", "bTa", "Tab", "Tba"} {
		synctest.Test(t, func(t *testing.T) {
			r := replay(record("a+ b+ T+ b. T. a."))
			for _, name := range requests {
				r.send(string(name))
			}
			if heard, order := <-r.heard+<-r.heard+<-r.heard, r.order(); heard != "bTa" || order != "Tab" || r.Note() != "" {
				t.Errorf("%s: heard %s, traced %s, noted %q", requests, heard, order, r.Note())
			}
		})
	}
}

func TestCallsThatDidNotOverlapStayAsTheyCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := replay(record("z+ V+ V. R+ R. z."))
		for _, name := range []string{"z", "R", "V"} {
			r.send(name)
		}
		if order := r.order(); strings.Index(order, "R") > strings.Index(order, "V") {
			t.Errorf("the refund came first, and the trace is %s", order)
		}
	})
}

func TestASequentialAgentWaitsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := replay(record("a+ b+ c+ c. b. a.")), time.Now()
		for _, name := range []string{"a", "b", "c"} {
			r.send(name)
			<-r.heard
		}
		if waited := time.Since(start).Truncate(time.Second); waited != defaultPatience || r.Note() != notAsRecorded {
			t.Errorf("it waited %s, with the note %q", waited, r.Note())
		}
	})
}

func TestACancelledCallIsHeldAsLongAsItWasAndThenAnswered(t *testing.T) {
	for patience, want := range map[time.Duration]string{30 * time.Second: "", time.Minute: notCancelled} {
		synctest.Test(t, func(t *testing.T) {
			r := replay(record("a+ 30s ax"))
			time.AfterFunc(patience, r.send("a"))
			if r.agents.Wait(); r.Note() != want || (len(r.heard) == 1) != (want != "") {
				t.Errorf("after %s it had %d replies, and the note %q", patience, len(r.heard), r.Note())
			}
		})
	}
}

func TestAnOlderCassette(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorded := record("A+ A. B+ B. C+ C.")
		recorded[1].Response.Header = map[string]string{overlapsHeader: "previous"}
		recorded[2].Response.Header = map[string]string{Unfinished: NoReply}
		r := replay(recorded)
		r.send("B")
		r.send("A")
		time.AfterFunc(time.Hour, r.send("C"))
		if order := r.order(); order != "ABC" || len(r.heard) != 2 {
			t.Errorf("traced %s, with %d replies", order, len(r.heard))
		}
	})
}

func TestADamagedMarkIsRefused(t *testing.T) {
	for name, value := range map[string]string{orderHeader: "first", partHeader: "-1 lines", waitedHeader: "long"} {
		var timeline Timeline
		cues := timeline.Expect([]cassette.Exchange{{Response: cassette.Response{Header: map[string]string{name: value}}}})
		if _, err := timeline.Begin(t.Context(), Model, 1, 1).Replay(&cues[0], nil); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
