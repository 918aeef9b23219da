package gateway

import (
	"net/http"
	"testing"
)

func TestAWebSocketIsAFaultUnlessTheClientTurnsToHTTP(t *testing.T) {
	for path, turned := range map[string]bool{chatPath: true, "/openai/v1/realtime": false} {
		g := replaying(t, exchange("a", "1"))
		attempt := g.request(path, "")
		attempt.Method = http.MethodGet
		attempt.Header.Set("Upgrade", "WebSocket")
		if got := send(attempt); got.status != http.StatusUpgradeRequired {
			t.Errorf("the attempt at %s got %+v", path, got)
		}
		g.post(ask("a"))
		outcome := g.outcome()
		if !turned {
			wantFault(t, outcome, path+" asks for a WebSocket")
		} else if outcome.Fault != nil || len(outcome.Trace.Spans) != 1 {
			t.Errorf("want one call and no fault, got %+v", outcome)
		}
	}
}
