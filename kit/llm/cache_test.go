package llm

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestAHitCostsNothingAndStreams(t *testing.T) {
	ctx, cache := budgeted(t, Limits{}), Cached(billing(tenTokens, new(1.0)), 1)
	generate(ctx, t, cache, ask("a"))
	request, streamed := ask("a"), ""
	request.OnDelta = func(delta Part) { streamed += delta.Text }
	hit := generate(ctx, t, cache, request)
	if spent := Spent(ctx); streamed != "ok" || *hit.CostUSD != 0 || *hit.Usage != (Usage{}) || spent != (Spend{Calls: 2, Usage: *tenTokens, CostUSD: 1}) {
		t.Errorf("got %+v, streamed %q and spent %+v", hit, streamed, spent)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	for size, want := range []string{"abacab", "abacab", "abcb", "abc"} {
		script := NewScripted(Say("1"), Say("2"), Say("3"), Say("4"), Say("5"), Say("6"))
		cache := Cached(script, size)
		for _, text := range "abacab" {
			generate(t.Context(), t, cache, ask(string(text)))
		}
		var got strings.Builder
		for _, call := range script.Calls() {
			got.WriteString(call.Messages[0].Text())
		}
		if got.String() != want {
			t.Errorf("size %d passed on %s, want %s", size, &got, want)
		}
	}
}

func TestAnyDifferenceIsAMiss(t *testing.T) {
	ctx, cache := budgeted(t, Limits{}), Cached(billing(tenTokens, new(1.0)), 100)
	unwritable := Request{Tools: []Tool{{Schema: json.RawMessage("{")}}}
	requests := []Request{
		{}, ask("a"), {Model: "m"}, {Tier: Cheap}, {MaxTokens: 1}, {Temperature: new(0.0)}, {Output: &Output{}},
		{Tools: []Tool{{Name: "t"}}}, {ToolChoice: ToolChoice{None: true}}, unwritable, unwritable,
	}
	var calls sync.WaitGroup
	for _, request := range requests {
		calls.Go(func() { _, _ = cache.Generate(ctx, request) })
	}
	calls.Wait()
	if got := Spent(ctx).CostUSD; got != float64(len(requests)) {
		t.Errorf("%v of %d were passed on", got, len(requests))
	}
}

func TestTheCacheKeepsNoErrorAndCannotBeChanged(t *testing.T) {
	down := errors.New("down")
	cache := Cached(NewScripted().ThenFail(down).Then(filled[Response]()), 1)
	_, err := cache.Generate(t.Context(), ask("a"))
	wantError(t, err, down, "")
	for range 2 {
		scribble(generate(t.Context(), t, cache, ask("a")))
	}
	if got := generate(t.Context(), t, cache, ask("a")); !reflect.DeepEqual(*got, free(filled[Response]())) {
		t.Errorf("the entry changed to %+v", got)
	}
}
