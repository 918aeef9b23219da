package llm

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func budgeted(t *testing.T, limits Limits) context.Context { return child(t.Context(), t, limits) }

func child(parent context.Context, t *testing.T, limits Limits) context.Context {
	ctx, cancel := WithBudget(parent, limits)
	t.Cleanup(cancel)
	return ctx
}

// billing is an unmetered client.
func billing(usage *Usage, cost *float64) Client {
	return ClientFunc(func(context.Context, Request) (*Response, error) {
		return &Response{Message: Assistant("ok"), Usage: copyOf(usage), CostUSD: copyOf(cost)}, nil
	})
}

var tenTokens = &Usage{Input: 7, Output: 3}

func TestHowManyCallsABudgetAllows(t *testing.T) {
	const all = 20
	dime := new(0.1)
	for name, row := range map[string]struct {
		limits Limits
		usage  *Usage
		cost   *float64
		calls  int
		reason string
	}{
		"no limit":              {Limits{}, nil, nil, all, ""},
		"tokens reached":        {Limits{Tokens: 30}, tenTokens, nil, 3, "30 of 30 tokens"},
		"tokens passed":         {Limits{Tokens: 31}, tenTokens, nil, 4, "40 of 31 tokens"},
		"a sum that rounds low": {Limits{CostUSD: 1}, nil, dime, 10, "$1 of $1"},
		"free":                  {Limits{CostUSD: 1}, tenTokens, new(0.0), all, ""},
		"unknown usage":         {Limits{Tokens: 1000}, nil, dime, 1, "reported no usage"},
		"negative usage":        {Limits{Tokens: 1000}, &Usage{Input: -5}, dime, 1, "reported no usage"},
		"unknown cost":          {Limits{CostUSD: 1}, tenTokens, nil, 1, "the model's price"},
		"cost is NaN":           {Limits{CostUSD: 1}, tenTokens, new(math.NaN()), 1, "the model's price"},
		"negative tokens":       {Limits{Tokens: -1}, tenTokens, dime, 0, "tokens are spent"},
		"limit is NaN":          {Limits{CostUSD: math.NaN()}, tenTokens, dime, 0, "is spent"},
	} {
		t.Run(name, func(t *testing.T) {
			// The limit is an ancestor's, and binds a child that has none.
			ctx, client := child(budgeted(t, row.limits), t, Limits{}), Metered(billing(row.usage, row.cost))
			var err error
			for range all {
				_, err = client.Generate(ctx, ask("x"))
			}
			if got := Spent(ctx).Calls; got != row.calls {
				t.Errorf("allowed %d calls, want %d", got, row.calls)
			}
			if row.calls < all {
				wantError(t, err, ErrBudget, row.reason)
			}
		})
	}
}

func TestChildrenSpendFromEveryAncestor(t *testing.T) {
	run, client := budgeted(t, Limits{}), Metered(billing(tenTokens, new(0.5)))
	var steps sync.WaitGroup
	for range 8 {
		steps.Go(func() {
			step := child(child(run, t, Limits{}), t, Limits{Tokens: 20})
			for range 5 {
				_, _ = client.Generate(step, ask("x"))
			}
		})
	}
	steps.Wait()
	if got, want := Spent(run), (Spend{Calls: 16, Usage: Usage{Input: 112, Output: 48}, CostUSD: 8}); got != want {
		t.Errorf("spent %+v, want %+v", got, want)
	}
	if got := Spent(t.Context()); got != (Spend{}) {
		t.Errorf("with no budget, spent %+v", got)
	}
}

func TestACallIsChargedOnce(t *testing.T) {
	raw, small := billing(tenTokens, new(1.0)), billing(&Usage{Input: 1}, new(0.25))
	both := func(first, second Client, sum bool) Client {
		return Metered(ClientFunc(func(ctx context.Context, request Request) (*Response, error) {
			a, b := generate(ctx, t, first, request), generate(ctx, t, second, request)
			if sum {
				return new(Together(*a, *b)), nil
			}
			return b, nil
		}))
	}
	for name, row := range map[string]struct {
		client Client
		cost   float64
	}{
		"wrapped often":              {Metered(Metered(Retrying(Cached(Tiers{Strong: Metered(raw)}, 1), Retry{}))), 1},
		"two calls behind one":       {both(Metered(small), Metered(raw), false), 1.25},
		"two calls, summed":          {both(Metered(small), Metered(raw), true), 1.25},
		"an unmetered one beside it": {both(Metered(small), raw, false), 1.25},
		"under a budget of its own": {Metered(ClientFunc(func(ctx context.Context, request Request) (*Response, error) {
			return Metered(raw).Generate(child(ctx, t, Limits{}), request)
		})), 1},
	} {
		ctx := budgeted(t, Limits{})
		generate(ctx, t, row.client, ask("x"))
		if got := Spent(ctx); got.CostUSD != row.cost {
			t.Errorf("%s: spent %+v, want $%v", name, got, row.cost)
		}
	}
}

func TestAFailureIsChargedOnlyForUsageThatItReports(t *testing.T) {
	failed := errors.New("failed")
	for want, partial := range []*Response{{}, {Usage: tenTokens}} {
		ctx := budgeted(t, Limits{})
		reply, err := Metered(ClientFunc(func(context.Context, Request) (*Response, error) { return partial, failed })).Generate(ctx, ask("x"))
		if reply != nil || !errors.Is(err, failed) || Spent(ctx).Calls != want {
			t.Errorf("got %v, %v and spent %+v", reply, err, Spent(ctx))
		}
	}
	_, err := Metered(ClientFunc(func(context.Context, Request) (*Response, error) { return nil, nil })).Generate(t.Context(), ask("x"))
	wantError(t, err, nil, "neither a reply nor an error")
}

func TestDeadlinesCascade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent := budgeted(t, Limits{Time: 60 * time.Second})
		step := child(parent, t, Limits{})
		time.Sleep(50 * time.Second)
		grandchild, started := child(step, t, Limits{Time: 60 * time.Second}), time.Now()

		script := NewScripted(Say("in time"), Say("too late"))
		generate(grandchild, t, script, ask("x"))
		<-grandchild.Done()
		if got := time.Since(started); got != 10*time.Second {
			t.Errorf("the grandchild had %v", got)
		}
		_, err := script.Generate(grandchild, ask("x"))
		wantError(t, err, context.DeadlineExceeded, "")
		if len(script.Calls()) != 1 {
			t.Error("the model was called after the deadline")
		}
	})
}
