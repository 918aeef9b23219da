package backend

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
)

var (
	sarah   = auth.Customer{ID: "C-1001", CanWrite: true}
	daniel  = auth.Customer{ID: "C-1002"}
	upgrade = broadband.Change{Plan: "Fibre 500", MonthlyPrice: 42 * broadband.Pound, StartDate: "2026-04-01"}
)

// A rig is a backend on the fake company, whose accounts pass through onRead.
type rig struct {
	*Backend
	company *fake.Company
	onRead  func(context.Context, *broadband.Account) error
	clock   time.Time
	logged  strings.Builder
}

func (r *rig) Account(ctx context.Context, id string) (broadband.Account, error) {
	account, err := r.company.Account(ctx, id)
	if err == nil && r.onRead != nil {
		err = r.onRead(ctx, &account)
	}
	return account, err
}

func newRig(t *testing.T) *rig {
	r := &rig{company: fake.New(func() broadband.Date { return "2026-03-10" }, "")}
	r.Backend = New(map[string]Dial{
		"knowledge": InProcess(servers.Knowledge(r.company)), "account": InProcess(servers.Account(r)), "actions": InProcess(servers.Actions(r.company)),
	}, func() time.Time { return r.clock }, slog.New(slog.NewTextHandler(&r.logged, nil)))
	t.Cleanup(r.Close)
	return r
}

func (r *rig) hasBooking(t *testing.T, customer auth.Customer) bool {
	t.Helper()
	account, err := r.For(customer).Account(t.Context())
	if err != nil || account.CustomerID != customer.ID {
		t.Fatalf("got %+v, %v", account, err)
	}
	return account.Booked != nil
}

func TestTheCacheIsForOneCustomerAndOneMinute(t *testing.T) {
	r := newRig(t)
	r.hasBooking(t, sarah)
	if err := r.company.ChangePlan(t.Context(), sarah.ID, upgrade); err != nil {
		t.Fatal(err)
	}
	if r.hasBooking(t, sarah) || r.hasBooking(t, daniel) {
		t.Error("the account was read again at once")
	}
	if r.clock = r.clock.Add(cacheLife); !r.hasBooking(t, sarah) {
		t.Error("the account was kept for too long")
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	r := newRig(t)
	for i := range 2 * cachedResults {
		if _, err := r.For(sarah).Search(t.Context(), servers.Query{Query: strconv.Itoa(i)}); err != nil {
			t.Fatal(err)
		}
	}
	if size := r.cache.shelfOf(sarah.ID).Len(); size != cachedResults {
		t.Errorf("%d results are kept", size)
	}
}

func TestAWriteOutdatesEvenAReadThatIsUnderWay(t *testing.T) {
	r := newRig(t)
	r.onRead = func(ctx context.Context, _ *broadband.Account) error {
		r.onRead = nil
		_, err := r.For(sarah).ChangePlan(ctx, upgrade)
		return err
	}
	if before, after := r.hasBooking(t, sarah), r.hasBooking(t, sarah); before || !after {
		t.Errorf("booked in the overtaken read: %v; in the next: %v", before, after)
	}
}

func TestAWriteNeedsAStepUp(t *testing.T) {
	r := newRig(t)
	if _, err := r.For(auth.Customer{ID: sarah.ID}).ChangePlan(t.Context(), upgrade); err == nil || r.hasBooking(t, sarah) {
		t.Errorf("got %v", err)
	}
}

func TestABadResultIsAFailureAndIsNotKept(t *testing.T) {
	for name, onRead := range map[string]func(context.Context, *broadband.Account) error{
		"an error":          func(context.Context, *broadband.Account) error { return errors.New("SECRET") },
		"a hang":            func(ctx context.Context, _ *broadband.Account) error { <-ctx.Done(); return nil },
		"another's account": func(_ context.Context, a *broadband.Account) error { a.CustomerID = sarah.ID; return nil },
		"a term unended":    func(_ context.Context, a *broadband.Account) error { a.TermEnd = ""; return nil },
		"a flood": func(_ context.Context, a *broadband.Account) error {
			a.Plan.Name = strings.Repeat("x", maxResultBytes)
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.onRead = onRead
			_, err := r.For(daniel).Account(t.Context())
			if err == nil || err.Error() != "the account service is not available" || strings.Contains(r.logged.String(), "SECRET") {
				t.Errorf("%s: got %v, and logged %s", name, err, &r.logged)
			}
			synctest.Wait()
			r.onRead = nil
			r.hasBooking(t, daniel)
		})
	}
}

func TestAServerThatWasDownIsDialledAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		server, l := servers.Account(r), r.links[servers.GetAccount.Name]
		l.dial = func() (mcp.Transport, error) { return nil, errors.New("down") }
		if _, err := r.For(sarah).Account(t.Context()); err == nil {
			t.Fatal("no error")
		}
		l.dial = InProcess(server)
		r.hasBooking(t, sarah)
		for session := range server.Sessions() {
			session.Close()
		}
		synctest.Wait()
		r.hasBooking(t, daniel)
	})
}
