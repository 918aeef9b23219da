package gateway

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/wire"
)

var (
	errHungUp   = errors.New("the client hung up before it had sent its request")
	errTooLarge = fmt.Errorf("it is larger than %d MiB", cassette.MaxBody>>20)
)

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
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return request, fmt.Errorf("%s asks for a WebSocket, which Offbook cannot record; switch the client to HTTP", request.Path)
	}
	body, err := readBody(r)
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

func readBody(r *http.Request) (string, error) {
	if r.ContentLength > cassette.MaxBody {
		return "", errTooLarge
	}
	encoding := r.Header.Get("Content-Encoding")
	if encoding == "" && r.ContentLength >= 0 {
		data := make([]byte, r.ContentLength)
		_, err := io.ReadFull(r.Body, data)
		return string(data), err
	}
	plain, err := decompress(r.Body, encoding)
	if err != nil {
		return "", err
	}
	defer plain.Close()
	data, err := io.ReadAll(io.LimitReader(plain, cassette.MaxBody+1))
	if len(data) > cassette.MaxBody {
		return "", errTooLarge
	}
	return string(data), err
}

func decompress(body io.Reader, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return io.NopCloser(body), nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(cassette.MaxBody))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return nil, fmt.Errorf("it is compressed as %q, and Offbook reads gzip, deflate and zstd", encoding)
	}
}

// write sends a whole reply. An error means that the client has gone, which is its own affair.
func write(w http.ResponseWriter, response *cassette.Response) {
	header := w.Header()
	header["Content-Type"] = nil // Stops net/http from guessing one.
	for name, value := range response.Header {
		header.Set(name, value)
	}
	header["Content-Length"] = []string{strconv.Itoa(len(response.Body))}
	w.WriteHeader(response.Status)
	_, _ = io.WriteString(w, response.Body)
}

// refuse answers with a status that no SDK retries.
func refuse(w http.ResponseWriter, dialect wire.Dialect, err error) {
	w.Header().Set("X-Should-Retry", "false")
	writeError(w, dialect, http.StatusBadRequest, err)
}

func writeError(w http.ResponseWriter, dialect wire.Dialect, status int, err error) {
	write(w, &cassette.Response{
		Status: status, Header: map[string]string{"content-type": "application/json"},
		Body: string(wire.EncodeError(dialect, status, "offbook: "+err.Error())),
	})
}

// abort breaks the connection, so that the client cannot take half a reply for a whole one.
func abort(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		connection.Close()
	}
}
