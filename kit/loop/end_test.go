package loop_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func stopped(reply llm.Response, stop llm.StopReason) llm.Response {
	reply.Stop = stop
	return reply
}

func TestHowATurnEnds(t *testing.T) {
	same, other, pausing := calls(1, "low"), calls(2, "low"), stopped(llm.Say("searching"), llm.StopPaused)
	thought := llm.Response{Message: llm.Message{Parts: []llm.Part{{Kind: llm.PartReasoning, Text: "hm"}}}}
	for name, row := range map[string]struct {
		maxCalls int
		replies  []llm.Response // The turn must use them all.
		end      loop.End
		ran      string
	}{
		"at the cap it may still answer": {2, []llm.Response{same, other, done}, loop.EndDone, "low1 low2"},
		"one past the cap":               {2, []llm.Response{same, other, calls(3, "low")}, loop.EndCap, "low1 low2"},
		"the cap falls inside a batch":   {2, []llm.Response{calls(1, "low", "low", "low", "low")}, loop.EndCap, "low1 low2"},
		"blocked calls count":            {3, []llm.Response{calls(1, "nope", "high"), llm.Call("low", "?"), same}, loop.EndCap, ""},
		"repeating itself":               {0, []llm.Response{same, same, same}, loop.EndNoProgress, "low1 low1 low1"},
		"repeating itself at the cap":    {3, []llm.Response{same, same, other, done}, loop.EndDone, "low1 low1 low2"},
		"going round in a circle":        {0, []llm.Response{same, other, same, other}, loop.EndNoProgress, "low1 low2 low1 low2"},
		"insisting on a denied call":     {0, slices.Repeat([]llm.Response{calls(1, "high")}, 3), loop.EndNoProgress, ""},
		"failing alike, diagnosed or no": {0, slices.Repeat([]llm.Response{calls(1, "fail")}, 3), loop.EndNoProgress, "fail1 fail1 fail1"},
		"something new starts afresh":    {0, []llm.Response{same, same, other, same, done}, loop.EndDone, "low1 low1 low2 low1"},
		"an empty reply":                 {0, []llm.Response{llm.Say(" ")}, loop.EndNoProgress, ""},
		"only a thought":                 {0, []llm.Response{thought}, loop.EndNoProgress, ""},
		"an answer cut short":            {0, []llm.Response{stopped(done, llm.StopLength)}, loop.EndTruncated, ""},
		"a call cut short":               {0, []llm.Response{stopped(same, llm.StopLength)}, loop.EndTruncated, ""},
		"the provider pauses":            {2, []llm.Response{pausing, pausing, done}, loop.EndDone, ""},
		"the provider pauses for ever":   {2, []llm.Response{pausing, pausing, pausing}, loop.EndCap, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, row.replies...)
			r.MaxCalls = row.maxCalls
			result := r.run(row.end)
			r.want(row.ran, "")
			if used := len(r.model.Calls()); used != len(row.replies) || (result.Text != "") != (row.end == loop.EndDone) {
				t.Errorf("it used %d of %d replies, and answered %q", used, len(row.replies), result.Text)
			}
		})
	}
}

func TestTheDefaultCapStopsAFloodOfCalls(t *testing.T) {
	r := newRig(t, calls(1, slices.Repeat([]string{"low"}, 500)...))
	if got := results(r.run(loop.EndCap).Messages); len(r.ran) != 25 || len(got) != 500 {
		t.Errorf("%d calls ran, and %d have results", len(r.ran), len(got))
	}
}

func TestAChangingResultIsProgress(t *testing.T) {
	r := newRig(t, append(slices.Repeat([]llm.Response{calls(1, "poll")}, 4), done)...)
	bar := ""
	r.add(loop.Tool{Name: "poll", Risk: loop.Low}, func(context.Context) (string, error) { bar += "#"; return bar, nil })
	r.run(loop.EndDone)
}

func TestRevisionsAreProgressButCountTowardsTheCap(t *testing.T) {
	r := newRig(t, slices.Repeat([]llm.Response{calls(1, "high")}, 5)...)
	r.MaxCalls = 4
	r.decide(slices.Repeat([]loop.Decision{loop.Revise("no")}, 4)...)
	r.run(loop.EndCap)
}

func TestAnUnmeteredModelIsHeldToTheBudget(t *testing.T) {
	r, n := newRig(t), 0
	r.Model = llm.ClientFunc(func(context.Context, llm.Request) (*llm.Response, error) {
		n++
		reply := calls(n, "low")
		reply.Usage = &llm.Usage{Input: 60}
		return &reply, nil
	})
	ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{Tokens: 100})
	defer cancel()
	r.ended(loop.EndBudget)(r.Run(ctx, hello))
	r.want("low1 low2", "")
}

func TestAModelsFailureKeepsWhatWasDone(t *testing.T) {
	r := newRig(t, calls(1, "low"))
	r.model.ThenFail(context.DeadlineExceeded) // The client's own timeout, not the turn's.
	result, err := r.Run(t.Context(), hello)
	wantResults(t, r.ended(loop.EndError)(result, err).Messages, "ok")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
}

func TestCancellationAnswersEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		r := newRig(t, calls(1, "low", "waits", "low", "high"))
		r.add(loop.Tool{Name: "waits", Risk: loop.Low}, func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
		r.decide()
		result := r.ended(loop.EndCanceled)(r.Run(ctx, hello))
		wantResults(t, result.Messages, "ok", "failed: the tool did not finish", "not run", "not run")
		r.want("low1 waits2", "")
		if got := diagnosed(result.Messages); got != "...." {
			t.Errorf("diagnoses after the end: %s", got)
		}
	})
}

func TestNothingCanHangATurn(t *testing.T) {
	for name, row := range map[string]struct {
		hangs   string
		limit   time.Duration
		end     loop.End
		took    time.Duration
		results []string
	}{
		"a tool, to the deadline":      {"tool", time.Second, loop.EndDeadline, time.Second, []string{"failed: the tool did not finish"}},
		"a tool, with no deadline":     {"tool", 0, loop.EndDone, 2 * time.Minute, []string{"failed: the tool did not finish in time\n\n" + opens + "\nThe tool stopped part way"}},
		"a guard, to the deadline":     {"guard", time.Second, loop.EndDeadline, time.Second, []string{"not run"}},
		"a guard, with no deadline":    {"guard", 0, loop.EndDone, 2 * time.Minute, []string{"refused: a guard did not finish"}},
		"a person, to the deadline":    {"person", time.Hour, loop.EndDeadline, time.Hour, []string{"not run"}},
		"a diagnosis, with no limit":   {"diagnosis", 0, loop.EndDone, 2 * time.Minute, []string{"failed: out of order\n\n" + opens}},
		"the model, to the deadline":   {"model", time.Hour, loop.EndDeadline, time.Hour, nil},
		"a deadline that has long run": {"", -1, loop.EndDeadline, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				hang := func(who string) {
					if who == row.hangs {
						<-t.Context().Done()
					}
				}
				r := newRig(t, calls(1, "slow"), done)
				r.add(loop.Tool{Name: "slow"}, func(context.Context) (string, error) { hang("tool"); return "", errBroken })
				r.Guards = []loop.Guard{func(context.Context, loop.Call, []llm.Message) error { hang("guard"); return nil }}
				r.Confirm = func(context.Context, loop.Call) (loop.Decision, error) { hang("person"); return loop.Approve(), nil }
				r.Diagnose = func(context.Context, loop.Call, error) (string, error) { hang("diagnosis"); return "", nil }
				if row.hangs == "model" {
					r.Model = llm.ClientFunc(func(ctx context.Context, _ llm.Request) (*llm.Response, error) { <-ctx.Done(); return nil, errBroken })
				}
				ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{Time: row.limit})
				defer cancel()
				start := time.Now()
				wantResults(t, r.ended(row.end)(r.Run(ctx, hello)).Messages, row.results...)
				if took := time.Since(start); took != row.took {
					t.Errorf("it took %v, want %v", took, row.took)
				}
			})
		})
	}
}
