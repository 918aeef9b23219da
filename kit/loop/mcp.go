package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxListedTools = 10_000

// MCP returns the declared tools, in order, with a server behind them. The server's other tools are
// not offered, and a declared one that it lacks is an error.
//
// Risk and ReadOnly are always the declared ones: a server's annotations are hints that anyone can
// write. An empty Description or Schema is taken from the server. A result that the server marks as
// an error is a failure of the tool. The model reads a result's text; media is left out, with a note.
//
// If meta is not nil, it gives each call's _meta from the run's context, such as who is signed in.
// The model can neither see nor set that. If meta fails, the call is refused.
func MCP(ctx context.Context, session *mcp.ClientSession, meta func(context.Context) (map[string]any, error), declared ...Tool) ([]Tool, error) {
	if len(declared) == 0 {
		return nil, errors.New("no MCP tool is declared; name each one to offer, with its Risk")
	}
	listed, err := listTools(ctx, session)
	if err != nil {
		return nil, fmt.Errorf("listing the MCP server's tools: %w", err)
	}
	if meta == nil {
		meta = func(context.Context) (map[string]any, error) { return nil, nil }
	}
	tools := make([]Tool, len(declared))
	for i, tool := range declared {
		theirs := listed[tool.Name]
		if theirs == nil {
			return nil, fmt.Errorf("the MCP server has no tool %q; it has %q", tool.Name, slices.Sorted(maps.Keys(listed)))
		}
		tool.Description = cmp.Or(tool.Description, theirs.Description)
		if len(tool.Schema) == 0 && theirs.InputSchema != nil {
			tool.Schema, tool.err = json.Marshal(theirs.InputSchema)
		}
		remote := remoteTool{session, theirs.Name, meta}
		tool.Run, tool.precheck = remote.run, remote.precheck
		if _, err := tool.ready(); err != nil {
			return nil, fmt.Errorf("the MCP tool %q: %w", tool.Name, err)
		}
		tools[i] = tool
	}
	return tools, nil
}

func listTools(ctx context.Context, session *mcp.ClientSession) (map[string]*mcp.Tool, error) {
	listed, params := map[string]*mcp.Tool{}, &mcp.ListToolsParams{}
	for count := 0; count < maxListedTools; {
		page, err := session.ListTools(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool != nil {
				listed[tool.Name] = tool
			}
		}
		if page.NextCursor == "" {
			return listed, nil
		}
		params = &mcp.ListToolsParams{Cursor: page.NextCursor}
		count += max(len(page.Tools), 1) // Empty pages must end too.
	}
	return nil, fmt.Errorf("the list goes on past %d", maxListedTools)
}

type remoteTool struct {
	session *mcp.ClientSession
	name    string
	meta    func(context.Context) (map[string]any, error)
}

func (r remoteTool) precheck(ctx context.Context, _ json.RawMessage) error {
	_, err := r.meta(ctx)
	return err
}

func (r remoteTool) run(ctx context.Context, args json.RawMessage) (string, error) {
	meta, err := r.meta(ctx)
	if err != nil {
		return "", err
	}
	result, err := r.session.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: r.name, Arguments: args})
	if err != nil {
		return "", err
	}
	if result.NeedsInput() {
		return "", errors.New("the server asked for input that this agent cannot give")
	}
	text, err := contentText(result)
	if result.IsError {
		return "", errors.New(cmp.Or(text, "the server gave no reason"))
	}
	return text, err
}

func contentText(result *mcp.CallToolResult) (string, error) {
	if len(result.Content) == 0 && result.StructuredContent != nil {
		return encode(result.StructuredContent)
	}
	lines := make([]string, len(result.Content))
	for i, content := range result.Content {
		lines[i] = "[content that is not text was left out]"
		switch content := content.(type) {
		case *mcp.TextContent:
			lines[i] = content.Text
		case *mcp.ResourceLink:
			lines[i] = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil && len(content.Resource.Blob) == 0 {
				lines[i] = content.Resource.Text
			}
		}
	}
	return strings.Join(lines, "\n"), nil
}
