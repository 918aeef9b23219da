package toolproxy

import (
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/term"
)

// lastWords is how far apart a server's exit and the end of its output may be.
const lastWords = time.Second

// stdioLink is a server's process.
type stdioLink struct {
	connection *connection
	process    *process.Process
	out        *outbox
	stderr     process.Tail
	// noise is the latest line of stdout that was no message, such as a banner or a usage text.
	noise atomic.Pointer[string]
}

func startStdioLink(c *connection) (link, error) {
	session, server := c.server.session, c.server.server
	l := &stdioLink{connection: c, out: newOutbox()}
	drained := make(chan struct{})
	spec := process.Spec{Argv: server.Command, Dir: session.proxy.config.Dir, Env: slices.Concat(session.proxy.config.Environ, server.Env)}
	var err error
	if server.Live && session.options.LiveSpec != nil {
		if spec, err = session.options.LiveSpec(server.ToolServer); err != nil {
			return nil, server.Pos.Errorf("the tool server %s: %v", server.Name, err)
		}
	}
	l.process, err = process.Start(
		spec,
		func(stdout io.Reader) {
			defer close(drained)
			if err := readLines(stdout, l.receive); err != nil {
				c.failf("sent a message that cannot be read: %v", err)
			}
		},
		func(stderr io.Reader) {
			if err := l.stderr.Fill(stderr); err != nil {
				c.failf("%v", err)
			}
		})
	if err != nil {
		return nil, server.Pos.Errorf("the tool server %s %v", server.Name, err)
	}
	go l.out.writeLines(c.ctx, l.process.Stdin)
	go l.watch(drained)
	return l, nil
}

func (l *stdioLink) receive(line []byte) {
	if l.connection.ctx.Err() != nil {
		return
	}
	messages, _, err := parseMessages(line)
	switch {
	case err == nil:
	case isMeantAsMessage(line):
		l.connection.failf("sent a message that cannot be read: %v", err)
	case !l.connection.floods(len(line)):
		l.noise.Store(new(term.Clip(l.connection.server.session.options.Redactor.Text(string(line)), 200)))
	}
	for _, m := range messages {
		l.connection.receive(m, nil)
	}
}

// isMeantAsMessage tells a broken message, for which a request would wait for ever, from a line of a log.
func isMeantAsMessage(line []byte) bool {
	return line[0] == '{' && objectOf(line)["jsonrpc"] != nil
}

// watch reports a server that ends before it is told to.
func (l *stdioLink) watch(drained <-chan struct{}) {
	exited := l.process.Exited()
	select {
	case <-drained:
	case <-exited:
	}
	limit := time.After(lastWords)
	ending := "closed its stdout"
	for _, done := range [...]<-chan struct{}{drained, exited} {
		select {
		case <-done:
		case <-limit:
			limit = time.After(0)
		case <-l.connection.ctx.Done():
			return
		}
	}
	select {
	case <-exited:
		status, err := l.process.Exit()
		if ending = "exited with status " + string(number(status)); err != nil {
			ending = err.Error()
		}
	default:
	}
	if noise := l.noise.Load(); noise != nil {
		ending += "; the last that it printed to stdout was: " + *noise
	}
	l.connection.failf("%s", ending)
}

func (l *stdioLink) send(m *message, _ http.Header, _ *pending) { l.out.send(frame{data: m.encode()}) }

func (l *stdioLink) begin(string, http.Header) { l.send(&message{method: methodInitialized}, nil, nil) }

func (l *stdioLink) close() string {
	if l.connection.broken() != nil {
		l.process.Stop()
	} else {
		l.process.Finish()
	}
	return l.stderr.Take()
}
