package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// declineWebSocket answers a request for a WebSocket with the status at which clients such as Codex turn to HTTP.
// The attempt is not a call, and is a fault only if the client never does: see strandedOnWebSocket.
func (s *Session) declineWebSocket(w http.ResponseWriter, r *http.Request) bool {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return false
	}
	name, rest := route(r.URL.EscapedPath())
	path := "/" + name + rest
	s.mu.Lock()
	if !s.closed && !slices.Contains(s.webSockets, path) {
		s.webSockets = append(s.webSockets, path)
	}
	s.mu.Unlock()
	writeError(w, "", http.StatusUpgradeRequired, noWebSocket(path))
	return true
}

// strandedOnWebSocket adds a fault for each path that was asked for as a WebSocket and never over HTTP.
// The session must be closed.
func (s *Session) strandedOnWebSocket(outcome *Outcome) {
	for _, path := range s.webSockets {
		if slices.ContainsFunc(s.calls, func(c *call) bool { return c.exchange.Request.Path == path }) {
			continue
		}
		if outcome.Faults++; outcome.Fault == nil {
			outcome.Fault = noWebSocket(s.options.Redactor.Secrets(path))
		}
	}
}

func noWebSocket(path string) error {
	return fmt.Errorf("%s asks for a WebSocket, which Offbook cannot record; switch the client to HTTP", path)
}
