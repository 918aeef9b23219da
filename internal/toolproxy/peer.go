package toolproxy

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// peer is one MCP session of the agent's, or one request that belongs to none.
type peer struct {
	desk  *desk
	ctx   context.Context
	leave context.CancelFunc
	// stream carries all that the peer is sent, on the transports that have only one.
	stream  *outbox
	working sync.WaitGroup

	mu         sync.Mutex
	introduced caller
	subscribed topics
	// running holds a way to cancel each request, by its id.
	running map[string]context.CancelFunc
	// queue is closed when the latest request has gone on its way.
	queue chan struct{}
}

func (d *desk) newPeer(stream *outbox) *peer {
	p := &peer{desk: d, stream: stream, subscribed: topics{}, running: map[string]context.CancelFunc{}, queue: make(chan struct{})}
	p.ctx, p.leave = context.WithCancel(d.port.ctx)
	close(p.queue)
	return p
}

// receiveData takes what came on a transport with one stream.
func (p *peer) receiveData(data []byte, header http.Header) {
	messages, batch, err := parseMessages(data)
	if err != nil {
		p.stream.send(frame{data: p.desk.reject(err)})
		return
	}
	p.receive(context.Background(), messages, batch, header, p.stream.send)
}

// receive starts on the messages, and reports whether send will get a last frame. When ctx ends, the agent has given up.
func (p *peer) receive(ctx context.Context, messages []*message, batch bool, header http.Header, send func(frame)) bool {
	requests := 0
	for _, m := range messages {
		if m.isRequest() {
			requests++
		}
	}
	senders := slices.Repeat([]func(frame){send}, requests)
	if batch {
		senders = gather(requests, send)
	}
	for _, m := range messages {
		switch {
		case m.isRequest():
			p.start(ctx, m, header, senders[0])
			senders = senders[1:]
		case m.isResponse():
			p.desk.port.proxy.asks.answer(m)
		default:
			p.notified(m, header)
		}
	}
	return requests > 0
}

// gather returns a sender for each request of a batch, and sends their responses together, in that order.
func gather(requests int, send func(frame)) (senders []func(frame)) {
	lasts := make([]frame, requests)
	var ended atomic.Int64
	for i := range lasts {
		senders = append(senders, func(f frame) {
			if !f.last {
				send(f)
			} else if lasts[i] = f; ended.Add(1) == int64(requests) {
				send(joined(lasts))
			}
		})
	}
	return senders
}

func joined(lasts []frame) frame {
	whole := frame{last: true}
	var responses []json.RawMessage
	for _, f := range lasts {
		if f.data != nil && !whole.cut {
			responses, whole.cut = append(responses, f.data), f.cut
		}
	}
	if responses != nil {
		whole.data = list(responses...)
	}
	return whole
}

func (p *peer) notified(m *message, header http.Header) {
	switch m.method {
	case methodCancelled:
		p.mu.Lock()
		cancel := p.running[string(objectOf(m.params)["requestId"])]
		p.mu.Unlock()
		if cancel != nil {
			cancel()
		}
	case methodInitialized:
		if p.stream != nil {
			context.AfterFunc(p.ctx, p.desk.listen(&listener{peer: p, send: p.stream.send}))
		}
	case methodProgress: // Its token is one of the server's requests, which no server waits on.
	default:
		st, leave := p.desk.port.enter(p.desk.server.Name)
		if st == nil {
			return
		}
		defer leave()
		// A server may run it all the same, and no check would see that.
		if m.method == methodCall {
			_ = st.session.fail(p.desk.unreadable(errors.New("its " + methodCall + " has no `id`; MCP requires one, so have the agent send it")))
			return
		}
		st.backend.tell(m, header)
	}
}

// start serves a request beside the others, but lets none overtake an earlier one on its way to the server.
func (p *peer) start(ctx context.Context, m *message, header http.Header, send func(frame)) {
	ctx, cancel := context.WithCancel(ctx)
	passed := make(chan struct{})
	r := &request{
		id: m.id, method: m.method, params: objectOf(m.params), ctx: ctx, left: p.ctx.Done(), send: send,
		pass: sync.OnceFunc(func() { close(passed) }),
	}
	p.mu.Lock()
	r.caller = p.identify(r, header)
	p.running[string(m.id)] = cancel
	turn := p.queue
	if m.method != methodPing {
		p.queue = passed
	}
	p.mu.Unlock()

	p.working.Go(func() {
		if m.method != methodPing {
			<-turn
		}
		p.serve(r)
		r.pass()
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, string(m.id))
	})
}

func (p *peer) identify(r *request, header http.Header) caller {
	switch r.method {
	case methodInitialize:
		p.introduced = caller{revision: r.params.text("protocolVersion"), info: r.params["clientInfo"], capabilities: r.params["capabilities"]}
		if !slices.Contains(handshakeRevisions, p.introduced.revision) {
			p.introduced.revision = lastHandshake
		}
	case methodSetLevel:
		p.introduced.logLevel = r.params["level"]
	}
	c := p.introduced
	if meta := objectOf(r.params["_meta"]); meta.text(metaRevision) >= statelessRevision && r.method != methodInitialize {
		c = caller{revision: meta.text(metaRevision), info: meta[metaClient], capabilities: meta[metaCapabilities], logLevel: meta[metaLogLevel]}
	} else if r.method == methodDiscover {
		c = caller{revision: statelessRevision}
	}
	c.header = header
	return c
}

// serve answers what belongs to the agent's session, which may outlive the case, and hands the rest to the case.
func (p *peer) serve(r *request) {
	if r.caller.revision > statelessRevision {
		data := object{"requested": quote(r.caller.revision), "supported": supportedRevisions()}
		refusal := errorOf(codeBadRevision, "Unsupported protocol version")
		refusal.error = objectOf(refusal.error).with("data", data.raw()).raw()
		r.respond(refusal)
		return
	}
	switch r.method {
	case methodPing, methodSetLevel:
		r.respond(resultOf(nil))
	case methodSubscribe, methodUnsubscribe:
		p.subscribe(r)
	case methodListen:
		p.desk.serveListen(r)
	default:
		p.desk.inCase(r, func(st *station) { st.serve(r) }, func() { r.respond(failureOf(errNoCase)) })
	}
}

// inCase runs serve within the running case, or else between.
func (d *desk) inCase(r *request, serve func(*station), between func()) {
	d.mu.Lock()
	d.latest = r
	d.mu.Unlock()
	st, leave := d.port.enter(d.server.Name)
	if st == nil {
		between()
		return
	}
	defer leave()
	st.session.learn(r.caller.header, ownMeta(r.params))
	serve(st)
}
