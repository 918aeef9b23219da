// Package fake is a broadband company on seeded data. It fills every port, and moves no money.
package fake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// Company is safe for concurrent use.
type Company struct {
	today   func() broadband.Date
	changes ledger
}

// New returns the company as it was seeded. If dir is not empty, it keeps its changes in that
// folder, and so shares them with companies in other processes.
func New(today func() broadband.Date, dir string) *Company {
	return &Company{today: today, changes: ledger{dir: dir}}
}

// Plans lists what is on sale.
func (*Company) Plans(context.Context) ([]broadband.Plan, error) { return slices.Clone(onSale), nil }

// Account returns a customer's account as it stands today.
func (c *Company) Account(_ context.Context, customerID string) (broadband.Account, error) {
	i := slices.IndexFunc(customers, func(c customer) bool { return c.id == customerID })
	if i < 0 {
		return broadband.Account{}, errors.New("there is no such customer")
	}
	changes, err := c.changes.read(customerID)
	if err != nil {
		return broadband.Account{}, err
	}
	today := c.today()
	year, month, _ := today.Time().Date()
	nextBill := time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
	account := broadband.Account{CustomerID: customerID, Plan: customers[i].plan, NextBill: broadband.DateOf(nextBill)}
	for _, change := range changes {
		if change.StartDate > today {
			account.Booked = &change
		} else {
			account.Plan, _ = broadband.FindPlan(onSale, change.Plan)
		}
	}
	if account.Plan.TermMonths > 0 {
		// A seeded term always has three bills to go, so that its story holds on any day.
		account.TermEnd = broadband.DateOf(nextBill.AddDate(0, 3, -1))
	}
	return account, nil
}

// ChangePlan keeps the company's own rules, whatever its caller has checked.
func (c *Company) ChangePlan(ctx context.Context, customerID string, change broadband.Change) error {
	account, err := c.Account(ctx, customerID)
	plan, sold := broadband.FindPlan(onSale, change.Plan)
	switch {
	case err != nil:
		return err
	case !sold || plan.MonthlyPrice != change.MonthlyPrice:
		return errors.New("that plan is not on sale at that price")
	case change.StartDate != account.NextBill:
		return errors.New("a plan starts on the next bill date")
	case account.Plan.TermMonths > 0:
		return errors.New("the account is in its minimum term")
	}
	return c.changes.add(customerID, change)
}
