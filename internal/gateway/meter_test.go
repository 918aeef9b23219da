package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/price"
)

func TestTheRateLimitSpacesCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter, start := NewMeter(NewMeter(nil, 30, nil), 0, nil), time.Now()
		var callers sync.WaitGroup
		for range 6 {
			callers.Go(func() {
				if err := meter.admit(t.Context(), &cassette.Request{}, nil, nil); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		if took := time.Since(start); took != 10*time.Second {
			t.Errorf("six calls at 30 a minute took %s", took)
		}
	})
}

func TestTheCostCap(t *testing.T) {
	prices := price.New(map[string]price.Rate{"gpt-4o": {Input: 100, Output: 200}})
	for _, row := range []struct {
		request, reply, fault string
		want                  Spend
	}{
		{ask("a"), said("x"), "cost cap of $0.5 is reached", Spend{Calls: 2, USD: 0.6}},
		{strings.Replace(ask("a"), "gpt-4o", "mystery", 1), said("x"), `no price for the model "mystery"`, Spend{}},
		{ask("a"), stream, "reported no usage", Spend{Calls: 1, Unpriced: 1}},
	} {
		meter := NewMeter(nil, 0, new(0.5))
		upstreams := upstream(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, row.reply) })
		g := start(t, Config{Mode: Live, Upstreams: upstreams, Prices: prices, Meter: meter}, Options{})
		for range 4 {
			g.post(row.request)
		}
		wantFault(t, g.outcome(), row.fault)
		if meter.Spend() != row.want {
			t.Errorf("spent %+v, want %+v", meter.Spend(), row.want)
		}
	}
}
