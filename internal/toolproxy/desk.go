package toolproxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/httpwire"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
	// sessionParameter names the session in the 2024 transport, HTTP with SSE.
	sessionParameter = "session"
)

// desk is one MCP server as an agent process sees it, on every transport. It outlives cases.
type desk struct {
	port   *Port
	server *server

	mu        sync.Mutex
	peers     map[string]*peer
	listeners []*listener
	// latest is the agent's latest request, in whose name a later case surveys the server.
	latest *request
}

func (d *desk) serveHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	if id == "" {
		id = r.URL.Query().Get(sessionParameter)
	}
	d.mu.Lock()
	p := d.peers[id]
	d.mu.Unlock()
	switch {
	case id != "" && p == nil:
		http.Error(w, "there is no such session", http.StatusNotFound)
	case r.Header.Get("Upgrade") == bridgeProtocol:
		d.serveBridge(w)
	case r.Method == http.MethodPost:
		d.servePost(w, r, p)
	case r.Method == http.MethodDelete && p != nil:
		p.leave()
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodGet && p != nil:
		d.serveNotices(w, r, p)
	case r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), streamType) && r.Header.Get(revisionHeader) < statelessRevision:
		d.serveOldStream(w, r)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this is an MCP server", http.StatusMethodNotAllowed)
	}
}

// register gives a peer a session id, until it leaves.
func (d *desk) register(p *peer) (id string) {
	id = rand.Text()
	d.mu.Lock()
	d.peers[id] = p
	d.mu.Unlock()
	context.AfterFunc(p.ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.peers, id)
	})
	return id
}

func (d *desk) servePost(w http.ResponseWriter, r *http.Request, p *peer) {
	body, err := httpwire.ReadBody(r)
	if err != nil {
		if r.Context().Err() == nil {
			d.port.refuse(w, d.unreadable(err))
		}
		return
	}
	if p != nil && p.stream != nil {
		p.receiveData([]byte(body), r.Header)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	messages, batch, err := parseMessages([]byte(body))
	if err != nil {
		w.Header().Set("Content-Type", jsonType)
		w.WriteHeader(http.StatusBadRequest)
		_, _ = w.Write(d.reject(err))
		return
	}
	if p == nil {
		if p = d.newPeer(nil); messages[0].method == methodInitialize {
			w.Header().Set(sessionHeader, d.register(p))
		} else {
			defer p.leave()
		}
	}
	out := newOutbox()
	if !p.receive(r.Context(), messages, batch, r.Header, out.send) {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	writeReply(w, r, out)
}

func (d *desk) unreadable(err error) error {
	return fmt.Errorf("what the agent sent to the tool server %s cannot be read: %w", d.server.Name, err)
}

// reject ends the case, since a call may be hidden in what could not be read, and returns the response.
func (d *desk) reject(cause error) []byte {
	err := d.unreadable(cause)
	if errors.Is(cause, errNotMessage) {
		err = fmt.Errorf("%w; if the server is not MCP, give its address under `http`", err)
	}
	if session := d.port.session.Load(); session != nil {
		err = session.fail(err)
	}
	return errorOf(codeParse, "offbook: "+err.Error()).withID(jsonNull).encode()
}

// writeReply answers with JSON, unless something must go before the response.
func writeReply(w http.ResponseWriter, r *http.Request, out *outbox) {
	accept := r.Header.Get("Accept")
	onlyJSON := strings.Contains(accept, jsonType) && !strings.Contains(accept, streamType) && !strings.Contains(accept, "*")
	streaming := false
	for f := range out.drain(r.Context()) {
		switch {
		case f.last && f.data == nil:
			// A client may take a broken connection for the end of its whole session.
			if !streaming {
				beginStream(w)
			}
		case f.last && !streaming:
			writeWhole(w, f)
		case !onlyJSON:
			if !streaming {
				beginStream(w)
			}
			streaming = true
			writeEvent(w, f)
		}
		if f.last {
			return
		}
	}
}

func writeWhole(w http.ResponseWriter, f frame) {
	if f.refusal != nil {
		w.Header().Del(sessionHeader)
		httpwire.Write(w, f.refusal)
		return
	}
	w.Header().Set("Content-Type", jsonType)
	_, _ = w.Write(f.data)
	if f.cut {
		_ = http.NewResponseController(w).Flush()
		httpwire.Abort(w)
	}
}

func beginStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", streamType)
	w.Header().Set("Cache-Control", "no-cache")
	_ = http.NewResponseController(w).Flush()
}

// writeEvent does not mind a client that has gone, whose request's context then ends.
func writeEvent(w http.ResponseWriter, f frame) {
	_, _ = io.WriteString(w, "event: message\ndata: ")
	_, _ = w.Write(f.data)
	if !f.cut {
		_, _ = io.WriteString(w, "\n\n")
	}
	if _ = http.NewResponseController(w).Flush(); f.cut {
		httpwire.Abort(w)
	}
}

// serveNotices is the GET stream of a session.
func (d *desk) serveNotices(w http.ResponseWriter, r *http.Request, p *peer) {
	out := newOutbox()
	defer d.listen(&listener{peer: p, send: out.send})()
	beginStream(w)
	writeEvents(w, r, p, out)
}

// serveOldStream is the 2024 transport, in which all that the server says goes down one stream.
func (d *desk) serveOldStream(w http.ResponseWriter, r *http.Request) {
	out := newOutbox()
	p := d.newPeer(out)
	defer p.leave()
	path, _, _ := strings.Cut(r.RequestURI, "?")
	w.Header().Set("Content-Type", streamType)
	_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s?%s=%s\n\n", path, sessionParameter, d.register(p))
	beginStream(w)
	writeEvents(w, r, p, out)
}

func writeEvents(w http.ResponseWriter, r *http.Request, p *peer, out *outbox) {
	defer context.AfterFunc(p.ctx, out.close)()
	for f := range out.drain(r.Context()) {
		if f.data != nil {
			writeEvent(w, f)
		}
		if f.cut {
			return
		}
	}
}

// serveBridge speaks stdio's framing with `offbook mcp`.
func (d *desk) serveBridge(w http.ResponseWriter) {
	connection, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		writeRefusal(w, err)
		return
	}
	defer connection.Close()
	defer context.AfterFunc(d.port.ctx, func() { connection.Close() })()
	_, _ = io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+bridgeProtocol+"\r\n\r\n")

	out := newOutbox()
	p := d.newPeer(out)
	go func() {
		if err := readLines(buffered, func(line []byte) { p.receiveData(line, nil) }); err != nil {
			out.send(frame{data: d.reject(err)})
		}
		// What was asked before the end of the input is still answered.
		p.leave()
		p.working.Wait()
		out.close()
	}()
	out.writeLines(d.port.ctx, connection)
}
