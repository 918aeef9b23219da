package toolproxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
)

// partReply marks, in unfinishedHeader, a reply that the agent left before its end.
const partReply = "part of the reply"

// plainCall is a call of a tool on plain HTTP.
type plainCall struct {
	*step
	w    http.ResponseWriter
	r    *http.Request
	rest string
}

func (st *station) servePlain(w http.ResponseWriter, r *http.Request, rest string) {
	s := st.session
	s.learn(r.Header, nil)
	s.options.Redactor.LearnQuery(r.URL.RawQuery)
	body, err := httpwire.ReadBody(r)
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		err = errors.New("it asks for a WebSocket, which Offbook cannot record")
	}
	if err != nil {
		if r.Context().Err() == nil {
			writeRefusal(w, s.fail(fmt.Errorf("the request to the tool server %s cannot be read: %w", st.server.Name, err)))
		}
		return
	}
	request := cassette.Request{
		Method: r.Method, Path: st.path(strings.TrimPrefix(rest, "/")), Query: r.URL.RawQuery, ContentType: r.Header.Get("Content-Type"), Body: body,
		Header: s.proxy.config.Match.Header(r.Header),
	}
	p := &plainCall{step: st.begin(request), w: w, r: r, rest: rest}
	defer p.end()
	// A client that has stopped reading must not hold up the end of the session.
	defer context.AfterFunc(s.ctx, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Second)) })()

	tool, args := st.server.describe(&request, rest)
	c := p.beginCall(trace.Execution{Tool: tool, Args: args, Header: ownHeader(r.Header)})
	c.span.Method, c.span.Path = request.Method, request.Path
	if !c.hold(r.Context(), s, nil) {
		httpwire.Abort(w)
		return
	}
	if err := p.answer(); err != nil {
		c.span.Error = notAnswered
		writeRefusal(w, s.fail(err))
	}
}

func (p *plainCall) answer() error {
	st, c := p.station, p.call
	var response *cassette.Response
	switch c.effect() {
	case fault.Status:
		c.span.Source, response = trace.Injected, statusOf(c.fault)
	case fault.Error:
		failure := &cannedResult{text: string(object{"error": quote(c.fault.Message)}.raw()), isJSON: true, isError: true}
		c.span.Source, response = trace.Injected, failure.response()
	default:
		canned, err := st.findCanned(c.span.Tool, c.span.Args)
		switch {
		case err != nil:
			return err
		case canned != nil:
			c.span.Source, c.span.Ran, response = trace.Canned, true, canned.response()
		case st.session.replays(st.server):
			exchange, err := st.session.tape.take(p.step)
			if err != nil {
				return err
			}
			response = &exchange.Response
		default:
			return p.forward()
		}
	}
	c.noteSource(p.step)
	p.write(response)
	return nil
}

// write sends a reply that is all there, as the case's fault or the recording says that it went.
func (p *plainCall) write(stored *cassette.Response) {
	c, response := p.call, withoutMarks(stored)
	c.readPlain(stored)
	switch unfinished := stored.Header[unfinishedHeader]; {
	case c.spoils() && unfinished != noReply:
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
		if unfinished == partReply {
			for name, value := range response.Header {
				p.w.Header().Set(name, value)
			}
			p.w.WriteHeader(response.Status)
			_, _ = io.WriteString(p.w, response.Body)
			_ = http.NewResponseController(p.w).Flush()
			p.end()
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

func (c *call) readPlain(response *cassette.Response) {
	if response.Header[unfinishedHeader] == noReply {
		c.span.Error = neverAnswered
		return
	}
	c.span.Status, c.span.IsError = response.Status, response.Status >= http.StatusBadRequest
	// A page in another character set is still text, which the agent can quote or leak.
	media := strings.ToLower(response.Header["content-type"])
	if utf8.ValidString(response.Body) || strings.HasPrefix(media, "text/") || strings.Contains(media, "json") || strings.Contains(media, "charset=") {
		c.span.Text = strings.ToValidUTF8(response.Body, "\uFFFD")
	}
	if compact := new(bytes.Buffer); jsontext.IsDocument(response.Body) && json.Compact(compact, []byte(response.Body)) == nil {
		c.span.Structured = compact.Bytes()
	}
}
