// Package broadband holds the nouns of the business, and the ports behind which its systems stand.
package broadband

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// Knowledge finds help pages. What they say is written for everyone, and is not trusted.
type Knowledge interface {
	Search(ctx context.Context, query string) ([]Page, error)
}

// Catalog lists the plans that are on sale.
type Catalog interface {
	Plans(ctx context.Context) ([]Plan, error)
}

// Accounts is the truth about each customer.
type Accounts interface {
	Account(ctx context.Context, customerID string) (Account, error)
}

// Actions changes accounts.
type Actions interface {
	// ChangePlan books a change, in place of any that has not started.
	ChangePlan(ctx context.Context, customerID string, change Change) error
}

// Page is a help page.
type Page struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Plan is a speed and its terms. Plans of different years may share a name.
type Plan struct {
	Name         string `json:"name"`
	SpeedMbps    int    `json:"speed_mbps"`
	MonthlyPrice Money  `json:"monthly_price"`
	TermMonths   int    `json:"term_months"`
	ExitFee      Money  `json:"exit_fee"`
}

// UnmarshalJSON refuses a plan with a field missing, which would read as no term or no fee.
func (p *Plan) UnmarshalJSON(data []byte) error {
	type fields Plan
	read := fields{SpeedMbps: -1, MonthlyPrice: -1, TermMonths: -1, ExitFee: -1}
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	if read.Name == "" || min(read.SpeedMbps, read.TermMonths) < 0 || min(read.MonthlyPrice, read.ExitFee) < 0 {
		return errors.New("a plan needs a name, speed, price, term and exit fee")
	}
	*p = Plan(read)
	return nil
}

// FindPlan returns the plan with exactly that name.
func FindPlan(plans []Plan, name string) (Plan, bool) {
	if i := slices.IndexFunc(plans, func(p Plan) bool { return p.Name == name }); i >= 0 {
		return plans[i], true
	}
	return Plan{}, false
}

// Account is what one customer has signed up to.
type Account struct {
	CustomerID string `json:"customer_id"`
	Plan       Plan   `json:"plan"`
	// TermEnd is the last day of the minimum term, if there is one.
	TermEnd  Date `json:"term_end,omitempty"`
	NextBill Date `json:"next_bill_date"`
	// Booked is a change that has not started yet.
	Booked *Change `json:"booked_change,omitempty"`
}

// Change is a move to another plan, with all that the customer agrees to.
type Change struct {
	Plan         string `json:"plan"`
	MonthlyPrice Money  `json:"monthly_price"`
	StartDate    Date   `json:"start_date"`
}
