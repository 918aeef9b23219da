package backend

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/agents/support/internal/servers"
	"github.com/offbook-dev/offbook/kit/loop"
)

// Dial opens a way to one MCP server.
type Dial func() (mcp.Transport, error)

// Remote reaches a server by streamable HTTP.
func Remote(url string) Dial {
	return func() (mcp.Transport, error) {
		return &mcp.StreamableClientTransport{Endpoint: url, DisableStandaloneSSE: true, MaxRetries: -1}, nil
	}
}

// InProcess reaches a server in this process, still by MCP.
func InProcess(server *mcp.Server) Dial {
	return func() (mcp.Transport, error) {
		ours, theirs := mcp.NewInMemoryTransports()
		_, err := server.Connect(context.Background(), theirs, nil)
		return ours, err
	}
}

// A link connects when it is first used, and again after its session ends. So a server that is
// down costs only the turns that need it.
type link struct {
	tool servers.Tool
	dial Dial
	// state holds one value, which is taken out as a lock that a context can give up on.
	state chan *connection
}

type connection struct {
	session *mcp.ClientSession
	tool    loop.Tool
	ended   chan struct{}
}

func newLink(tool servers.Tool, dial Dial) *link {
	l := &link{tool, dial, make(chan *connection, 1)}
	l.state <- nil
	return l
}

type metaKey struct{}

func metaOf(ctx context.Context) (map[string]any, error) {
	meta, _ := ctx.Value(metaKey{}).(map[string]any)
	return meta, nil
}

func (l *link) call(ctx context.Context, meta map[string]any, args json.RawMessage) (string, error) {
	c, err := l.connected(ctx)
	if err != nil {
		return "", err
	}
	return c.tool.Run(context.WithValue(ctx, metaKey{}, meta), args)
}

func (l *link) connected(ctx context.Context) (c *connection, err error) {
	select {
	case c = <-l.state:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { l.state <- c }()
	if c == nil {
		return l.connect(ctx)
	}
	select {
	case <-c.ended:
		return l.connect(ctx)
	default:
		return c, nil
	}
}

func (l *link) connect(ctx context.Context) (*connection, error) {
	transport, err := l.dial()
	if err != nil {
		return nil, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "support", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	tools, err := loop.MCP(ctx, session, metaOf, loop.Tool{Name: l.tool.Name, Schema: l.tool.Schema})
	if err != nil {
		session.Close()
		return nil, err
	}
	c := &connection{session, tools[0], make(chan struct{})}
	go func() {
		_ = session.Wait() // The call that it broke reports why.
		close(c.ended)
	}()
	return c, nil
}

func (l *link) close() {
	if c := <-l.state; c != nil {
		c.session.Close()
	}
	l.state <- nil
}
