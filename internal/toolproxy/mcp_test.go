package toolproxy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
)

// eachPair runs a test for a server with a handshake and one without, and likewise for the agent.
func eachPair(t *testing.T, test func(t *testing.T, kind string, stateless bool)) {
	for _, kind := range []string{"old", "new"} {
		for _, stateless := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s server, stateless agent %t", kind, stateless), func(t *testing.T) { test(t, kind, stateless) })
		}
	}
}

func TestEachSideKeepsItsRevision(t *testing.T) {
	for kind, discovered := range map[string]string{"old": `"code":-32601`, "brittle": `"code":-32601`, "new": `"ttlMs":0`} {
		recordAndReplay(t, fakeOf(kind), func(r *rig) {
			wantText(t, r.dial(true).ask(methodDiscover, "{}").Raw, discovered)
			c := r.dial(false)
			for asked, want := range map[string]string{"2024-11-05": "2024-11-05", "2025-03-26": "2025-03-26", "1999-01-01": lastHandshake} {
				wantText(t, c.ask(methodInitialize, `{"protocolVersion":"`+asked+`"}`).Raw, `"protocolVersion":"`+want, `"serverInfo"`)
			}
			wantEqual(t, c.call("count", "{}").Get("result.@keys").Raw, `["content"]`)
			wantText(t, c.ask(methodListTools, `{"_meta":{"`+metaRevision+`":"2099-01-01"}}`).Raw, "-32022", statelessRevision)
		})
	}
}

func TestAServersQuestionReplaysOnlyWithTheSameAnswer(t *testing.T) {
	eachPair(t, func(t *testing.T, kind string, stateless bool) {
		if kind == "old" && stateless {
			r := newRig(t, gateway.Live, fakeOf(kind)).begin(nil)
			wantEqual(t, strings.TrimSpace(textOf(r.dial(true).call("confirm", "{}"))), "you said")
			return
		}
		confirm := func(r *rig, action string) string {
			c, answer := r.dial(stateless), `{"action":"`+action+`"}`
			question := c.call("confirm", "{}")
			if wantText(t, question.Raw, "Sure?"); stateless {
				return textOf(c.ask(methodCall, `{"name":"confirm","requestState":"s","inputResponses":{"sure":`+answer+`}}`))
			}
			c.write(`{"id":` + question.Get("id").Raw + `,"result":` + answer + `}`)
			return textOf(c.next())
		}
		outcome := recordAndReplay(t, fakeOf(kind), func(r *rig) { wantEqual(t, confirm(r, "accept"), "you said accept") })
		wantEqual(t, showSpans(outcome), `confirm {} live ran=true "you said accept"`)

		r := newRig(t, gateway.Replay, fakeOf(kind)).begin(outcome.Recording)
		wantEqual(t, confirm(r, "decline"), "")
		r.endInFault("cassette miss", "accept", "decline")

		// Nor does a question that the agent ignores hold up the end.
		r.begin(outcome.Recording).dial(stateless).call("confirm", "{}")
		wantText(t, r.end().Spans[0].Error, "never")
	})
}

func TestACancelledCallReplaysAsOneThatNeverEnds(t *testing.T) {
	eachPair(t, func(t *testing.T, kind string, stateless bool) {
		outcome := recordAndReplay(t, fakeOf(kind), func(r *rig) {
			c := r.dial(stateless)
			wantEqual(t, c.ask(methodCall, `{"name":"hang","_meta":{"progressToken":"mine"}}`).Get("params.progressToken").Str, "mine")
			c.write(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, c.lastID))
			wantEqual(t, textOf(c.call("count", "{}")), "1")
		})
		wantEqual(t, showSpans(outcome), `
hang {} live ran=true "", the reply never came
count {} live ran=true "1"`)
	})
}

func TestACallThatIsNoLongerCancelledIsAMiss(t *testing.T) {
	const params = `{"name":"hang","_meta":{"progressToken":1}}`
	r := newRig(t, gateway.Record, fakeOf("old")).begin(nil)
	c := r.dial(false)
	c.ask(methodCall, params)
	c.write(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, c.lastID))
	c.call("count", "{}")

	r = newRig(t, gateway.Replay, fakeOf("old")).begin(r.end().Recording)
	c = r.dial(false)
	c.ask(methodCall, params)
	wantText(t, c.next().Get("error.message").Str, "was cancelled when it was recorded")
	r.endInFault("the agent now waits for its reply", "record it")
}

func TestAChangedListingReplaysAfterTheCallThatChangedIt(t *testing.T) {
	eachPair(t, func(t *testing.T, kind string, stateless bool) {
		outcome := recordAndReplay(t, fakeOf(kind), func(r *rig) {
			c := r.dial(stateless)
			if stateless {
				wantEqual(t, c.ask(methodListen, `{"notifications":{"toolsListChanged":true}}`).Get("method").Str, methodListening)
			}
			wantEqual(t, c.ask(methodListTools, `{"cursor":"more"}`).Get("result.tools.0.name").Str, "echo")
			notice := c.noticeAfter("grow")
			if wantText(t, notice.Raw, "list_changed"); strings.Contains(notice.Raw, `subscriptionId":1`) != stateless {
				t.Errorf("the subscription's id is wrong in %s", notice.Raw)
			}
			wantEqual(t, c.ask(methodListTools, `{"cursor":"more"}`).Get("result.tools.0.name").Str, "grown")
		})
		wantEqual(t, showWatched(outcome), "count echo grown")
	})
}

func TestASubscriptionLastsFromCaseToCase(t *testing.T) {
	eachPair(t, func(t *testing.T, kind string, stateless bool) {
		subscribe := func(r *rig) *client {
			c := r.dial(stateless)
			if stateless {
				c.ask(methodListen, `{"notifications":{"resourceSubscriptions":["shop://menu"]}}`)
			} else {
				c.ask(methodSubscribe, `{"uri":"shop://menu"}`)
			}
			return c
		}
		touch := func(c *client) { wantEqual(t, c.noticeAfter("touch").Get("params.uri").Str, "shop://menu") }
		r := newRig(t, gateway.Record, fakeOf(kind)).begin(nil)
		c := subscribe(r)
		r.end()
		r.begin(nil)
		touch(c)
		touch(subscribe(newRig(t, gateway.Replay, fakeOf(kind)).begin(r.end().Recording)))
	})
}

func TestTheLogLevelLastsFromCaseToCase(t *testing.T) {
	r := newRig(t, gateway.Live, fakeOf("old")).begin(nil)
	c := r.dial(false)
	c.ask(methodSetLevel, `{"level":"debug"}`)
	r.end()
	r.begin(nil)
	wantEqual(t, c.call("level", "{}").Get("params.data").Str+" "+textOf(c.next()), "working debug")
}

func TestFaultsOnMCP(t *testing.T) {
	const call = `{"id":1,"method":"tools/call","params":{"name":"count"}}`
	for _, row := range []struct {
		fault             fault.Fault
		http, stdio, span string
	}{
		{fault.Fault{Effect: fault.Status, Status: 503}, `503 {"error":"Service Unavailable"}`, "status 503 Service Unavailable", "fault ran=false"},
		{fault.Fault{Effect: fault.Error, Message: "down"}, `"text":"down"`, `"isError":true`, `fault ran=false "down", is_error`},
		{fault.Fault{Effect: fault.Delay, Delay: 1}, `"text":"1"`, `"text":"1"`, `live ran=true "1", delay`},
		{fault.Fault{Effect: fault.Malformed}, `200 {"jsonrpc"`, `{"jsonrpc"`, `live ran=true "", malformed`},
		{fault.Fault{Effect: fault.Cut}, `cut after {"jsonrpc"`, "EOF", `live ran=true "", cut`},
	} {
		row.fault.Tool, row.fault.Calls = "count", []int{1}
		r := newRig(t, gateway.Live, fakeOf("old")).begin(nil, row.fault)
		wantText(t, r.fetch("POST", "/shop", call), row.http)
		r.fetch("POST", "/shop/mcp", call)
		outcome := r.end()
		wantText(t, showSpans(outcome), row.span)
		wantEqual(t, outcome.Spans[1].Text, map[bool]string{false: "1", true: "2"}[outcome.Spans[0].Ran])

		c := r.begin(nil, row.fault).dial(false)
		c.write(call)
		wantText(t, fmt.Sprint(c.lines.ReadString('\n')), row.stdio)
		wantText(t, showSpans(r.end()), row.span)
	}

	r := newRig(t, gateway.Live, fakeOf("old")).begin(nil, fault.Fault{Tool: "count", Effect: fault.Hang})
	c := r.dial(false)
	c.write(call)
	wantEqual(t, textOf(c.call("echo", `{"text":"meanwhile"}`)), "meanwhile")
	wantText(t, showSpans(r.end()), `count {} fault ran=false "", hang, the reply never came`)
}

func TestWhatCannotBeReadEndsTheCase(t *testing.T) {
	r := newRig(t, gateway.Replay, "{canned: {count: 1}}")
	for body, why := range map[string]string{
		`{"id":1,"method":`: "not a JSON-RPC message", `{"city":"Oslo"}`: "under `http`", "[]": "not a JSON-RPC", strings.Repeat("[", 999): "nests",
	} {
		wantText(t, r.begin(nil).fetch("POST", "/shop", body), "400", "-32700")
		r.endInFault(why)
	}
	r.begin(nil).fetch("POST", "/shop", `{"method":"tools/call","params":{"name":"count"}}`)
	r.endInFault("has no `id`")
	wantText(t, r.begin(nil).fetch("POST", "/shoq", "{}"), "400")
	r.endInFault(`no tool server "shoq"`, `"shop"`)
	wantText(t, r.begin(nil).fetch("POST", "/shop", "{}", sessionHeader, "stale"), "404")
	r.end()
}

// The agent's MCP client passes on nothing but PATH, and this program is not called offbook.
func TestTheBridgeNeedsOnlyPath(t *testing.T) {
	r := newRig(t, gateway.Replay, "{canned: {count: seven}}").begin(nil)
	environ, err := r.port.Environ(r.url, nil)
	must(t, err)
	wantEqual(t, environ[0], "OFFBOOK_TOOL_SHOP="+r.url+"/shop")
	t.Setenv("PATH", strings.TrimPrefix(environ[1], "PATH="))
	bridge := func(args ...string) string {
		cmd := exec.Command(programName, args...)
		cmd.Env = []string{environ[1], "GORACE=atexit_sleep_ms=0"}
		cmd.Stdin = strings.NewReader(`{"id":1,"method":"tools/call","params":{"name":"count"}}`)
		output, _ := cmd.CombinedOutput() // The output tells.
		return string(output)
	}
	wantText(t, bridge("mcp", "shop"), `"text":"seven"`)
	wantText(t, bridge("test"), "can run only `offbook mcp NAME`")
	wantText(t, bridge("mcp", "shoq"), `offbook: the suite has no tool server "shoq"`)

	r.proxy.Close()
	if _, err := os.Stat(filepath.SplitList(os.Getenv("PATH"))[0]); err == nil {
		t.Error("the proxy left its folder behind")
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(`{"id":1,"method":"tools/call","params":{"name":"a","name":"b","arguments":[1],"_meta":null}}`)
	f.Add("[{\"id\":null,\"error\":{}},\n{\"method\":\"\\ud800\"}]")
	f.Fuzz(func(t *testing.T, data string) {
		messages, _, _ := parseMessages([]byte(data))
		for _, m := range messages {
			m.params = outgoingParams(&request{params: objectOf(m.params)}, number(1), true)
			again, _, err := parseMessages(m.encode())
			if err != nil || strings.Contains(string(m.encode()), "\n") || string(again[0].encode()) != string(m.encode()) {
				t.Errorf("%q became %q: %v", data, m.encode(), err)
			}
		}
	})
}
