package loop_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func TestRequestsHoldTheSettingsAndNeverVary(t *testing.T) {
	play := func() []llm.Request {
		r := newRig(t, calls(1, "low", "fail", "panic", "high"), done)
		r.Instructions, r.Request = "Be brief.", llm.Request{Model: "small", MaxTokens: 9}
		if first := r.run(loop.EndDone).Messages[0]; first.Role != llm.RoleUser {
			t.Errorf("the history starts with %+v", first)
		}
		return r.model.Calls()
	}
	requests := play()
	last := requests[1]
	if last.Model != "small" || last.MaxTokens != 9 || last.Messages[0].Text() != "Be brief." || len(last.Messages) != 4 ||
		len(last.Tools) != 6 || !strings.Contains(string(last.Tools[0].Schema), `"required":["n"]`) {
		t.Errorf("the request is %s", toJSON(t, last))
	}
	if first, second := toJSON(t, requests), toJSON(t, play()); first != second {
		t.Errorf("%s\nbecame\n%s", first, second)
	}
}

func TestRepliesStream(t *testing.T) {
	r := newRig(t, llm.Together(llm.Say("One moment."), calls(1, "low")), llm.Say("All done."))
	var seen []string
	r.Request.OnDelta = func(part llm.Part) { seen = append(seen, part.Text) }
	r.OnOutcome = func(outcome loop.Outcome) { seen = append(seen, outcome.Text) }
	r.run(loop.EndDone)
	if got := strings.Join(seen, "|"); got != "One |moment.|ok|All |done." {
		t.Errorf("saw %s", got)
	}
}

func TestEmptyAndRepeatedIDsAreReplaced(t *testing.T) {
	withIDs := func(first int, ids ...string) *llm.Response {
		reply := calls(first, strings.Fields(strings.Repeat("low ", len(ids)))...)
		for i, id := range ids {
			reply.Message.Parts[i].Call.ID = id
			reply.Message.Parts[i].Native = &llm.Native{JSON: json.RawMessage(`"` + id + `"`)}
		}
		return &reply
	}
	replies := []*llm.Response{withIDs(1, "a", "a", "", "call00001"), withIDs(5, "a", "b"), &done}
	r := newRig(t)
	r.Model = llm.ClientFunc(func(context.Context, llm.Request) (*llm.Response, error) {
		next := replies[0]
		replies = replies[1:]
		return next, nil
	})
	var ids []string
	for _, message := range r.run(loop.EndDone).Messages {
		for _, part := range message.Parts {
			if part.Call == nil {
				continue
			}
			ids = append(ids, part.Call.ID)
			if (part.Native != nil) != (len(part.Call.ID) == 1) {
				t.Errorf("%s has the native form %v", part.Call.ID, part.Native)
			}
		}
	}
	r.want("low1 low2 low3 low4 low5 low6", "")
	if got := strings.Join(ids, " "); got != "a call00001 call00002 call00003 call00004 b" {
		t.Errorf("the ids are %s", got)
	}
}

func TestResultsAreJSONAndBounded(t *testing.T) {
	r := newRig(t, calls(1, "typed", "huge"), done)
	r.Tools = append(r.Tools, loop.Func(loop.Tool{Name: "typed", Risk: loop.Low}, func(context.Context, numbered) ([]string, error) { return []string{"<a>"}, nil }))
	r.add(loop.Tool{Name: "huge", Risk: loop.Low}, func(context.Context) (string, error) { return strings.Repeat("€", 1<<19), nil })
	got := results(r.run(loop.EndDone).Messages)
	if huge := got[1].Text; got[0].Text != `["<a>"]` || len(huge) > 1<<20+20 || !strings.HasSuffix(huge, "[cut at 1 MiB]") || !utf8.ValidString(huge) {
		t.Errorf("the results are %s and %d bytes", got[0].Text, len(huge))
	}
}

func TestAnAgentAndAHistoryCanBeShared(t *testing.T) {
	r := newRig(t)
	r.OnOutcome, r.Request.Tools = nil, make([]llm.Tool, 0, 9)
	r.Model = llm.ClientFunc(func(_ context.Context, request llm.Request) (*llm.Response, error) {
		if len(request.Messages) > 1 {
			return &done, nil
		}
		return new(calls(1, "low")), nil
	})
	history := append(make([]llm.Message, 0, 9), hello...)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if result, err := r.Run(t.Context(), history); result.Text != "done" {
				t.Errorf("ended as %s: %v", result.End, err)
			}
		})
	}
	group.Wait()
	if spare := history[:2][1]; spare.Role != "" {
		t.Errorf("the caller's array now holds %+v", spare)
	}
}

func TestABadAgentNeverCallsTheModel(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	schema := func(text string) func(*rig) { return func(r *rig) { r.Tools[0].Schema = json.RawMessage(text) } }
	for want, spoil := range map[string]func(*rig){
		"no Model":           func(r *rig) { r.Model = nil },
		"has Messages":       func(r *rig) { r.Request.Messages = hello },
		"negative":           func(r *rig) { r.MaxCalls = -1 },
		"ConfirmAt is Risk(": func(r *rig) { r.ConfirmAt = loop.High + 1 },
		"two tools":          func(r *rig) { r.Tools[1].Name = "low" },
		"no Name":            func(r *rig) { r.Tools[0].Name = "" },
		"no Run":             func(r *rig) { r.Tools[0].Run = nil },
		"Risk is Risk(-1)":   func(r *rig) { r.Tools[0].Risk = -1 },
		"not JSON":           schema(`{`),
		"not valid":          schema(`{"type":7}`),
		"not an object":      schema(`{"type":"string"}`),
		"no URLLoader":       schema(`{"$ref":"file:///` + strings.TrimPrefix(filepath.ToSlash(file), "/") + `"}`),
		"has no JSON Schema": func(r *rig) {
			r.Tools[0] = loop.Func(loop.Tool{Name: "c"}, func(context.Context, chan int) (int, error) { return 0, nil })
		},
	} {
		r := newRig(t, done)
		spoil(r)
		result, err := r.Run(t.Context(), hello)
		wantError(t, err, want)
		if result.End != loop.EndError || len(result.Messages) != 1 || len(r.model.Calls()) > 0 {
			t.Errorf("%s: the result is %+v", want, result)
		}
	}
}

func TestACallInTheHistoryNeverRuns(t *testing.T) {
	r := newRig(t, done)
	_, err := r.Run(t.Context(), []llm.Message{llm.User("hi"), calls(1, "low").Message})
	wantError(t, err, "message 2 of the history has 1 tool calls and 0 results")
	_, err = r.Run(t.Context(), nil)
	wantError(t, err, "empty")
	r.want("", "")
}
