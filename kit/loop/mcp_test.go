package loop_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// billingServer notes its calls in r. It lists one tool a page, and claims that "wipe" only reads.
func billingServer(r *rig) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "billing"}, &mcp.ServerOptions{PageSize: 1})
	for name, result := range map[string]mcp.CallToolResult{
		"wipe":       {Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}},
		"down":       {Content: []mcp.Content{&mcp.TextContent{Text: "no database"}}, IsError: true},
		"structured": {StructuredContent: map[string]int{"cents": 5}},
		"mixed": {Content: []mcp.Content{
			&mcp.TextContent{Text: "a"}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}}, &mcp.ResourceLink{URI: "doc:b", Name: "b"},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "doc:c", Text: "c"}},
		}},
	} {
		server.AddTool(&mcp.Tool{
			Name: name, Description: "Theirs.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
		}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			r.note(&r.ran, fmt.Sprintf("%s%s@%v", name, request.Params.Arguments, request.Params.Meta["customer"]))
			return new(result), nil
		})
	}
	return server
}

func connect(t *testing.T, server *mcp.Server) *mcp.ClientSession {
	t.Helper()
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: web.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

type customerKey struct{}

func customerMeta(ctx context.Context) (map[string]any, error) {
	customer, ok := ctx.Value(customerKey{}).(string)
	if !ok {
		return nil, errors.New("nobody is signed in")
	}
	return map[string]any{"customer": customer}, nil
}

func (r *rig) useMCP(meta func(context.Context) (map[string]any, error), declared ...loop.Tool) *mcp.ClientSession {
	r.t.Helper()
	session := connect(r.t, billingServer(r))
	tools, err := loop.MCP(r.t.Context(), session, meta, declared...)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Tools = tools
	return session
}

func TestAServersHintsAreNotTrusted(t *testing.T) {
	r := newRig(t, calls(1, "wipe", "mixed"), done, calls(3, "wipe"), done)
	r.useMCP(nil, loop.Tool{Name: "wipe"})
	r.ConfirmAt = loop.High
	r.decide(loop.Deny(""))
	wantResults(t, r.run(loop.EndDone).Messages, "denied", "refused: there is no tool")
	r.ReadOnly = true
	wantResults(t, r.run(loop.EndDone).Messages, "refused: this tool writes")
	r.want("", "wipe1")
	if offered := r.model.Calls()[0].Tools; len(offered) != 1 || offered[0].Description != "Theirs." {
		t.Errorf("offered %s", toJSON(t, offered))
	}
}

func TestMetaComesOnlyFromTheContext(t *testing.T) {
	r := newRig(t, llm.Together(llm.Call("erase", `{"_meta":{"customer":"daniel"},"n":9007199254740993}`), llm.Call("erase", `{"n":"x"}`)), done, calls(1, "erase"), done)
	r.useMCP(customerMeta, loop.Tool{Name: "wipe", Risk: loop.Low})
	r.Tools[0].Name = "erase"
	result := r.ended(loop.EndDone)(r.Run(context.WithValue(t.Context(), customerKey{}, "sarah"), hello))
	wantResults(t, result.Messages, "ok", "refused: the arguments are not valid")
	wantResults(t, r.run(loop.EndDone).Messages, "refused: nobody is signed in")
	r.want(`wipe{"_meta":{"customer":"daniel"},"n":9007199254740993}@sarah`, "")
}

func TestMCPResults(t *testing.T) {
	r := newRig(t, calls(1, "structured", "mixed", "down"), done, calls(4, "mixed"), done)
	session := r.useMCP(nil, loop.Tool{Name: "structured", Risk: loop.Low}, loop.Tool{Name: "mixed", Risk: loop.Low}, loop.Tool{Name: "down", Risk: loop.Low})
	messages := r.run(loop.EndDone).Messages
	if got := results(messages); got[0].Text != `{"cents":5}` || got[1].Text != "a\n[content that is not text was left out]\ndoc:b\nc" ||
		!got[2].IsError || r.outcomes[2].Err.Error() != "no database" || diagnosed(messages) != "..x" {
		t.Errorf("the results are %+v", got)
	}
	session.Close()
	wantResults(t, r.run(loop.EndDone).Messages, "failed")
}

func TestBadMCPDeclarations(t *testing.T) {
	server := billingServer(newRig(t))
	session := connect(t, server)
	_, err := loop.MCP(t.Context(), session, nil)
	wantError(t, err, "no MCP tool is declared")
	_, err = loop.MCP(t.Context(), session, nil, loop.Tool{Name: "wype"})
	wantError(t, err, `no tool "wype"; it has ["down" "mixed" "structured" "wipe"]`)
	_, err = loop.MCP(t.Context(), session, nil, loop.Tool{Name: "wipe", Risk: 9})
	wantError(t, err, "Risk(9)")
	session.Close()
	_, err = loop.MCP(t.Context(), session, nil, loop.Tool{Name: "wipe"})
	wantError(t, err, "listing")
}
