package toolproxy

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

// courtesy is how long the proxy waits for what a server need not answer: the start of its GET stream, and a goodbye.
const courtesy = time.Second

// httpLink is a server on streamable HTTP.
type httpLink struct {
	connection *connection
	address    *url.URL

	mu                sync.Mutex
	session, revision string
	// header is the agent's latest, for what the proxy sends by itself.
	header http.Header
}

func newHTTPLink(c *connection) (link, error) {
	address, err := url.Parse(c.server.server.MCPURL)
	if err != nil {
		return nil, c.server.server.Pos.Errorf("the address of the tool server %s is no URL", c.server.server.Name)
	}
	return &httpLink{connection: c, address: address}, nil
}

func (l *httpLink) sessionID() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session
}

// roundTrip sends the agent's own headers, and the protocol's as this link has them. m may be nil.
func (l *httpLink) roundTrip(ctx context.Context, method string, m *message, header http.Header) (*http.Response, error) {
	var body []byte
	if m != nil {
		body = m.encode()
	}
	l.mu.Lock()
	if header != nil {
		l.header = header
	}
	header, session, revision := l.header, l.session, l.revision
	l.mu.Unlock()
	request, err := newOutgoing(ctx, method, l.address, bytes.NewReader(body), header, l.connection.server.session.options.Redactor)
	if err != nil {
		return nil, err
	}
	for name := range request.Header {
		if strings.HasPrefix(name, "Mcp-") || name == "Last-Event-Id" {
			delete(request.Header, name)
		}
	}
	request.Header.Set("Accept", jsonType+", "+streamType)
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("Content-Type", jsonType)
	for name, value := range map[string]string{sessionHeader: session, revisionHeader: revision} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if m != nil {
		l.mirror(request.Header, m)
	}
	return httpwire.Transport().RoundTrip(request)
}

// newOutgoing returns a request to a real server, with the agent's header and the address's credentials.
func newOutgoing(ctx context.Context, method string, address *url.URL, body io.Reader, header http.Header, redactor *redact.Redactor) (*http.Request, error) {
	redactor.LearnURL(address)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	httpwire.CopyHeader(request.Header, header)
	if address.User != nil {
		password, _ := address.User.Password()
		request.SetBasicAuth(address.User.Username(), password)
		redactor.LearnHeader(request.Header)
	}
	return request, nil
}

// mirror repeats parts of a stateless request in its header, as that revision requires.
func (l *httpLink) mirror(header http.Header, m *message) {
	params := objectOf(m.params)
	if objectOf(params["_meta"])[metaRevision] == nil {
		return
	}
	header.Set(revisionHeader, statelessRevision)
	header.Set("Mcp-Method", m.method)
	for _, key := range [...]string{"taskId", "uri", "name"} {
		if name := params.text(key); name != "" {
			header.Set("Mcp-Name", headerValue(name))
		}
	}
	if m.method == methodCall {
		mirrorArguments(header, l.connection.server.schemaOf(params.text("name")), objectOf(params["arguments"]))
	}
}

func mirrorArguments(header http.Header, schema, arguments object) {
	for key, raw := range objectOf(schema["properties"]) {
		property, value := objectOf(raw), gjson.ParseBytes(arguments[key])
		if value.IsObject() {
			mirrorArguments(header, property, objectOf(arguments[key]))
		} else if name := property.text("x-mcp-header"); name != "" && value.Type != gjson.Null && value.Type != gjson.JSON {
			header.Set("Mcp-Param-"+name, headerValue(value.String()))
		}
	}
}

func headerValue(text string) string {
	if strings.TrimSpace(text) == text && !strings.HasPrefix(text, "=?base64?") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

func (l *httpLink) send(m *message, header http.Header, origin *pending) {
	if origin == nil {
		go l.deliver(l.connection.ctx, http.MethodPost, m, header)
		return
	}
	go func() {
		if err := l.exchange(m, header, origin); err != nil && origin.ctx.Err() == nil {
			l.connection.failf("at %s failed: %v", l.address.Host, httpwire.CauseOf(origin.ctx, err))
		}
	}()
}

// deliver sends what needs no response. If the server is gone, the next request shows it.
func (l *httpLink) deliver(ctx context.Context, method string, m *message, header http.Header) {
	if response, err := l.roundTrip(ctx, method, m, header); err == nil {
		response.Body.Close()
	}
}

func (l *httpLink) exchange(m *message, header http.Header, origin *pending) error {
	response, err := l.roundTrip(origin.ctx, http.MethodPost, m, header)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if m.method == methodInitialize {
		l.mu.Lock()
		l.session = response.Header.Get(sessionHeader)
		l.mu.Unlock()
	}
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), streamType) {
		return l.readStream(response.Body, origin)
	}
	body, err := httpwire.ReadAll(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return err
	}
	messages, _, err := parseMessages([]byte(body))
	// The stateless revision gives some errors a status of their own.
	isError := err == nil && messages[0].errorCode() != 0 && (response.StatusCode == http.StatusBadRequest ||
		response.StatusCode == http.StatusNotFound && messages[0].errorCode() == codeNoMethod)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices && !isError:
		refusal := &cassette.Response{Status: response.StatusCode, Header: httpwire.StoredHeader(response.Header), Body: body}
		messages = []*message{refusalOf(refusal)}
	case err != nil:
		return errors.New("its reply is not a JSON-RPC message; `mcp` must be the URL of a server on streamable HTTP")
	}
	if !l.receiveAll(messages, origin) {
		return errors.New("its reply holds no response")
	}
	return nil
}

func (l *httpLink) receiveAll(messages []*message, origin *pending) (responded bool) {
	for _, m := range messages {
		responded = responded || m.isResponse() || m.method == methodListening
		l.connection.receive(m, origin)
	}
	return responded
}

// readStream does not mind how a stream ends once it has brought its response.
func (l *httpLink) readStream(body io.Reader, origin *pending) error {
	events, responded := sse.NewReader(body), false
	for {
		event, err := events.Next()
		if err == nil && len(bytes.TrimSpace(event.Data)) > 0 && (event.Name == "" || event.Name == "message") {
			var messages []*message
			messages, _, err = parseMessages(event.Data)
			responded = l.receiveAll(messages, origin) || responded
		}
		switch {
		case err == nil:
		case responded:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("its stream ended before the response")
		default:
			return err
		}
	}
}

func (l *httpLink) begin(revision string, header http.Header) {
	l.mu.Lock()
	l.revision = revision
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(l.connection.server.session.ctx, answerLimit)
	defer cancel()
	l.deliver(ctx, http.MethodPost, &message{method: methodInitialized}, header)

	// What a server sends before this stream is open may be lost.
	opened := make(chan struct{})
	go func() {
		response, err := l.roundTrip(l.connection.ctx, http.MethodGet, nil, header)
		if close(opened); err != nil {
			return
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			_ = l.readStream(response.Body, nil) // A server may end it at any time.
		}
	}()
	select {
	case <-opened:
	case <-time.After(courtesy):
	}
}

func (l *httpLink) close() string {
	if l.sessionID() != "" {
		ctx, cancel := context.WithTimeout(context.Background(), courtesy)
		defer cancel()
		l.deliver(ctx, http.MethodDelete, nil, nil)
	}
	return ""
}
