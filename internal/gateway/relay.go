package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
)

// quietSpell is how long a finished stream may stay open after its client has gone.
const quietSpell = 200 * time.Millisecond

// relay passes each chunk on as it arrives, and puts the whole body into exchange.
// When the client hangs up it reads on, because SDKs do that at the last event.
// abandoned reports that it left before it had a reply that it could use.
func relay(
	client context.Context, w http.ResponseWriter, response *http.Response, exchange *cassette.Exchange, hangUp func(),
) (abandoned bool, err error) {
	body := &growingBody{}
	flusher := http.NewResponseController(w)
	if response.ContentLength < 0 {
		_ = flusher.Flush() // A client that has gone is no error here.
	}
	plain, err := httpwire.Decompress(response.Body, response.Header.Get("Content-Encoding"))
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer plain.Close()

	done := make(chan struct{})
	defer close(done)
	head := *exchange
	defer context.AfterFunc(client, func() { body.hangUpWhenFinished(head, done, hangUp) })()

	chunk, delivered := make([]byte, 8<<10), 0
	for err == nil {
		var n int
		n, err = plain.Read(chunk)
		if body.add(chunk[:n]) > cassette.MaxBody {
			return false, httpwire.ErrTooLarge
		}
		if client.Err() == nil {
			delivered += n
		}
		_, _ = w.Write(chunk[:n])
		_ = flusher.Flush()
	}
	exchange.Response.Body = string(body.snapshot())
	if errors.Is(err, io.EOF) || finished(exchange) {
		return tooLittle(exchange, delivered), nil
	}
	return false, err
}

// tooLittle reports whether a client that got only the start of a reply cannot have used it.
// Clients leave a stream at any event on purpose, so there only the lack of a first byte counts.
func tooLittle(exchange *cassette.Exchange, delivered int) bool {
	body := exchange.Response.Body
	if cassette.IsEventStream(body) {
		return delivered == 0
	}
	return delivered < len(strings.TrimRight(body, " \t\r\n"))
}

// finished reports whether the body is a stream that has had its last event.
func finished(exchange *cassette.Exchange) bool {
	endpoint, response := trace.Endpoint(&exchange.Request), &exchange.Response
	if endpoint.Dialect == "" || !cassette.IsEventStream(response.Body) {
		return false
	}
	_, err := wire.DecodeResponse(endpoint, response.Status, response.ContentType(), []byte(response.Body))
	return err == nil
}

type growingBody struct {
	mu   sync.Mutex
	data []byte
}

func (b *growingBody) add(chunk []byte) (size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, chunk...)
	return len(b.data)
}

func (b *growingBody) snapshot() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data
}

// hangUpWhenFinished ends the wait for an upstream that keeps a finished stream open.
func (b *growingBody) hangUpWhenFinished(exchange cassette.Exchange, done <-chan struct{}, hangUp func()) {
	ticker := time.NewTicker(quietSpell)
	defer ticker.Stop()
	for size := len(b.snapshot()); ; {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		data := b.snapshot()
		if len(data) == size {
			if exchange.Response.Body = string(data); finished(&exchange) {
				hangUp()
				return
			}
		}
		size = len(data)
	}
}
