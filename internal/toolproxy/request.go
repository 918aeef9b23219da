package toolproxy

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
)

// request is an MCP request from the agent, with the way back to it.
type request struct {
	id     json.RawMessage
	method string
	params object
	caller caller
	// ctx ends when the agent gives up on the request, and left is closed when it leaves its session.
	ctx  context.Context
	left <-chan struct{}
	// send is nil if the proxy made the request for itself.
	send func(frame)
	// pass lets the agent's next request go ahead.
	pass func()
}

// instead returns another request that is made on this one's behalf, and does not give up its place.
func (r *request) instead(method string, params object) *request {
	other := *r
	other.method, other.params, other.pass = method, params, func() {}
	return &other
}

// frameOf returns the last frame of a request, whose response may be nil.
func (r *request) frameOf(response *message) frame {
	if response == nil {
		return frame{last: true}
	}
	response = response.withID(r.id)
	if response.result != nil && r.caller.stateless() {
		response.result = forStateless(r.method, response.result)
	} else if response.result != nil {
		response.result = forHandshake(response.result)
	}
	return frame{data: response.encode(), last: true, refusal: response.refusal}
}

func (r *request) respond(response *message) { r.send(r.frameOf(response)) }

// notify passes on what a server says while it works on the request.
func (r *request) notify(st *station, m *message) {
	switch token := objectOf(r.params["_meta"])[metaProgress]; {
	case topicOf(m) != "" && r.caller.stateless():
		st.announce(m)
	case r.send == nil, m.method == methodProgress && token == nil, m.method == methodLog && r.caller.stateless() && r.caller.logLevel == nil:
	case m.method == methodProgress:
		r.send(frame{data: (&message{method: m.method, params: objectOf(m.params).with(metaProgress, token).raw()}).encode()})
	default:
		r.send(frame{data: m.encode()})
	}
}

// ask sends a server's request to the agent. The function that it returns waits for the response, or nil.
func (r *request) ask(st *station, m *message) (await func(context.Context) *message) {
	if r.send == nil || r.caller.stateless() {
		return func(context.Context) *message { return errorOf(codeNoMethod, "the client takes no requests") }
	}
	return st.session.proxy.asks.put(m, r.left, func(m *message) { r.send(frame{data: m.encode()}) })
}

// asks holds the requests that the agents have yet to respond to. Their ids are unique in
// the run, so that a response finds its way with no session, and never into another case.
type asks struct {
	count   atomic.Int64
	waiting sync.Map
}

func (a *asks) put(m *message, left <-chan struct{}, send func(*message)) (await func(context.Context) *message) {
	id, answered := number(int(a.count.Add(1))), make(chan *message, 1)
	a.waiting.Store(string(id), answered)
	send(m.withID(id))
	return func(ctx context.Context) *message {
		defer a.waiting.Delete(string(id))
		select {
		case response := <-answered:
			return response
		case <-ctx.Done():
		case <-left:
		}
		return nil
	}
}

func (a *asks) answer(response *message) {
	if answered, ok := a.waiting.LoadAndDelete(string(response.id)); ok {
		answered.(chan *message) <- response
	}
}
