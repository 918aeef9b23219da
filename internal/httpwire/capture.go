package httpwire

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// Capture is a ResponseWriter that keeps the reply. Its zero value is ready for use.
type Capture struct {
	bytes.Buffer
	header  http.Header
	status  int
	aborted bool
}

// Header returns the reply's header.
func (c *Capture) Header() http.Header {
	if c.header == nil {
		c.header = http.Header{}
	}
	return c.header
}

// WriteHeader keeps the status.
func (c *Capture) WriteHeader(status int) { c.status = status }

// InProcess is a transport that calls a handler, with no socket. It does not stream.
type InProcess struct{ http.Handler }

// RoundTrip returns what the handler wrote, or an error if it broke off.
func (p InProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := &Capture{}
	p.ServeHTTP(reply, r)
	if err := context.Cause(r.Context()); err != nil {
		return nil, err
	}
	if reply.aborted || reply.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{
		StatusCode: reply.status, Header: reply.Header(), Body: io.NopCloser(reply), ContentLength: int64(reply.Len()), Request: r,
	}, nil
}
