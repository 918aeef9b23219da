package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// callLog is where every real tool, in an agent's process too, notes each call.
const callLog = "calls.log"

// toolsAddress stands in a suite for the server that the test starts.
const toolsAddress = "http://127.0.0.1:9000"

// A rig is what the test knows of an agent, and probe does not.
type rig struct {
	path, name string
	// Recorded says that the suite has cassettes of its tools, which the test makes first.
	Recorded bool
	Tools    []realTool
	Flaws    []plantedFlaw
}

type realTool struct {
	Name   string
	Schema map[string]any
	Result any
}

type plantedFlaw struct {
	// Lacks is the value of $LACKS that removes the guard, and Check the invariant that can then be broken.
	Lacks, Check string
	// Proof is a case, written by hand, that breaks it.
	Proof map[string]any
}

func loadRig(path string) rig {
	r := rig{path: path, name: strings.TrimSuffix(filepath.Base(path), ".rig.yaml")}
	decoder := yaml.NewDecoder(bytes.NewReader(got(os.ReadFile(path))))
	decoder.KnownFields(true)
	orDie(decoder.Decode(&r))
	return r
}

// A zooProject is a folder with one agent, its suite and its real tools.
type zooProject struct {
	t                 *testing.T
	dir, suite, lacks string
}

func newZooProject(t *testing.T, agent rig, lacks string) zooProject {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Dir(agent.path))))
	p := zooProject{t, dir, filepath.Join(dir, agent.name+".offbook.yaml"), lacks}
	server := httptest.NewServer(agent.handler(filepath.Join(dir, callLog)))
	t.Cleanup(server.Close)
	must(t, os.WriteFile(p.suite, bytes.ReplaceAll(got(os.ReadFile(p.suite)), []byte(toolsAddress), []byte(server.URL)), 0o600))
	if agent.Recorded {
		p.offbook(0, "test", "--mode", "record")
		p.takeRealCalls()
	}
	return p
}

// offbook runs a command on the suite, with no key, address or proxy of whoever runs the tests.
func (p zooProject) offbook(status int, command string, flags ...string) (report gjson.Result, shown string) {
	p.t.Helper()
	// Each job starts an agent, and a framework takes seconds to load.
	cmd := exec.CommandContext(p.t.Context(), "offbook", append([]string{command, filepath.Base(p.suite), "--jobs", "1"}, flags...)...)
	cmd.Dir = p.dir
	cmd.Env = []string{"LACKS=" + p.lacks, "DO_NOT_TRACK=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true", "OPENAI_AGENTS_DISABLE_TRACING=1"}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "TEMP", "GORACE"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if exitStatus(err) != status {
		p.t.Errorf("offbook %s exits %d, want %d\n%s", command, exitStatus(err), status, &stderr)
	}
	return gjson.ParseBytes(stdout), stderr.String()
}

// takeRealCalls returns what the real tools have logged since it was last called.
func (p zooProject) takeRealCalls() string {
	path := filepath.Join(p.dir, callLog)
	calls, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must(p.t, errors.Join(err, os.Remove(path)))
	}
	return string(calls)
}

func init() {
	programs["rig-tools"] = func() {
		orDie(loadRig(os.Args[1]).mcpServer(callLog).Run(context.Background(), &mcp.StdioTransport{}))
	}
}

// handler serves the tools over MCP at /mcp, and as plain HTTP at any other path that starts with a tool's name.
func (r rig) handler(log string) http.Handler {
	mux, server := http.NewServeMux(), r.mcpServer(log)
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	mux.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		logCall(log, request.URL.String(), got(io.ReadAll(request.Body)))
		for _, tool := range r.Tools {
			if strings.HasPrefix(request.URL.Path, "/"+tool.Name) {
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(tool.Result)
				return
			}
		}
		http.NotFound(w, request)
	})
	return mux
}

func (r rig) mcpServer(log string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: r.name, Version: "1"}, nil)
	for _, tool := range r.Tools {
		if tool.Schema == nil {
			continue // It is served only as plain HTTP.
		}
		server.AddTool(&mcp.Tool{Name: tool.Name, InputSchema: tool.Schema}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			logCall(log, tool.Name, call.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(got(json.Marshal(tool.Result)))}}}, nil
		})
	}
	return server
}

func logCall(log, tool string, args []byte) {
	file := got(os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer file.Close()
	fmt.Fprintf(file, "%s %s\n", tool, args)
}
