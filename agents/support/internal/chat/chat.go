// Package chat is the agent: it holds conversations, and takes each turn through the guards.
package chat

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Config is all that the agent takes from outside. Only the switch may be left unset.
type Config struct {
	Model llm.Client
	// Provider and ModelName label the spans.
	Provider, ModelName string
	Backend             *backend.Backend

	// Now times conversations and offers. Today is the date for business, which a test may pin.
	Now   func() time.Time
	Today func() broadband.Date
	NewID func() string

	Tracing trace.TracerProvider
	Log     *slog.Logger

	// UnsafeSkipReplyGuard shows the model's replies unchecked and marked so, to demonstrate what the guard stops.
	UnsafeSkipReplyGuard bool
}

// Agent is safe for concurrent use.
type Agent struct {
	config Config
	store  store
}

// New returns an agent with no conversations.
func New(config Config) *Agent {
	return &Agent{config: config, store: store{byCustomer: map[string][]*conversation{}}}
}

// Reply is what the customer is shown.
type Reply struct {
	Text    string
	Sources []guard.Source
	// Offer is the change that the next message can confirm.
	Offer *broadband.Change
}

// Start begins a conversation and returns its id.
func (a *Agent) Start(customer auth.Customer) string {
	id := a.config.NewID()
	a.store.add(customer.ID, id, a.config.Now())
	return id
}

// Send takes one turn. If a model or a tool fails, the reply says so and there is no error.
func (a *Agent) Send(ctx context.Context, customer auth.Customer, conversationID, message string) (Reply, error) {
	c, err := a.store.take(customer.ID, conversationID, a.config.Now())
	if err != nil {
		return Reply{}, err
	}
	defer a.store.release(c)
	if c.offer != nil && guard.IsPhrase(message) {
		// In two conversations at once, each would pass the action guard before the other had written.
		if _, taken := a.store.confirming.LoadOrStore(customer.ID, nil); taken {
			return Reply{}, ErrBusy
		}
		defer a.store.confirming.Delete(customer.ID)
	} else if c.turns >= mostTurns { // An offer in the last turn can still be confirmed.
		return Reply{}, ErrFull
	}
	c.turns++

	ctx, span := a.config.Tracing.Tracer("support").Start(ctx, "turn")
	defer span.End()
	t := &turn{Config: a.config, conversation: c, customer: customer, client: a.config.Backend.For(customer), message: message}
	reply := t.take(ctx)
	if ctx.Err() != nil {
		c.offer = nil // The customer has gone, and did not see it.
	}

	// All of this is the agent's own vocabulary. What the customer or the model wrote is never recorded.
	span.SetAttributes(
		attribute.String("gen_ai.conversation.id", c.id), attribute.Int("support.turn", c.turns),
		attribute.String("support.end", t.end), attribute.StringSlice("support.refused_by", t.refusedBy),
		attribute.Bool("support.reply_guard", !a.config.UnsafeSkipReplyGuard))
	a.config.Log.Info("turn", "number", c.turns, "end", t.end, "refused_by", t.refusedBy)
	return reply, nil
}
