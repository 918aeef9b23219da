package gateway

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

// strike makes a call go wrong. It uses up no step or recording that a retry would need, and is never recorded.
func (s *Session) strike(w http.ResponseWriter, r *http.Request, c *call, endpoint wire.Endpoint, f *fault.Fault) (err error) {
	defer func() { c.span.Fault = f.String() }()
	var late <-chan time.Time
	if f.Effect != fault.Hang {
		late = time.After(f.Delay)
	}
	select {
	case <-late:
	case <-r.Context().Done():
		late = nil
	case <-s.ctx.Done():
		late = nil
	case <-s.closing:
		late = nil
	}
	c.order.Resume()
	switch {
	case late == nil:
		c.span = trace.Read(&c.exchange, trace.Injected, nil)
		c.span.Unanswered("the reply never came")
		c.span.Cancelled = s.ctx.Err() == nil
		httpwire.Abort(w)
	case f.Effect == fault.Status:
		body := wire.EncodeError(endpoint.Dialect, f.Status, http.StatusText(f.Status))
		c.exchange.Response = cassette.Response{Status: f.Status, Header: f.Headers(), Body: string(body)}
		httpwire.Write(w, &c.exchange.Response)
		c.span = trace.Read(&c.exchange, trace.Injected, nil)
	case f.Effect == fault.Delay:
		err = s.answer(w, r, c, endpoint)
	default:
		if err = s.answer(&httpwire.Capture{}, r, c, endpoint); err == nil && !c.span.Cancelled && c.stray == nil {
			s.spoil(w, c, f.Effect)
		} else if err == nil {
			httpwire.Abort(w)
		}
	}
	return err
}

func (s *Session) spoil(w http.ResponseWriter, c *call, effect fault.Effect) {
	s.mu.Lock()
	s.spoiled = append(s.spoiled, &call{exchange: c.exchange, span: c.span})
	s.mu.Unlock()
	// The agent did not get what the model said, though it was paid for.
	c.span.Text, c.span.Reasoning, c.span.ToolCalls, c.span.Stop = "", "", nil, ""

	response := c.exchange.Response
	head, next, tail := middle(response.Body)
	if effect == fault.Cut {
		c.span.Error = "the reply was cut short"
		httpwire.WriteCut(w, &response, len(head))
		return
	}
	c.span.Error = "the reply was malformed"
	if response.Body = head; next != "" {
		event := strings.TrimRight(next, "\r\n")
		response.Body += event[:strings.LastIndex(event, "data:")] + `data: {"broken":` + next[len(event):] + tail
	}
	httpwire.Write(w, &response)
}

// middle splits a stream around an event near its middle, before the reply's end. Of another body it gives the first half.
func middle(body string) (head, next, tail string) {
	var starts []int
	at := 0
	blocks := sse.Split([]byte(body))
	for _, block := range blocks {
		if _, ok := sse.Parse(block); ok && strings.Contains(string(block), "data:") {
			starts = append(starts, at)
		}
		at += len(block)
	}
	if !cassette.IsEventStream(body) || len(starts) == 0 {
		return body[:len(body)/2], "", ""
	}
	start := starts[(len(starts)-1)/2]
	end := start + len(sse.Split([]byte(body[start:]))[0])
	return body[:start], body[start:end], body[end:]
}

// answerRetry gives the retry of a spoiled call the reply that it should have had.
func (s *Session) answerRetry(w http.ResponseWriter, c *call) bool {
	s.mu.Lock()
	index := slices.IndexFunc(s.spoiled, func(first *call) bool {
		return s.rules.Key(&first.exchange.Request) == s.rules.Key(&c.exchange.Request)
	})
	if index >= 0 {
		c.exchange, c.span = s.spoiled[index].exchange, s.spoiled[index].span
		s.spoiled = slices.Delete(s.spoiled, index, index+1)
	}
	s.mu.Unlock()
	if index >= 0 {
		httpwire.Write(w, &c.exchange.Response)
	}
	return index >= 0
}
