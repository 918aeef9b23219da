package gateway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/wire"
)

var errHungUp = errors.New("the client hung up before it had sent its request")

// isProbe tells a browser or a readiness check, which asks for no endpoint, from a call.
func isProbe(r *http.Request) bool {
	_, rest := route(r.URL.Path)
	return rest == "/" && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

func readRequest(r *http.Request) (cassette.Request, error) {
	name, rest := route(r.URL.EscapedPath())
	request := cassette.Request{
		Method: r.Method, Path: "/" + name + rest, Query: r.URL.RawQuery, ContentType: r.Header.Get("Content-Type"),
	}
	body, err := httpwire.ReadBody(r)
	switch {
	case err == nil:
		request.Body = body
		return request, nil
	case r.Context().Err() != nil:
		return request, errHungUp
	default:
		return request, fmt.Errorf("the request to %s cannot be read: %w", request.Path, err)
	}
}

// refuse answers with a status that no SDK retries.
func refuse(w http.ResponseWriter, dialect wire.Dialect, err error) {
	w.Header().Set("X-Should-Retry", "false")
	writeError(w, dialect, http.StatusBadRequest, err)
}

func writeError(w http.ResponseWriter, dialect wire.Dialect, status int, err error) {
	httpwire.Write(w, &cassette.Response{
		Status: status, Header: map[string]string{"content-type": "application/json"},
		Body: string(wire.EncodeError(dialect, status, "offbook: "+err.Error())),
	})
}
