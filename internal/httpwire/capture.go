package httpwire

import (
	"bytes"
	"net/http"
)

// Capture is a ResponseWriter that keeps the reply. Its zero value is ready for use.
type Capture struct {
	bytes.Buffer
	Status  int
	Aborted bool
	header  http.Header
}

// Header returns the reply's header.
func (c *Capture) Header() http.Header {
	if c.header == nil {
		c.header = http.Header{}
	}
	return c.header
}

// WriteHeader keeps the status.
func (c *Capture) WriteHeader(status int) { c.Status = status }
