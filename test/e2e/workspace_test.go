//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestCtrlCRunsAfterEachAndRemovesTheWorkspace(t *testing.T) {
	holding := make(chan struct{})
	holder := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(holding)
		<-r.Context().Done()
	}))
	defer holder.Close()
	dir, temp := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "repo"), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, "a.offbook.yaml"), fmt.Appendf(nil, `
version: 1
after_each: [coder, "remove made; add {{suite_dir}}/log done"]
agent: {command: [coder], workspace: repo}
checks: [{changed: []}]
cases: [{input: "add made x; hold %s"}, {input: say never}]
`, holder.URL), 0o666))

	cmd := offbook(t, dir, "test", "-j", "1")
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	must(t, cmd.Start())
	<-holding
	must(t, cmd.Process.Signal(os.Interrupt))
	status := exitStatus(cmd.Wait())
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	if left, _ := os.ReadDir(temp); status != 3 || string(log) != "done\n" || len(left) > 0 {
		t.Errorf("exit %d, after_each wrote %q, and %v is left\n%s", status, log, left, cmd.Stderr)
	}
}
