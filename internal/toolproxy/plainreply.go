package toolproxy

import (
	"cmp"
	"io"
	"net/http"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/order"
)

func (p *plainCall) replay() error {
	tape := p.station.session.tape
	exchange, err := tape.take(p.step)
	if err != nil {
		return err
	}
	defer p.playing.End()
	p.call.noteSource(p.step)
	switch stored := &exchange.Response; {
	case p.playing.Cancelled && !p.playing.AwaitCancel(nil):
		return tape.awaited(exchange)
	case p.playing.Cancelled:
		p.call.cancelled()
		httpwire.Abort(p.w)
	case p.call.spoils() || stored.Header[order.Unfinished] != "":
		p.playing.Await()
		p.write(stored)
	default:
		p.call.readPlain(stored)
		return p.playing.Serve(p.w, order.Bare(stored))
	}
	return nil
}

// write sends a reply that is all there, as the case's fault or the recording says that it went.
func (p *plainCall) write(stored *cassette.Response) {
	c, response := p.call, order.Bare(stored)
	c.readPlain(stored)
	switch unfinished := stored.Header[order.Unfinished]; {
	case c.spoils() && unfinished != order.NoReply:
		p.end()
		if c.span.Text = c.spoil(c.span.Text); c.effect() == fault.Cut {
			// A reply with no body has nothing to cut but the connection.
			response.Body += " "
			httpwire.WriteCut(p.w, response, len(stored.Body)/2)
			return
		}
		response.Body = cmp.Or(stored.Body[:len(stored.Body)/2], "{")
		httpwire.Write(p.w, response)
	case unfinished != "":
		if unfinished == order.PartReply {
			for name, value := range response.Header {
				p.w.Header().Set(name, value)
			}
			p.w.WriteHeader(response.Status)
			_, _ = io.WriteString(p.w, response.Body)
			_ = http.NewResponseController(p.w).Flush()
			if p.end(); p.playing != nil {
				p.playing.End()
			}
		}
		select {
		case <-p.r.Context().Done():
		case <-p.station.session.ending.Done():
		}
		httpwire.Abort(p.w)
	default:
		p.end()
		httpwire.Write(p.w, response)
	}
}
