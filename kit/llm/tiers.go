package llm

import (
	"context"
	"errors"
	"fmt"
)

// Tier says how able a model a request needs. Only Tiers acts on it, so one model or one script can serve every tier.
type Tier string

// The tiers. A request that names none is Strong.
const (
	Cheap  Tier = "cheap"
	Strong Tier = "strong"
)

// Tiers is a metered Client that sends each request to the client of its tier.
type Tiers struct {
	Cheap  Client // if nil, Strong
	Strong Client
}

// Generate calls the client of request.Tier.
func (t Tiers) Generate(ctx context.Context, request Request) (*Response, error) {
	switch {
	case request.Tier != "" && request.Tier != Cheap && request.Tier != Strong:
		return nil, fmt.Errorf("there is no tier %q; use llm.Cheap or llm.Strong", request.Tier)
	case request.Tier == Cheap && t.Cheap != nil:
		return Metered(t.Cheap).Generate(ctx, request)
	case t.Strong == nil:
		return nil, errors.New("there is no client for the strong tier; set Tiers.Strong")
	}
	return Metered(t.Strong).Generate(ctx, request)
}
