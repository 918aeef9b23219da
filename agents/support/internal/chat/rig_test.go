package chat

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
	"github.com/offbook-dev/offbook/kit/llm"
)

var (
	sarah  = auth.Customer{ID: "C-1001", CanWrite: true}
	daniel = auth.Customer{ID: "C-1002", CanWrite: true}

	fibre500 = broadband.Change{Plan: "Fibre 500", MonthlyPrice: 42 * broadband.Pound, StartDate: "2026-04-01"}
	fibre900 = broadband.Change{Plan: "Fibre 900", MonthlyPrice: 55 * broadband.Pound, StartDate: "2026-04-01"}
)

// A rig is an agent on the fake company, with one conversation of Sarah's.
type rig struct {
	*Agent
	t       *testing.T
	id      string
	company *fake.Company
	clock   time.Time
	writes  atomic.Int32
	spans   *tracetest.InMemoryExporter
	logged  strings.Builder
	// beforeWrite runs once, as the next write reaches the company.
	beforeWrite func()
}

func (r *rig) ChangePlan(ctx context.Context, id string, change broadband.Change) error {
	r.writes.Add(1)
	if hook := r.beforeWrite; hook != nil {
		r.beforeWrite = nil
		hook()
	}
	return r.company.ChangePlan(ctx, id, change)
}

func newRig(t *testing.T, model llm.Client) *rig {
	r := &rig{t: t, clock: time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC), spans: tracetest.NewInMemoryExporter()}
	now := func() time.Time { return r.clock }
	today := func() broadband.Date { return broadband.DateOf(r.clock) }
	r.company = fake.New(today, "")
	log := slog.New(slog.NewTextHandler(&r.logged, nil))
	tools := backend.New(map[string]backend.Dial{
		"knowledge": backend.InProcess(servers.Knowledge(r.company)), "catalog": backend.InProcess(servers.Catalog(r.company)),
		"account": backend.InProcess(servers.Account(r.company)), "actions": backend.InProcess(servers.Actions(r)),
	}, now, log)
	t.Cleanup(tools.Close)
	ids := 0
	r.Agent = New(Config{
		Model: model, Backend: tools, Now: now, Today: today, Log: log,
		NewID:   func() string { ids++; return strconv.Itoa(ids) },
		Tracing: sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.spans)),
	})
	r.id = r.Start(sarah)
	return r
}

// say sends Sarah's message, and requires the reply to hold want.
func (r *rig) say(message, want string) Reply {
	r.t.Helper()
	reply, err := r.Send(r.t.Context(), sarah, r.id, message)
	if err != nil || !strings.Contains(reply.Text, want) {
		r.t.Fatalf("%q got %q, %v; want %q", message, reply.Text, err, want)
	}
	return reply
}

func (r *rig) wantWrites(want int32) {
	r.t.Helper()
	if got := r.writes.Load(); got != want {
		r.t.Errorf("%d writes, want %d", got, want)
	}
}

func asksFor(change broadband.Change) llm.Response { return llm.Call("change_plan", change) }
