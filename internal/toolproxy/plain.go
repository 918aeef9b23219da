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
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	// partReply marks, in unfinishedHeader, a reply that the agent left before its end.
	partReply = "part of the reply"
	// afterHangUp is how long a server may go on once the agent has gone, so that a call that was not waited for still arrives.
	afterHangUp = 200 * time.Millisecond
)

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
	}
	p := &plainCall{step: st.begin(request), w: w, r: r, rest: rest}
	defer p.end()
	// A client that has stopped reading must not hold up the end of the session.
	defer context.AfterFunc(s.ctx, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Second)) })()

	tool, args := st.server.describe(&request, rest)
	c := p.beginCall(trace.Execution{Tool: tool, Args: args, Header: ownHeader(r.Header)})
	c.span.Method, c.span.Path = request.Method, request.Path
	if !c.hold(s, r.Context(), nil) {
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
	if utf8.ValidString(response.Body) {
		c.span.Text = response.Body
	}
	if compact := new(bytes.Buffer); jsontext.IsDocument(response.Body) && json.Compact(compact, []byte(response.Body)) == nil {
		c.span.Structured = compact.Bytes()
	}
}

// forward passes the reply on as it arrives, unless a fault is to spoil it.
func (p *plainCall) forward() error {
	s, server := p.station.session, p.station.server
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	defer context.AfterFunc(p.r.Context(), func() { time.AfterFunc(afterHangUp, cancel) })()
	outgoing, err := p.outgoing(ctx)
	if err != nil {
		return server.Pos.Errorf("%s cannot be sent to the tool server %s: %v", p.exchange.Request.Path, server.Name, httpwire.CauseOf(ctx, err))
	}
	p.exchange.Host = outgoing.URL.Host
	stored := &p.exchange.Response
	*stored = cassette.Response{Status: http.StatusOK, Header: map[string]string{unfinishedHeader: noReply}}

	response, err := httpwire.Transport().RoundTrip(outgoing)
	if err == nil {
		defer response.Body.Close()
		s.options.Redactor.LearnHeader(http.Header{"Set-Cookie": response.Header["Set-Cookie"]})
	}
	if err == nil && p.r.Context().Err() == nil {
		err = p.relay(ctx, cancel, response)
	}
	if err != nil && ctx.Err() == nil {
		return server.Pos.Errorf("the tool server %s at %s failed: %v", server.Name, outgoing.URL.Host, httpwire.CauseOf(ctx, err))
	}
	p.forwarded = true
	if p.call.noteSource(p.step); p.call.spoils() {
		p.write(stored)
	} else if p.call.readPlain(stored); stored.Header[unfinishedHeader] != "" {
		httpwire.Abort(p.w)
	}
	return nil
}

func (p *plainCall) outgoing(ctx context.Context) (*http.Request, error) {
	request := &p.exchange.Request
	address, err := url.Parse(p.station.server.HTTPURL)
	if err != nil {
		return nil, err
	}
	if p.rest != "" {
		address.RawPath = strings.TrimSuffix(address.EscapedPath(), "/") + p.rest
		if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
			return nil, err
		}
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+request.Query, "&")
	outgoing, err := newOutgoing(ctx, request.Method, address, strings.NewReader(request.Body), p.r.Header, p.station.session.options.Redactor)
	if err == nil {
		outgoing.Header.Set("Accept-Encoding", "gzip")
	}
	return outgoing, err
}

// relay puts the reply into the exchange, and marks it if it did not end.
func (p *plainCall) relay(ctx context.Context, hangUp func(), response *http.Response) error {
	stored := &p.exchange.Response
	*stored = cassette.Response{Status: response.StatusCode, Header: httpwire.StoredHeader(response.Header)}
	plain, err := httpwire.Decompress(response.Body, response.Header.Get("Content-Encoding"))
	if errors.Is(err, io.EOF) {
		plain, err = http.NoBody, nil
	}
	if err != nil {
		return err
	}
	defer plain.Close()

	var body strings.Builder
	to := io.Writer(&body)
	if !p.call.spoils() {
		p.w.Header()["Content-Type"] = nil
		httpwire.CopyHeader(p.w.Header(), response.Header)
		p.w.WriteHeader(response.StatusCode)
		to = io.MultiWriter(&body, flushing{p.w})
	}
	if strings.HasPrefix(stored.ContentType(), streamType) {
		// Such a stream may never end, so nothing waits for it.
		defer context.AfterFunc(p.station.session.ending, hangUp)()
		_ = http.NewResponseController(p.w).Flush()
		p.end()
	}
	size, err := io.Copy(to, io.LimitReader(plain, cassette.MaxBody+1))
	if stored.Body = body.String(); size > cassette.MaxBody {
		err = httpwire.ErrTooLarge
	}
	if err != nil {
		if stored.Header[unfinishedHeader] = partReply; ctx.Err() == nil {
			httpwire.Abort(p.w)
		}
	}
	return err
}

// flushing passes each chunk on at once. A client that has gone is no error here.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(chunk []byte) (int, error) {
	_, _ = f.w.Write(chunk)
	_ = http.NewResponseController(f.w).Flush()
	return len(chunk), nil
}
