package toolproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/trace"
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
		Header: s.rules.Header(r.Header),
	}
	p := &plainCall{step: st.begin(r.Context(), request), w: w, r: r, rest: rest}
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
		addition, unfilled := st.addition(c)
		switch {
		case err != nil || unfilled != nil:
			return errors.Join(err, unfilled)
		case canned != nil:
			p.source, response = canned.source, canned.response()
		case st.session.shields(st.server), st.server.whollyCanned():
			response = p.standIn()
		case st.session.replays(st.server):
			return p.replay()
		case addition != "":
			return p.forwardAdding(addition)
		default:
			return p.forward()
		}
		response = withPlainAddition(response, addition)
	}
	c.noteSource(p.step)
	p.write(response)
	return nil
}

func (c *call) readPlain(response *cassette.Response) {
	if response.Header[order.Unfinished] == order.NoReply {
		c.cancelled()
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
