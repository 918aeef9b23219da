//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

func offbook(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "offbook", args...)
	cmd.Dir, cmd.Stderr = dir, &bytes.Buffer{}
	return cmd
}

// serve starts the gateway, and returns its URL and a function that stops it.
func serve(t *testing.T, args ...string) (string, func(os.Signal) int) {
	cmd := offbook(t, "", append([]string{"serve"}, args...)...)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	base, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(base), func(signal os.Signal) int {
		must(t, cmd.Process.Signal(signal))
		status := exitStatus(cmd.Wait())
		t.Log(cmd.Stderr)
		return status
	}
}

func post(t *testing.T, base, text string) string {
	response, err := http.Post(base+"/openai/v1/chat/completions", "application/json",
		strings.NewReader(`{"messages":[{"role":"user","content":"`+text+`"}]}`))
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}

func TestServeSavesOnASignalAndAKillLeavesTheOldCassette(t *testing.T) {
	upstream := newFakeUpstream()
	defer upstream.Close()
	path := filepath.Join(t.TempDir(), "a.json")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		base, stop := serve(t, "--cassette", path, "--mode", "record", "--upstream", "openai="+upstream.URL)
		post(t, base, signal.String())
		status, want := stop(signal), signal.String()
		if signal == syscall.SIGKILL {
			status, want = 0, syscall.SIGTERM.String()
		}
		saved, _ := os.ReadFile(path)
		if got := gjson.GetBytes(saved, "exchanges.#.request.json.messages.0.content").Raw; status != 0 || got != `["`+want+`"]` {
			t.Errorf("after %s: exit %d, and the cassette holds %s", signal, status, got)
		}
	}

	base, stop := serve(t, "--cassette", path)
	if miss := post(t, base, "new"); !strings.Contains(miss, "offbook serve --cassette") || stop(syscall.SIGINT) != 3 {
		t.Errorf("a miss gave %s", miss)
	}
}

// A grandchild of the agent holds a connection to the test, which closes only when it dies.
func TestCtrlCEndsTheProcessGroupAndKeepsFinishedResults(t *testing.T) {
	holding, released := make(chan struct{}), make(chan struct{})
	holder := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(holding)
		<-r.Context().Done()
		close(released)
	}))
	defer holder.Close()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.offbook.yaml"), fmt.Appendf(nil, `
version: 1
agent: {command: [agent]}
checks: [{equals: done}]
cases: [{input: say done}, {input: "spawn hold %s; hang"}, {name: never, input: say done}]
`, holder.URL), 0o666))

	cmd := offbook(t, dir, "test", "-j", "1", "--out", "out")
	must(t, cmd.Start())
	<-holding
	must(t, cmd.Process.Signal(os.Interrupt))
	status := exitStatus(cmd.Wait())
	<-released
	saved, _ := os.ReadFile(filepath.Join(dir, "out", "run.json"))
	const want = `[true,[["passed",""],["errored","interrupted"],["errored","not run: interrupted"]]]`
	if got := gjson.GetBytes(saved, "[interrupted,cases.#.[status,error]]").Raw; status != 3 || got != want {
		t.Errorf("exit %d, saved %s\n%s", status, got, cmd.Stderr)
	}
}

func TestAClosedPipeLosesNeitherTheRecordingNorTheVerdict(t *testing.T) {
	upstream := newFakeUpstream()
	defer upstream.Close()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.offbook.yaml"), []byte(`
version: 1
agent: {command: [agent]}
checks: [{contains: "#"}]
cases: [{input: ask a}, {name: last, input: ask b}]
`), 0o666))
	read, write, err := os.Pipe()
	must(t, err)
	read.Close()
	defer write.Close()

	cmd := offbook(t, dir, "test", "-j", "1", "--mode", "record", "--upstream", "openai="+upstream.URL)
	cmd.Stdout, cmd.Stderr = write, write
	must(t, cmd.Run())
	_, err = os.Stat(filepath.Join(dir, "a.cassettes", "last.json"))
	must(t, err)
}
