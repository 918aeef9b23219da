package order

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
)

// ErrCancelled is the end of a call that the agent cancelled again, whose connection has been broken.
var ErrCancelled = errors.New("the agent cancelled it")

// ErrAwaited is the end of a call that the agent was to cancel and did not, with no reply to give it.
var ErrAwaited = errors.New("the agent now waits for its reply")

// Serve sends a reply over HTTP as its call once went, and ends the call. Its errors are ErrCancelled and ErrAwaited.
func (p *Playing) Serve(w http.ResponseWriter, response *cassette.Response) error {
	defer p.End()
	t, flusher := p.call.timeline, http.NewResponseController(w)
	t.mu.Lock()
	confirm := !t.loose && !t.deaf && !p.Cancelled && (p.followed || p.Overlapped() && p.ended < t.lastReply)
	t.mu.Unlock()
	if confirm {
		// A client closes such a connection when it has read the reply, however busy its machine is.
		w.Header().Set("Connection", "close")
	}
	head := p.Head(response.Body)
	if p.Split {
		p.await(p.part)
		httpwire.Begin(w, response)
		_, _ = io.WriteString(w, head)
		_ = flusher.Flush()
		t.mu.Lock()
		t.answered = time.Now()
		t.happen(&p.parted, p.part)
		t.mu.Unlock()
	}
	switch {
	case !p.Cancelled:
		p.Await()
	case p.AwaitCancel(nil):
		httpwire.Abort(w)
		return ErrCancelled
	case p.Lost:
		return ErrAwaited
	default:
		t.loosen(notCancelled)
	}
	if p.call.Reply(0); !p.Split {
		httpwire.Begin(w, response)
	}
	_, _ = io.WriteString(w, response.Body[len(head):])
	if confirm && flusher.Flush() == nil {
		p.awaitClose()
	}
	return nil
}

func (p *Playing) awaitClose() {
	t := p.call.timeline
	select {
	case <-p.call.agent.Done():
	case <-p.ending:
	case <-time.After(t.patience() / 2):
		t.mu.Lock()
		defer t.mu.Unlock()
		t.deaf = true
	}
}
