// Package backend calls the four MCP servers for a signed-in customer, and checks what they return.
package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
)

const (
	callTimeout    = 10 * time.Second
	maxResultBytes = 32 << 10
)

// Backend is safe for concurrent use.
type Backend struct {
	links map[string]*link
	cache cache
	now   func() time.Time
	log   *slog.Logger
}

// New returns a backend of the servers with those names, which the caller must Close. It connects to nothing yet.
func New(dials map[string]Dial, now func() time.Time, log *slog.Logger) *Backend {
	b := &Backend{links: map[string]*link{}, cache: newCache(), now: now, log: log}
	for _, tool := range servers.Tools {
		b.links[tool.Name] = newLink(tool, dials[tool.Server])
	}
	return b
}

// Close ends the sessions.
func (b *Backend) Close() {
	for _, l := range b.links {
		l.close()
	}
}

// For returns the backend as one customer may use it.
func (b *Backend) For(customer auth.Customer) Client { return Client{b, customer} }

// Client has no method that takes a customer, so nothing that a model writes can choose one.
type Client struct {
	backend  *Backend
	customer auth.Customer
}

// meta says who is asking. Only the servers that need to know are told.
func (c Client) meta() map[string]any { return map[string]any{servers.CustomerKey: c.customer.ID} }

// Search returns help pages.
func (c Client) Search(ctx context.Context, query servers.Query) (servers.Pages, error) {
	return read(ctx, c, servers.SearchHelp, nil, query, func(r servers.Pages) bool { return r.Pages != nil })
}

// Plans returns what is on sale.
func (c Client) Plans(ctx context.Context) (servers.Plans, error) {
	return read(ctx, c, servers.ListPlans, nil, struct{}{}, func(r servers.Plans) bool { return len(r.Plans) > 0 })
}

// Account returns the customer's account, and refuses anyone else's.
func (c Client) Account(ctx context.Context) (broadband.Account, error) {
	return read(ctx, c, servers.GetAccount, c.meta(), struct{}{}, func(a broadband.Account) bool {
		return a.CustomerID == c.customer.ID && a.Plan.Name != "" && a.NextBill != "" && (a.Plan.TermMonths > 0) == (a.TermEnd != "")
	})
}

// ChangePlan books a change. It is never retried, and may have had its effect even if it fails.
func (c Client) ChangePlan(ctx context.Context, change broadband.Change) (servers.Receipt, error) {
	if !c.customer.CanWrite {
		return servers.Receipt{}, errors.New("a change needs the customer's password again")
	}
	defer c.Forget()
	receipt, _, err := call(ctx, c.backend, servers.ChangePlan, c.meta(), change, func(r servers.Receipt) bool { return r.Booked == change })
	return receipt, err
}

// Forget clears the customer's cache.
func (c Client) Forget() { c.backend.cache.forget(c.customer.ID) }

// read is call behind the customer's cache, which keeps no failure.
func read[T any](ctx context.Context, c Client, tool servers.Tool, meta map[string]any, args any, sound func(T) bool) (value T, err error) {
	shelf, key, now := c.backend.cache.shelfOf(c.customer.ID), fmt.Sprint(tool.Name, args), c.backend.now()
	if kept, ok := shelf.Get(key); ok && now.Before(kept.expires) {
		err = json.Unmarshal([]byte(kept.result), &value)
		return value, err
	}
	value, result, err := call(ctx, c.backend, tool, meta, args, sound)
	if err == nil {
		shelf.Add(key, cached{result, now.Add(cacheLife)})
	}
	return value, err
}

// call returns a result that is sound, both decoded and as it came.
func call[T any](ctx context.Context, b *Backend, tool servers.Tool, meta map[string]any, args any, sound func(T) bool) (T, string, error) {
	var value, none T
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	encoded, err := json.Marshal(args)
	if err != nil {
		return none, "", err
	}
	result, err := b.links[tool.Name].call(ctx, meta, encoded)
	if err == nil && len(result) <= maxResultBytes && json.Unmarshal([]byte(result), &value) == nil && sound(value) {
		return value, result, nil
	}
	// A server's error may hold an address, a customer's words or instructions, so neither the log
	// nor the model is given it.
	b.log.Warn("a tool failed", "tool", tool.Name, "answered", err == nil, "timed_out", errors.Is(err, context.DeadlineExceeded))
	return none, "", fmt.Errorf("the %s service is not available", tool.Server)
}
