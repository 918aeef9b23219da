//go:build linux

package interop_test

import (
	"strings"
	"testing"
)

// A rawTalk is a conversation with no SDK on the agent's side. Its lines that start with > are
// sent, after any HTTP headers. The others come back, and are HTTP's statuses if they are numbers.
type rawTalk struct{ revision, lines string }

func handshakeTalk(revision, header, more string) rawTalk {
	return rawTalk{revision, `
> {"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
200
"protocolVersion":"` + revision + `","serverInfo":{"name":"shop"
> ` + header + ` {"jsonrpc":"2.0","method":"notifications/initialized"}
202
> ` + header + ` {"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"get_price","arguments":{"item":"tea"},"_meta":{"progressToken":"p"}}}
200
{"jsonrpc":"2.0","method":"notifications/progress","params":{"message":"looking","progress":1,"progressToken":"p"}}
{"jsonrpc":"2.0","id":0,"result":{"content":[{"type":"text","text":"tea costs 475p"}]}}` + more}
}

const statelessMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`

var rawTalks = []rawTalk{
	handshakeTalk("2024-11-05", "", ""),
	handshakeTalk("2025-03-26", "", `
> [{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"prompts/get","params":{"name":"greet"}}]
200
[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":2,"result":{"messages":[{"content":{"type":"text","text":"welcome"},"role":"user"}]}}]`),
	handshakeTalk("2025-06-18", "MCP-Protocol-Version=2025-06-18", ""),
	handshakeTalk("2025-11-25", "MCP-Protocol-Version=2025-11-25", ""),
	{"2026-07-28", `
> MCP-Protocol-Version=2026-07-28 Mcp-Method=server/discover {"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":{` + statelessMeta + `}}}
200
"resultType":"complete","supportedVersions":["2026-07-28",
> MCP-Protocol-Version=2026-07-28 Mcp-Method=tools/call Mcp-Name=get_price {"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_price","arguments":{"item":"tea"},"_meta":{` + statelessMeta + `}}}
200
"content":[{"type":"text","text":"tea costs 475p"}],"resultType":"complete"}}`},
}

// TestMCPRevisions speaks each revision by hand. Over stdio the agent is `offbook mcp` itself.
func TestMCPRevisions(t *testing.T) {
	t.Parallel()
	for _, talk := range rawTalks {
		for transport, agent := range map[string][]string{"http": {built("mcp-raw")}, "stdio": {"sh", "-c", "offbook mcp shop"}} {
			t.Run(talk.revision+"/"+transport, func(t *testing.T) {
				t.Parallel()
				input, want := talk.over(transport)
				project := newProject(t)
				for _, step := range [][2]string{{"record", built("mcp-server")}, {"replay", "no-such-program"}} {
					tools := map[string]any{"shop": map[string]any{"mcp": step[1:]}}
					wantLines(t, project.testTools(t, agent, tools, input, step[0]).Output, want)
				}
			})
		}
	}
}

func (talk rawTalk) over(transport string) (input string, want []string) {
	for line := range strings.SplitSeq(strings.TrimSpace(talk.lines), "\n") {
		sent, isSent := strings.CutPrefix(line, "> ")
		switch {
		case isSent && transport == "stdio":
			input += sent[strings.IndexAny(sent, "{["):] + "\n"
		case isSent:
			input += sent + "\n"
		case transport == "http" || len(line) > len("200"):
			want = append(want, line)
		}
	}
	return input, want
}

// wantLines takes them in any order, since on stdio the requests do not wait for each other's responses.
func wantLines(t *testing.T, output string, want []string) {
	t.Helper()
	if got := strings.Count(output, "\n") + 1; got != len(want) {
		t.Errorf("got %d lines, want %d:\n%s", got, len(want), output)
	}
	for _, line := range want {
		if !strings.Contains(output, line) {
			t.Errorf("no line holds %s:\n%s", line, output)
		}
	}
}
