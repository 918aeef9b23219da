//go:build linux

package interop_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An mcpProgram is an official SDK as a client or a server.
type mcpProgram struct {
	name    string
	command []string
}

var (
	mcpClients = []mcpProgram{
		{"go-stdio", []string{built("mcp-client"), "stdio"}},
		{"go-http", []string{built("mcp-client"), "http"}},
		{"go-sse", []string{built("mcp-client"), "sse"}},
		{"python-stdio", python("mcp_client.py", "stdio")},
		{"python-http", python("mcp_client.py", "http")},
		{"node-stdio", node("mcp-client.js", "stdio")},
		{"node-http", node("mcp-client.js", "http")},
		{"node-v1-stdio", node("mcp-client-v1.js", "stdio")},
		{"node-v1-http", node("mcp-client-v1.js", "http")},
	}
	mcpServers = []mcpProgram{
		{"go_stdio", []string{built("mcp-server")}},
		{"go_http", []string{built("mcp-server"), "--http"}},
		{"go_stateless", []string{built("mcp-server"), "--http", "--stateless"}},
		{"python_stdio", python("mcp_server.py")},
		{"python_http", python("mcp_server.py", "--http")},
		{"node_stdio", node("mcp-server.js")},
		{"node_http", node("mcp-server.js", "--http")},
		{"node_v1_stdio", node("mcp-server-v1.js")},
		{"node_v1_http", node("mcp-server-v1.js", "--http")},
	}
)

// visited is what a client prints of each server: its tools, a call with its progress, a call
// that asks the user a question, a resource, a prompt, and a tool that is not there.
const visited = "get_price place_order; crème brûlée costs 475p; looking; tea for table 4; tea and cake; welcome; no refund"

// TestMCP records every client with every server, and replays when no server is left.
func TestMCP(t *testing.T) {
	t.Parallel()
	servers, removeServers := startMCPServers(t)
	projects := map[string]project{}
	for _, client := range mcpClients {
		projects[client.name] = newProject(t)
	}
	each := func(name string, test func(t *testing.T, client mcpProgram)) bool {
		return t.Run(name, func(t *testing.T) {
			for _, client := range mcpClients {
				t.Run(client.name, func(t *testing.T) {
					t.Parallel()
					test(t, client)
				})
			}
		})
	}
	in := func(mode string) bool {
		return each(mode, func(t *testing.T, client mcpProgram) {
			visit(t, projects[client.name], client, suitedTo(client.name, servers), mode)
		})
	}
	if !in("record") {
		return
	}
	removeServers()
	in("replay")

	// What a client of the stateless revision recorded serves one of the handshake, and the reverse.
	each("replay-another-sdk", func(t *testing.T, client mcpProgram) {
		recorder := "node-v1-http"
		if strings.HasPrefix(client.name, "node-v1") {
			recorder = "python-stdio"
		}
		project := newProject(t)
		must(t, os.CopyFS(filepath.Join(project.dir, "shop.cassettes"), os.DirFS(filepath.Join(projects[recorder].dir, "shop.cassettes"))))
		visit(t, project, client, suitedTo(recorder, servers), "replay")
	})
}

// suitedTo leaves out, for a client of the handshake, the servers that keep no session and so cannot ask it a question.
func suitedTo(client string, tools map[string]any) map[string]any {
	if tools = maps.Clone(tools); strings.HasPrefix(client, "node-v1") {
		delete(tools, "go_stateless")
		delete(tools, "node_http")
	}
	return tools
}

// startMCPServers returns the suite's `tools`. After remove, no server runs and none can be started.
func startMCPServers(t *testing.T) (tools map[string]any, remove func()) {
	tools = map[string]any{}
	launcher := filepath.Join(t.TempDir(), "launch")
	env, err := exec.LookPath("env")
	must(t, err)
	must(t, os.Symlink(env, launcher))
	var running []*exec.Cmd
	remove = sync.OnceFunc(func() {
		must(t, os.Remove(launcher))
		for _, cmd := range running {
			must(t, cmd.Process.Kill())
			_ = cmd.Wait() // It was killed.
		}
	})
	t.Cleanup(remove)
	for _, server := range mcpServers {
		if !slices.Contains(server.command, "--http") {
			tools[server.name] = map[string]any{"mcp": append([]string{launcher}, server.command...)}
			continue
		}
		cmd := exec.Command(server.command[0], server.command[1:]...)
		cmd.Env, cmd.Stderr = []string{"OTEL_SDK_DISABLED=true"}, os.Stderr
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		running = append(running, cmd)
		address, err := bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		tools[server.name] = map[string]any{"mcp": strings.TrimSpace(address)}
	}
	return tools, remove
}

func visit(t *testing.T, p project, client mcpProgram, tools map[string]any, mode string) {
	names := slices.Sorted(maps.Keys(tools))
	var want, wantCalls []string
	for _, name := range names {
		want = append(want, name+": "+visited)
		wantCalls = append(wantCalls,
			name+` get_price {"item":"crème brûlée"} {"customer":"sarah"} true`,
			name+` place_order {"item":"tea"}  true`,
			name+` refund {}  false`)
	}
	result := p.testTools(t, client.command, tools, strings.Join(names, " "), mode)
	if result.Output != strings.Join(want, "\n") {
		t.Errorf("the client printed:\n%s\nwant for each server: %s", result.Output, visited)
	}
	var calls []string
	for _, span := range result.Trace.Spans {
		calls = append(calls, fmt.Sprintf("%s %s %s %s %t", span.Server, span.Tool, compact(t, span.Args), compact(t, span.Meta), span.Ran))
		if span.Header != nil {
			t.Errorf("the trace has headers that the SDK chose: %v", span.Header)
		}
	}
	if !slices.Equal(calls, wantCalls) {
		t.Errorf("the trace has:\n%s\nwant:\n%s", strings.Join(calls, "\n"), strings.Join(wantCalls, "\n"))
	}
	if notes := strings.Join(result.Notes, "\n"); strings.Contains(notes, "unused") {
		t.Error(notes)
	}
}

// toolCase is what `offbook test --json` says of a case.
type toolCase struct {
	Output string
	Notes  []string
	Trace  struct {
		Spans []struct {
			Server, Tool string
			Args, Meta   json.RawMessage
			Header       map[string]string
			Ran          bool
		}
	}
}

// testTools runs a suite of one case, in which the agent must learn a price.
func (p project) testTools(t *testing.T, agent []string, tools map[string]any, input, mode string) toolCase {
	t.Helper()
	suite, err := json.Marshal(map[string]any{
		"version": 1, "agent": map[string]any{"command": agent, "timeout": "2m"}, "tools": tools,
		"cases": []any{map[string]any{"name": "visit", "input": input, "checks": []any{map[string]any{"contains": "475p"}}}},
	})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(p.dir, "shop.offbook.yaml"), suite, 0o666))
	var report struct{ Cases []toolCase }
	must(t, json.Unmarshal([]byte(run(t, p.offbook("test", "--json", "--mode", mode)).succeeded(t).stdout), &report))
	return report.Cases[0]
}

func compact(t *testing.T, raw json.RawMessage) []byte {
	if raw == nil {
		return nil
	}
	line, err := json.Marshal(raw)
	must(t, err)
	return line
}
