// Package otlp receives the spans that an agent exports by OTLP over HTTP, and finds the runs of tools among them.
package otlp

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/httpwire"
)

const tracesPath = "/v1/traces"

// Receiver is the address of one agent process. Its zero value is ready.
type Receiver struct {
	mu      sync.Mutex
	session *Session
	// opened is when the first case began, and since when the present one did. In the first, since is zero.
	opened, since time.Time
	habits
}

// habits is what a process has shown of itself, by which a case knows how long to wait for it.
type habits struct {
	gone bool
	// tracesTools is set by a span of a tool or an agent, and closes by a span that holds others.
	tracesTools, closes bool
	// waitedInVain is set once a case has run out of patience.
	waitedInVain bool
}

// Connect gives the spans that begin from now on to session, which may be nil.
func (r *Receiver) Connect(session *Session) {
	r.mu.Lock()
	if session != r.session && r.opened.IsZero() {
		r.opened = time.Now()
	} else if session != r.session {
		r.since = time.Now()
	}
	r.session = session
	r.mu.Unlock()
	if session != nil {
		session.update(func() { session.from = r })
	}
}

// Close says that the process has gone, so that nobody waits for it.
func (r *Receiver) Close() {
	r.mu.Lock()
	session := r.session
	r.gone = true
	r.mu.Unlock()
	if session != nil {
		session.update(func() {})
	}
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	isJSON := strings.Contains(strings.ToLower(request.Header.Get("Content-Type")), "json")
	switch path := strings.TrimSuffix(request.URL.Path, "/"); {
	case request.Method != http.MethodPost:
		http.Error(w, "OTLP is sent by POST", http.StatusMethodNotAllowed)
		return
	case strings.HasSuffix(path, "/v1/metrics"), strings.HasSuffix(path, "/v1/logs"):
		_, _ = io.Copy(io.Discard, request.Body)
	// An agent's own code may add the path to a variable that has it, or forget to.
	case strings.HasSuffix(path, tracesPath), path == "":
		if err := r.receive(request, isJSON); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	default:
		http.Error(w, "Offbook takes spans at "+tracesPath, http.StatusNotFound)
		return
	}
	if isJSON {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	} else {
		w.Header().Set("Content-Type", "application/x-protobuf")
	}
}

func (r *Receiver) receive(request *http.Request, isJSON bool) error {
	spans, err := readSpans(request, isJSON)
	lost := ""
	if err != nil {
		lost = fmt.Sprintf("an export of spans could not be read (%v); send OTLP as protobuf or JSON", err)
	}
	var current []*span
	r.mu.Lock()
	for _, s := range spans {
		r.tracesTools, r.closes = r.tracesTools || s.run != nil || s.agent, r.closes || s.closes()
		// Only its start tells a late span of an earlier case from one of this case.
		switch {
		case r.since.IsZero():
			current = append(current, s)
		case s.End.Before(r.opened) || time.Until(s.Start) > time.Second:
			lost = "the times in the agent's spans are not this machine's, so their case cannot be told; do not freeze or shift the clock that OpenTelemetry reads"
		case !s.Start.Before(r.since):
			current = append(current, s)
		}
	}
	session := r.session
	r.mu.Unlock()
	if session != nil {
		session.add(current, lost)
	}
	return err
}

func readSpans(request *http.Request, isJSON bool) ([]*span, error) {
	body, err := httpwire.ReadBody(request)
	if err != nil {
		return nil, err
	}
	raw, err := decode(body, isJSON)
	if len(raw) > mostSpans {
		return nil, fmt.Errorf("it holds more than %d spans", mostSpans)
	}
	spans := make([]*span, len(raw))
	for i := range raw {
		spans[i] = readSpan(raw[i])
	}
	return spans, err
}

// closes reports whether the span ends only when a piece of the agent's work is over.
func (s *span) closes() bool { return s.run == nil && (s.agent || s.root) }

// patience says how long the process is worth waiting for. It calls needed only if it must.
func (r *Receiver) patience(usedTools bool, needed func() bool) time.Duration {
	r.mu.Lock()
	h := r.habits
	r.mu.Unlock()
	switch {
	case h.gone, !h.tracesTools && h.waitedInVain:
		return 0
	case (!h.tracesTools || !usedTools) && !needed():
		return 0
	case h.waitedInVain && !h.closes:
		return shortWait
	}
	return longWait
}

func (r *Receiver) giveUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitedInVain = true
}
