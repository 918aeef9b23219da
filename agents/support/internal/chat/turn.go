package chat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// A turn is one message and its reply.
type turn struct {
	Config
	*conversation
	customer auth.Customer
	client   backend.Client
	message  string

	// confirmed is the change that this turn's message confirmed.
	confirmed *broadband.Change
	wrote     bool
	writeErr  error

	// These are for the trace.
	end       string
	refusedBy []string
}

func (t *turn) take(ctx context.Context) Reply {
	// Whatever the message is, the offer is now spent. So it is confirmed once, and in the next turn only.
	waiting := t.offer
	t.offer = nil

	confirmation := guard.Confirmation{Message: t.message, Now: t.Now(), CanWrite: t.customer.CanWrite}
	if waiting != nil {
		confirmation.AskedAt = waiting.askedAt
	}
	refusal := guard.CheckConfirmation(confirmation)
	if refusal == nil {
		return t.apply(ctx, waiting)
	}
	if !guard.IsPhrase(t.message) {
		return t.answer(ctx)
	}
	t.end, t.refusedBy = "unconfirmed", []string{refusal.Rule}
	if refusal.Rule == guard.StepUp {
		t.offer = waiting
		return Reply{Text: paragraphs(refusal.Reason, waiting.request), Offer: &waiting.change}
	}
	return Reply{Text: refusal.Reason}
}

// answer gives the message to the model.
func (t *turn) answer(ctx context.Context) Reply {
	t.said = append(t.said, t.message)
	result := t.run(ctx, func(ctx context.Context, agent loop.Agent) (loop.Result, error) {
		return agent.Run(ctx, append(slices.Clone(t.history), llm.User(t.message)))
	})
	var reply Reply
	switch result.End {
	case loop.EndDone:
		reply = t.checked(ctx, result.Text)
	case loop.EndPaused:
		reply = t.ask(ctx, result.Paused)
	default:
		reply.Text = gaveUp
	}
	t.remember(result, reply)
	return reply
}

// ask writes the request to confirm from the very arguments that would run. No word of it is the model's.
func (t *turn) ask(ctx context.Context, paused *loop.Paused) Reply {
	var change broadband.Change
	err := json.Unmarshal(paused.Call().Args, &change)
	plan, sold := broadband.FindPlan(t.plans(ctx), change.Plan)
	if err != nil || !sold {
		return Reply{Text: gaveUp}
	}
	t.offer = &offer{change: change, request: request(change, plan), askedAt: t.Now(), paused: paused}
	return Reply{Text: t.offer.request, Offer: &change}
}

// apply runs the call that was confirmed. The agent's own words say what became of it, so the
// customer is told even if the model then fails or lies.
func (t *turn) apply(ctx context.Context, confirmed *offer) Reply {
	ctx = context.WithoutCancel(ctx) // Closing the page must not cut a write in half.
	t.confirmed = &confirmed.change
	t.client.Forget() // The guard runs again, and on fresh facts.
	result := t.run(ctx, func(ctx context.Context, agent loop.Agent) (loop.Result, error) {
		return agent.Resume(ctx, confirmed.paused, loop.Approve())
	})
	var reply Reply
	switch {
	case !t.wrote:
		reply.Text = notChanged
	case t.writeErr != nil:
		reply.Text = paragraphs(maybeChanged, statement(t.account(ctx)))
	default:
		t.said = nil // The wish is met, and cannot justify another change.
		if result.End == loop.EndDone {
			reply = t.checked(ctx, result.Text)
		}
		reply.Text = paragraphs(receipt(confirmed.change), reply.Text)
	}
	t.remember(result, reply)
	return reply
}

// run is the only way to the model, and sets the budget.
func (t *turn) run(ctx context.Context, start func(context.Context, loop.Agent) (loop.Result, error)) loop.Result {
	ctx, cancel := llm.WithBudget(ctx, turnLimits)
	defer cancel()
	result, err := start(ctx, t.agent())
	t.end = string(result.End)
	// A provider's message may repeat the request, so only its status and type are logged.
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		t.Log.Error("the model failed", "status", failure.Status, "type", failure.Type)
	} else if result.End == loop.EndError {
		t.Log.Error("the model failed", "unreachable", errors.Is(err, llm.ErrConnection))
	}
	return result
}

// checked returns the model's text if it passes the reply guard, and else what the account says.
func (t *turn) checked(ctx context.Context, text string) Reply {
	account := sync.OnceValue(func() *broadband.Account { return t.account(ctx) })
	if t.UnsafeSkipReplyGuard {
		text = paragraphs(unchecked, text)
	} else if refusal := guard.CheckReply(guard.Reply{
		Question: t.message, Text: text, Pages: t.pages,
		Account: account, Plans: func() []broadband.Plan { return t.plans(ctx) },
	}); refusal != nil {
		t.refusedBy = append(t.refusedBy, refusal.Rule)
		return Reply{Text: paragraphs(withheld, statement(account()))}
	}
	sources, _ := guard.Sources(text, t.pages)
	return Reply{Text: text, Sources: sources}
}

// remember ends the history with what the customer saw, so the model never builds on a reply that was withheld.
func (t *turn) remember(result loop.Result, reply Reply) {
	t.history = result.Messages
	if result.End == loop.EndDone {
		if reply.Text == result.Text {
			return
		}
		t.history = t.history[:len(t.history)-1]
	}
	t.history = append(slices.Clip(t.history), llm.Assistant(reply.Text))
}

func paragraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }
