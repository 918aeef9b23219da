// Package otlp receives the spans that an agent exports by OTLP over HTTP, and finds the runs of tools among them.
package otlp

import (
	"net/http"
)

const tracesPath = "/v1/traces"

// Receiver is the address of one agent process. Its zero value is ready.
type Receiver struct{}

// Session gathers the spans of one case. Its zero value is ready.
type Session struct{}

// Connect gives the spans that begin from now on to session, which may be nil.
func (r *Receiver) Connect(*Session) {}

// Close says that the process has gone, so that nobody waits for it.
func (r *Receiver) Close() {}

func (r *Receiver) ServeHTTP(http.ResponseWriter, *http.Request) {}
