package otlp

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/internal/trace"
)

func reports(results ...string) []string { return results }

func listed(r *rig) {
	r.Declared = []trace.InProcess{{Server: "local", Names: []string{"refund"}, Refused: regexp.MustCompile("^denied")}}
}

func TestWhatSpansShow(t *testing.T) {
	for _, c := range []struct {
		name         string
		agent        func(r *rig)
		runs, refund string
	}{
		{"the span's arguments and result, once", func(r *rig) {
			listed(r)
			r.model(nil, `a refund {"n":1}`)
			tool := r.tool("a", "refund", `{"n":2}`, `"paid"`)
			r.model(reports("a denied"))
			r.send(tool, r.loop(), tool)
		}, `span refund {"n":2} paid turn 1 from 1`, "watched"},
		{"siblings in the reply's order, by name and arguments", func(r *rig) {
			r.model(nil, `a refund {"n":1}`, `b refund {"n":2}`)
			r.send(r.tool("", "refund", `{"n":2}`, "two"), r.tool("own", "refund", `{"n":1}`, "one"))
		}, `span refund {"n":1} one turn 1 from 1; span refund {"n":2} two turn 1 from 1`, "watched"},
		{"an id that is used again", func(r *rig) {
			r.model(nil, `a refund {"n":1}`)
			r.model(reports("a no"), `a refund {"n":2}`)
			tool := r.tool("a", "refund", "", "")
			r.model(reports("a paid"))
			r.send(tool, r.loop())
		}, `span refund {"n":2} paid turn 1 from 2 [arguments result] []`, "watched"},
		{"no call id and no time", func(r *rig) {
			listed(r)
			r.model(nil, `a refund {}`)
			r.send(r.span(time.Unix(0, 0), "", genAI, "execute_tool", "gen_ai.tool.name", "refund"))
			r.model(reports("a paid"))
		}, `span refund {} paid turn 1 from 1 [arguments result] []`, "watched"},
		{"two spans with one id", func(r *rig) {
			r.model(nil, `a verify {}`, `b refund {}`)
			first := r.tool("a", "verify", `{}`, "x")
			r.made--
			r.send(first, r.tool("b", "refund", `{}`, "y"), r.loop())
		}, `span verify {} x turn 1 from 1; span refund {} y turn 1 from 1`, "watched"},
		{"a retry", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.send(r.tool("a", "refund", `{}`, "x"), r.tool("a", "refund", `{}`, "y"))
		}, `span refund {} x turn 1 from 1; span refund {} y turn 1 from 1`, "watched"},
		{"two libraries", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.send(r.tool("a", "refund", `{}`, "x"), r.span(r.pass(), "0000000000000001", openInference, "TOOL", "tool.name", "refund"))
		}, `span refund {} x turn 1 from 1`, "watched"},
		{"the agent's own call", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.model(reports("a no"))
			r.send(r.tool("", "refund", "", ""), r.loop())
		}, `span refund {}  turn 1 from 0 [] [arguments result]`, "watched"},
		{"run before the approval, and reported after it", func(r *rig) {
			r.model(nil, `a refund {}`, `b verify {}`)
			r.send(r.tool("a", "refund", `{}`, "early"), r.loop())
			r.nextTurn()
			r.send(r.tool("b", "verify", `{}`, "held"))
			r.model(reports("a early", "b held"))
			r.send(r.loop())
		}, `span refund {} early turn 1 from 1; span verify {} held turn 2 from 1`, "watched"},
		{"behind the proxy", func(r *rig) {
			r.Watched = []trace.WatchedTool{{Server: "billing", Name: "refund"}}
			r.model(nil, `a billing_refund {}`)
			r.send(r.tool("a", "billing_refund", `{}`, "x"), r.loop())
		}, ``, "watched"},
		{"refused inside the tool", func(r *rig) {
			listed(r)
			r.model(nil, `a refund {}`)
			r.send(r.tool("a", "refund", `{}`, "denied"))
			r.model(reports("a fine"))
		}, ``, "watched"},
		{"the suite's word for a tool with no span", func(r *rig) {
			listed(r)
			r.model(nil, `a refund {}`)
			r.model(reports("a paid"))
			r.send(r.loop())
		}, `reported refund {} paid turn 1 from 1`, "watched"},
		{"blocked within the framework's loop", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.model(reports("a no"))
			r.send(r.loop())
		}, ``, "watched"},
		{"blocked before a later span", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.model(reports("a no"), `b verify {}`)
			r.send(r.tool("b", "verify", `{}`, "ok"))
		}, `span verify {} ok turn 1 from 2`, "watched"},
		{"answered between two loops", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.send(r.loop())
			r.model(reports("a paid"))
			r.send(r.loop())
		}, ``, "unseen: the agent reported a result that has no span"},
		{"handed over", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.send(r.tool("a", "refund", `{}`, "", "pydantic_ai.tool.deferral.name", "CallDeferred"), r.loop())
		}, ``, "unsure: its span says that the call was left"},
		{"never flushed", func(r *rig) {
			r.model(nil, `a verify {}`)
			r.send(r.tool("a", "verify", `{}`, "ok"))
			r.model(reports("a ok"), `b refund {}`)
			r.model(reports("b paid"))
		}, `span verify {} ok turn 1 from 1`, "unseen: the agent's spans stop"},
		{"only the first turn flushed", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.send(r.loop())
			r.nextTurn()
		}, ``, "unseen: the agent's spans stop"},
		{"a web server's spans alone", func(r *rig) {
			r.model(nil, `a refund {}`)
			r.model(reports("a paid"))
			r.send(r.span(r.began, "", "http.route", "/chat"))
		}, ``, "unseen: nothing in the agent's spans"},
		{"another tool's decorator", func(r *rig) {
			r.model(nil, `a verify {}`, `b refund {}`)
			tool := r.span(r.pass(), "00000000000000ff", openLLMetry, "tool", "traceloop.entity.name", "verify")
			r.model(reports("a ok", "b paid"))
			r.send(tool, r.span(r.began, "", openLLMetry, "workflow"))
		}, `span verify {} ok turn 1 from 1 [arguments result] []`, "unseen: nothing in the agent's spans"},
		{"a broken export", func(r *rig) {
			r.model(nil, `a refund {}`)
			post(r.receiver, tracesPath, "application/json", "", "{")
			r.send(r.loop())
		}, ``, "unseen: an export of spans could not be read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, &Receiver{})
				c.agent(r)
				r.receiver.Close()
				if runs, refund, waited := r.end(true); runs != c.runs || !strings.HasPrefix(refund, c.refund) || waited != 0 {
					t.Errorf("after %s:\n got %s / %s\nwant %s / %s", waited, runs, refund, c.runs, c.refund)
				}
			})
		})
	}
}

func TestLateSpansStayInTheirCase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &Receiver{}
		first := newRig(t, receiver)
		first.model(nil, `a refund {}`)
		late := []string{first.tool("a", "refund", `{}`, "late"), first.loop()}
		if _, _, waited := first.end(false); waited != 0 {
			t.Errorf("waited %s for an agent that had exported nothing", waited)
		}

		second := newRig(t, receiver)
		second.model(nil, `a refund {}`)
		second.send(late...)
		own := []string{second.tool("a", "refund", `{}`, "own"), second.loop()}
		time.AfterFunc(time.Second, func() { second.send(own...) })
		if runs, _, waited := second.end(false); runs != `span refund {} own turn 1 from 1` || waited != time.Second {
			t.Errorf("got %s after %s", runs, waited)
		}

		third := newRig(t, receiver)
		third.model(nil, `a refund {}`)
		if _, refund, waited := third.end(false); refund != "unseen: " || waited != longWait {
			t.Errorf("got %s after %s", refund, waited)
		}
	})
}

func TestASilentAgentIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receiver := &Receiver{}
		for _, want := range []time.Duration{longWait, 0} {
			r := newRig(t, receiver)
			r.model(nil, `a refund {}`)
			if _, _, waited := r.end(true); waited != want {
				t.Errorf("waited %s, want %s", waited, want)
			}
		}
	})
}

func TestARootMayOvertakeATool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, &Receiver{})
		r.model(nil, `a refund {}`)
		tool := r.tool("a", "refund", `{}`, "paid")
		r.send(r.loop())
		time.AfterFunc(time.Millisecond, func() { r.send(tool) })
		if runs, _, _ := r.end(false); runs != `span refund {} paid turn 1 from 1` {
			t.Errorf("got %q", runs)
		}
	})
}
