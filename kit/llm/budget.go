package llm

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrBudget is wrapped by the error of a call that was refused because a budget's tokens or money
// are spent, or cannot be counted. A budget's time ends as context.DeadlineExceeded.
var ErrBudget = errors.New("the budget allows no more calls")

// Limits are the size of a budget. A zero field sets no limit, and a negative one allows nothing.
type Limits struct {
	Tokens  int // input and output together
	CostUSD float64
	Time    time.Duration
}

// Spend is what the calls under a budget have used.
type Spend struct {
	Calls   int     `json:"calls"`
	Usage   Usage   `json:"usage"`
	CostUSD float64 `json:"cost_usd"`
	// Uncounted calls reported no tokens, and are missing from Usage.
	Uncounted int `json:"uncounted,omitempty"`
	// Unpriced calls have no known cost, and are missing from CostUSD.
	Unpriced int `json:"unpriced,omitempty"`
}

func (s Spend) add(other Spend) Spend {
	return Spend{
		Calls:     s.Calls + other.Calls,
		Usage:     s.Usage.Add(other.Usage),
		CostUSD:   s.CostUSD + other.CostUSD,
		Uncounted: s.Uncounted + other.Uncounted,
		Unpriced:  s.Unpriced + other.Unpriced,
	}
}

type budgetKey struct{}

type budget struct {
	parent *budget
	limits Limits
	mu     sync.Mutex
	spent  Spend
}

// WithBudget returns a context whose metered calls share a budget. Budgets nest: a call spends
// from every one above it, and is refused if any is spent. The time is the context's deadline, so
// a child never has more than its parent has left.
//
// A call's size is known only when it ends, so the calls under way when a limit is reached still
// finish and may pass it. Request.MaxTokens bounds by how much. After a call of unknown tokens or
// cost, a limit on them cannot be kept, and counts as spent.
func WithBudget(ctx context.Context, limits Limits) (context.Context, context.CancelFunc) {
	ctx = context.WithValue(ctx, budgetKey{}, &budget{parent: budgetOf(ctx), limits: limits})
	if limits.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limits.Time)
}

// Spent returns what has been used under the context's nearest budget, its children included.
// Without a budget nothing is counted; one with zero Limits only counts.
func Spent(ctx context.Context) Spend {
	if b := budgetOf(ctx); b != nil {
		return b.soFar()
	}
	return Spend{}
}

func budgetOf(ctx context.Context) *budget {
	b, _ := ctx.Value(budgetKey{}).(*budget)
	return b
}

func (b *budget) soFar() Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *budget) charge(spend Spend) {
	for ; b != nil; b = b.parent {
		b.mu.Lock()
		b.spent = b.spent.add(spend)
		b.mu.Unlock()
	}
}

func (b *budget) admit() error {
	for ; b != nil; b = b.parent {
		if err := b.limits.admit(b.soFar()); err != nil {
			return err
		}
	}
	return nil
}

// rounding is less than any call costs, and more than a sum of costs can be off by.
const rounding = 1e-12

func (l Limits) admit(spent Spend) error {
	tokens := spent.Usage.Input + spent.Usage.Output
	moneyLeft := l.CostUSD-spent.CostUSD > rounding // false for NaN
	switch {
	case l.Tokens != 0 && tokens >= l.Tokens:
		return fmt.Errorf("%w: %d of %d tokens are spent", ErrBudget, tokens, l.Tokens)
	case l.CostUSD != 0 && !moneyLeft:
		return fmt.Errorf("%w: $%.6g of $%.6g is spent", ErrBudget, spent.CostUSD, l.CostUSD)
	case l.Tokens != 0 && spent.Uncounted > 0:
		return fmt.Errorf("%w: a reply reported no usage, so the limit of %d tokens cannot be kept; use a host that reports it, or drop the limit", ErrBudget, l.Tokens)
	case l.CostUSD != 0 && spent.Unpriced > 0:
		return fmt.Errorf("%w: a reply's cost is unknown, so the limit of $%.6g cannot be kept; give the client the model's price, or drop the limit", ErrBudget, l.CostUSD)
	}
	return nil
}
