package llm

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Metered returns a client that refuses a call once its context has ended or its budget is spent,
// and charges the budget for each reply. A failed call is charged only if c returns a reply with
// its usage beside the error.
//
// The clients of this package and of package provider are metered already. Wrapping one again is
// harmless: a reply is charged once, as long as each layer passes its context on.
func Metered(c Client) Client { return meter{c} }

type meter struct{ client Client }

func (m meter) Generate(ctx context.Context, request Request) (*Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	budget := budgetOf(ctx)
	if err := budget.admit(); err != nil {
		return nil, err
	}
	outer, _ := ctx.Value(receiptsKey{}).(*receipts)
	inner := &receipts{outer: outer}
	reply, err := m.client.Generate(context.WithValue(ctx, receiptsKey{}, inner), request)
	if reply != nil {
		if spend := spendOf(reply.Usage, reply.CostUSD); (err == nil || spend.Uncounted == 0) && !inner.cover(spend.Usage) {
			budget.charge(spend)
			outer.add(spend.Usage)
		}
	}
	if err != nil {
		return nil, err
	}
	if reply == nil {
		return nil, errors.New("the client returned neither a reply nor an error")
	}
	return reply, nil
}

// spendOf takes a count or a cost below zero as unknown, so that no reply can refill a budget.
func spendOf(usage *Usage, cost *float64) Spend {
	spend := Spend{Calls: 1, Uncounted: 1, Unpriced: 1}
	if usage != nil && usage.Input >= 0 && usage.Output >= 0 {
		spend.Usage, spend.Uncounted = *usage, 0
	}
	if cost != nil && *cost >= 0 {
		spend.CostUSD, spend.Unpriced = *cost, 0
	}
	return spend
}

type receiptsKey struct{}

// receipts are what the meters inside one metered call have charged.
type receipts struct {
	outer   *receipts
	mu      sync.Mutex
	charged []Usage
}

func (r *receipts) add(usage Usage) {
	for ; r != nil; r = r.outer {
		r.mu.Lock()
		r.charged = append(r.charged, usage)
		r.mu.Unlock()
	}
}

// cover reports whether a reply is paid for: it is one of those charged, or their sum. Any other
// came from an unmetered client, which a wrapper called beside a metered one.
func (r *receipts) cover(usage Usage) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var sum Usage
	for _, charged := range r.charged {
		sum = sum.Add(charged)
	}
	return len(r.charged) > 0 && (usage == sum || usage == Usage{} || slices.Contains(r.charged, usage))
}
