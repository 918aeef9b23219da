package loop_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// stored returns a paused turn as it comes back from a store that respells JSON.
func stored(t *testing.T, result loop.Result) *loop.Paused {
	t.Helper()
	text, err := json.MarshalIndent(*result.Paused, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return readPaused(t, text)
}

func readPaused(t *testing.T, text []byte) *loop.Paused {
	t.Helper()
	var paused loop.Paused
	if err := json.Unmarshal(text, &paused); err != nil {
		t.Fatal(err)
	}
	return &paused
}

func fixture(t *testing.T) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/paused-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// pausedRig has spent two calls and a reflection, has approved all of medium risk, and waits at high3.
func pausedRig(t *testing.T) loop.Result {
	r := newRig(t, calls(1, "fail", "medium", "high", "medium"))
	r.decide(loop.ApproveAll(), loop.Pause())
	result := r.run(loop.EndPaused)
	r.want("fail1 medium2", "medium2 high3")
	return result
}

func TestResumeKeepsTheCountersAndApprovals(t *testing.T) {
	result := pausedRig(t)
	for name, paused := range map[string]*loop.Paused{"in memory": result.Paused, "stored": stored(t, result), "version 1": readPaused(t, fixture(t))} {
		t.Run(name, func(t *testing.T) {
			if call := paused.Call(); call.Name != "high" || string(call.Args) != `{"n":3}` || call.Risk != loop.High {
				t.Errorf("it waits at %+v", call)
			}
			r := newRig(t, calls(5, "fail", "fail", "high", "low"))
			r.MaxCalls = 7
			r.decide(loop.Deny(""))
			resumed := r.ended(loop.EndCap)(r.Resume(t.Context(), paused, loop.Approve()))
			r.want("high3 medium4 fail5 fail6", "high7")
			if got := diagnosed(resumed.Messages); got != "x...x..." {
				t.Errorf("the diagnoses are %s", got)
			}
		})
	}
}

func TestEachDecisionResumes(t *testing.T) {
	for _, row := range []struct {
		decision   loop.Decision
		end        loop.End
		ran, asked string
		results    []string
	}{
		{loop.Approve(), loop.EndPaused, "high1", "high1 high2", []string{"ok", "not run"}},
		{loop.ApproveAll(), loop.EndDone, "high1 high2", "high1", []string{"ok", "ok"}},
		{loop.Deny(""), loop.EndPaused, "", "high1 high2", []string{"denied", "not run"}},
		{loop.Revise("stop"), loop.EndDone, "", "high1", []string{"skipped", "skipped"}},
		{loop.Pause(), loop.EndPaused, "", "high1", []string{"not run", "not run"}},
	} {
		r := newRig(t, calls(1, "high", "high"), done)
		r.decide(loop.Pause(), loop.Pause())
		paused := stored(t, r.run(loop.EndPaused))
		wantResults(t, r.ended(row.end)(r.Resume(t.Context(), paused, row.decision)).Messages, row.results...)
		r.want(row.ran, row.asked)
	}
}

func TestNoProgressIsCountedAcrossPauses(t *testing.T) {
	r := newRig(t, calls(1, "high"), calls(1, "high"), calls(1, "high"))
	r.decide(loop.Pause(), loop.Pause(), loop.Pause())
	result := r.run(loop.EndPaused)
	for _, end := range []loop.End{loop.EndPaused, loop.EndPaused, loop.EndNoProgress} {
		result = r.ended(end)(r.Resume(t.Context(), stored(t, result), loop.Deny("")))
	}
}

func TestTheGatesApplyAgainOnResume(t *testing.T) {
	refuseFirst := func(_ context.Context, call loop.Call, _ []llm.Message) error {
		if string(call.Args) == `{"n":1}` {
			return errBroken
		}
		return nil
	}
	for name, row := range map[string]struct {
		change   func(*rig)
		decision loop.Decision
		asked    string
		results  []string
	}{
		"a guard refuses":           {func(r *rig) { r.Guards = []loop.Guard{refuseFirst} }, loop.ApproveAll(), "medium2", []string{"refused", "denied"}},
		"a revision is still heard": {func(r *rig) { r.Guards = []loop.Guard{refuseFirst} }, loop.Revise("stop"), "", []string{"skipped", "skipped"}},
		"now read-only":             {func(r *rig) { r.ReadOnly = true }, loop.Approve(), "", []string{"refused", "refused"}},
		"the tool is gone":          {func(r *rig) { r.Tools = nil }, loop.Approve(), "", []string{"refused", "refused"}},
		"the tool is riskier":       {func(r *rig) { r.Tools[1].Risk = loop.High }, loop.ApproveAll(), "medium1 medium2", []string{"denied", "denied"}},
		"a denial outlives a rule":  {func(r *rig) { r.Tools[1].Risk = loop.Low }, loop.Deny(""), "", []string{"denied", "ok"}},
		"so does an open question":  {func(r *rig) { r.Tools[1].Risk = loop.Low }, loop.Pause(), "medium1", []string{"denied", "ok"}},
	} {
		t.Run(name, func(t *testing.T) {
			before := newRig(t, calls(1, "medium", "medium"))
			before.decide(loop.Pause())
			paused := stored(t, before.run(loop.EndPaused))

			r := newRig(t, done)
			r.decide(loop.Deny(""), loop.Deny(""))
			row.change(r)
			wantResults(t, r.ended(loop.EndDone)(r.Resume(t.Context(), paused, row.decision)).Messages, row.results...)
			if asked := strings.Join(r.asked, " "); asked != row.asked {
				t.Errorf("asked about %q, want %q", asked, row.asked)
			}
		})
	}
}

func TestApprovalSurvivesRespeltArguments(t *testing.T) {
	r := newRig(t, llm.Call("echo", `{"b": "<&>\u2028", "a": 1.50}`), done)
	r.Tools = []loop.Tool{{Name: "echo", Schema: json.RawMessage(`{}`), Run: func(_ context.Context, args json.RawMessage) (string, error) { return string(args), nil }}}
	r.decide(loop.Pause())
	first := r.run(loop.EndPaused)
	result := r.ended(loop.EndDone)(r.Resume(t.Context(), stored(t, first), loop.Approve()))
	if got, shown := results(result.Messages)[0].Text, string(first.Paused.Call().Args); got != shown {
		t.Errorf("%s was shown, and the result is %s", shown, got)
	}
}

func TestApprovalIsOnlyForTheCallThatWasShown(t *testing.T) {
	changed := strings.Replace(string(fixture(t)), `"n": 3`, `"n": 30`, 1)
	r := newRig(t, done)
	r.decide(loop.Deny(""))
	r.ended(loop.EndDone)(r.Resume(t.Context(), readPaused(t, []byte(changed)), loop.Approve()))
	r.want("medium4", "high30")
}

func TestAnAbandonedTurnLeavesAValidHistory(t *testing.T) {
	r := newRig(t, done)
	r.ended(loop.EndDone)(r.Run(t.Context(), append(pausedRig(t).Messages, llm.User("never mind"))))
	r.want("", "")
	wantResults(t, r.model.Calls()[0].Messages, "failed", "ok", "not run", "not run")
}

func TestADamagedOrNewerPauseIsRefused(t *testing.T) {
	for _, row := range [][3]string{
		{`"version": 1`, `"version": 2, "messages": 7`, "format version 2"},
		{`"version": 1,`, ``, "no version"},
		{`"calls": 2`, `"calls": -1`, "out of range"},
		{`"calls": 2`, `"calls": "2"`, "damaged"},
		{`"approved": 2`, `"approved": 4`, "out of range"},
		{`"name": "high"`, `"name": "low"`, "not the one"},
		{`"results"`, `"lost"`, "not the one"},
		{`"messages"`, `"lost"`, "not the one"},
	} {
		wantError(t, json.Unmarshal([]byte(strings.Replace(string(fixture(t)), row[0], row[1], 1)), new(loop.Paused)), row[2])
	}
	for _, paused := range []*loop.Paused{nil, {}} {
		_, err := newRig(t).Resume(t.Context(), paused, loop.Approve())
		wantError(t, err, "no paused turn")
	}
}
