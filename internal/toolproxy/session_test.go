package toolproxy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/gateway"
)

func TestEachCaseHasAFreshServerAndReplaysAlone(t *testing.T) {
	r := newRig(t, gateway.Record, fakeOf("old")).begin(nil)
	lasting := r.dial(false)
	wantEqual(t, textOf(lasting.call("count", "{}"))+textOf(r.dial(false).call("count", "{}")), "12")
	first := r.end()
	r.begin(nil)
	wantEqual(t, textOf(lasting.call("count", "{}")), "1")
	second := r.end()
	untouched := r.begin(nil).end()
	r.wantStarts(2)
	if !reflect.DeepEqual(untouched.Recording, first.Recording[:len(first.Recording)-2]) {
		t.Errorf("a case that left the server alone recorded %v", untouched.Recording)
	}

	for _, recorded := range []Outcome{second, untouched} {
		alone := newRig(t, gateway.Replay, fakeOf("old")).begin(recorded.Recording)
		c := alone.dial(false)
		for range 2 {
			wantEqual(t, c.ask(methodListTools, `{"cursor":"more"}`).Get("result.tools.0.name").Str, "echo")
		}
		outcome := alone.end()
		wantEqual(t, showWatched(outcome), "count echo")
		if len(outcome.Unused) != len(recorded.Spans) {
			t.Errorf("unused: %v", outcome.Unused)
		}
	}
}

func TestALiveServerRunsInReplayAndIsSurveyedOnce(t *testing.T) {
	for _, mode := range []gateway.Mode{gateway.Replay, gateway.Record} {
		r := newRig(t, mode, fakeOf("old", "live: true"))
		for range 3 {
			wantEqual(t, showWatched(r.begin(nil).end()), "count echo")
		}
		r.wantStarts(1)
		r.begin(nil).dial(false).call("count", "{}")
		outcome := r.end()
		wantEqual(t, showSpans(outcome)+fmt.Sprint(outcome.Recording), `count {} live ran=true "1"[]`)
	}
}

func TestAMiss(t *testing.T) {
	recorded := recordAndReplay(t, fakeOf("old"), func(r *rig) {
		r.dial(false).ask(methodCall, `{"name":"echo","arguments":{"text":"a","at":1},"_meta":{"user":"sarah","progressToken":1,"traceparent":"1"}}`)
	}).Recording
	for _, row := range []struct{ params, miss string }{
		{`{"arguments":{"at":2,"text":"a"},"name":"echo","_meta":{"user":"sarah","traceparent":"2"}}`, ""},
		{`{"name":"echo","arguments":{"text":"b"},"_meta":{"user":"sarah"}}`, "arguments.text"},
		{`{"name":"echo","arguments":{"text":"a"},"_meta":{"user":"daniel"}}`, "_meta.user"},
	} {
		r := newRig(t, gateway.Replay, fakeOf("old"), "match: {ignore: [arguments.at]}").begin(recorded)
		response := r.dial(true).ask(methodCall, row.params)
		if row.miss == "" {
			wantEqual(t, textOf(response)+" "+response.Get("result.resultType").Str, "a complete")
			wantEqual(t, string(r.end().Spans[0].Meta), `{"user":"sarah"}`)
			continue
		}
		wantText(t, response.Get("error.message").Str, "cassette miss")
		wantText(t, showSpans(r.endInFault("/tools/shop/tools/call/echo", row.miss, "record it")), "ran=false", notAnswered)
	}
	newRig(t, gateway.Replay, fakeOf("old")).begin(nil).endInFault("the tool server shop has no recording", "record it")

	recorded[len(recorded)-1].Response.Body = `{"resul": {}}`
	r := newRig(t, gateway.Replay, fakeOf("old")).begin(recorded)
	r.dial(false).ask(methodCall, `{"name":"echo","arguments":{"text":"a","at":1},"_meta":{"user":"sarah"}}`)
	r.endInFault("the recording of /tools/shop/tools/call/echo is damaged")
}

func TestReplayKeepsTheAgentsOrderUnlessTheCallsOverlapped(t *testing.T) {
	texts := func(o Outcome) (all string) {
		for _, span := range o.Spans {
			all += span.Text
		}
		return all
	}
	r := newRig(t, gateway.Record, fakeOf("old")).begin(nil)
	c := r.dial(false)
	// The server answers the question only when the agent has, so the calls in between overlap with it.
	question := c.call("confirm", "{}")
	c.call("echo", `{"text":"a"}`)
	c.write(`{"id":` + question.Get("id").Raw + `,"result":{}}`)
	c.next()
	c.call("echo", `{"text":"1"}`)
	c.call("echo", `{"text":"2"}`)
	recorded := r.end()

	for _, overlapping := range [][]string{{"confirm", "a"}, {"a", "confirm"}} {
		c := newRig(t, gateway.Replay, fakeOf("old")).begin(recorded.Recording)
		agent := c.dial(false)
		for _, text := range slices.Concat(overlapping, []string{"2", "1"}) {
			if text != "confirm" {
				agent.call("echo", `{"text":"`+text+`"}`)
				continue
			}
			agent.write(`{"id":` + agent.call("confirm", "{}").Get("id").Raw + `,"result":{}}`)
			agent.next()
		}
		wantEqual(t, texts(c.end()), strings.TrimSuffix(texts(recorded), "12")+"21")
	}
}

func TestRequestsReachTheServerInTheOrderSent(t *testing.T) {
	r := newRig(t, gateway.Live, fakeOf("old")).begin(nil)
	c := r.dial(true)
	for range 30 {
		c.send(methodCall, `{"name":"count"}`)
	}
	for range 30 {
		response := c.next()
		wantEqual(t, textOf(response), response.Get("id").Raw)
	}
}

func TestAToolThatIsNotThereDidNotRun(t *testing.T) {
	outcome := recordAndReplay(t, fakeOf("old"), func(r *rig) { r.dial(false).call("refund", "null") })
	wantEqual(t, showSpans(outcome), `refund {} live ran=false "Unknown tool: refund", is_error, Unknown tool: refund`)
}

func TestABrokenServerEndsTheCase(t *testing.T) {
	for _, row := range []struct{ server, tool, fault, stderr string }{
		{"{mcp: [no-such-program]}", "count", "a.offbook.yaml:4: the tool server shop could not start", ""},
		{fakeOf("stillborn"), "count", "exited with status 4; the last that it printed to stdout was: a banner", "no such database"},
		{fakeOf("old"), "crash", "the tool server shop exited with status 3", "out of cheese"},
		{fakeOf("old"), "garble", "sent a message that cannot be read", ""},
		{fakeOf("old"), "flood", "sent more than 100000 messages", ""},
	} {
		t.Run(row.fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, gateway.Live, row.server).begin(nil)
			wantText(t, r.dial(true).call(row.tool, "{}").Get("error.message").Str, row.fault)
			wantEqual(t, strings.TrimSpace(r.endInFault(row.fault).Stderr), row.stderr)
		})
	}
}

func TestCloseDoesNotWaitForEver(t *testing.T) {
	r := newRig(t, gateway.Live, fakeOf("old")).begin(nil)
	c := r.dial(false)
	c.ask(methodCall, `{"name":"hang","_meta":{"progressToken":1}}`)
	if !r.session.Busy() {
		t.Error("a call is under way, but the session is not busy")
	}
	outcome := r.session.Close(0)
	wantText(t, fmt.Sprint(outcome.Fault, showSpans(outcome)), "still under way", "ran=true", neverAnswered)
	wantText(t, c.call("count", "{}").Raw, "serves no case now")
	wantEqual(t, c.ask(methodPing, "{}").Get("result").Raw, "{}")
}

func TestCannedResults(t *testing.T) {
	const canned = `canned: [{tool: count, args: {for: "{{who}}", n: 1}, result: {hello: "{{who}}"}},
  {tool: extra, error: no luck, description: More}]`
	outcome := recordAndReplay(t, fakeOf("old", canned), func(r *rig) {
		c := r.dial(false)
		wantEqual(t, c.ask(methodListTools, "{}").Get("result.tools.#.name").Raw, `["count"]`)
		wantEqual(t, c.ask(methodListTools, `{"cursor":"more"}`).Get("result.tools.#.name").Raw, `["echo","extra"]`)
		wantEqual(t, c.call("count", `{"for":"sarah","n":1.0,"more":true}`).Get("result.structuredContent").Raw, `{"hello":"sarah"}`)
		c.call("count", `{"for":"daniel","n":1}`)
		c.call("extra", "{}")
	})
	wantEqual(t, showSpans(outcome), `
count {"for":"sarah","n":1.0,"more":true} canned ran=true "{\"hello\":\"sarah\"}"
count {"for":"daniel","n":1} live ran=true "1"
extra {} canned ran=true "no luck", is_error`)

	for _, stateless := range []bool{false, true} {
		r := newRig(t, gateway.Replay, "{"+canned+"}").begin(nil)
		c := r.dial(stateless)
		wantEqual(t, c.ask(methodListTools, "{}").Get("result.tools.#.name").Raw, `["count","extra"]`)
		wantEqual(t, r.fetch("GET", "/shop/count?for=sarah&n=1", ""), `200 {"hello":"sarah"}`)
		c.call("count", `{"for":"daniel"}`)
		wantEqual(t, showWatched(r.endInFault(`the call count {"for":"daniel"}`, `is for {"for":"sarah","n":1}`)), "count extra")
	}
}
