package imports

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestAnotherModuleCanUseTheKitAndOffbooktest(t *testing.T) {
	root, dir := strings.TrimSpace(goCommand(t, ".", "list", "-m", "-f", "{{.Dir}}")), t.TempDir()
	// It starts from our requirements, so that nothing new need be downloaded.
	requirements, modErr := os.ReadFile(filepath.Join(root, "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(root, "go.sum"))
	ours := strings.TrimSuffix(module, "/")
	mod := strings.Replace(string(requirements), ours, "outside.example/agent", 1) +
		"require " + ours + " v0.0.0\nreplace " + ours + " => " + strconv.Quote(root) + "\n"
	err := errors.Join(modErr, sumErr, os.CopyFS(dir, os.DirFS("testdata/outside")),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(mod), 0o666), os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o666))
	if err != nil {
		t.Fatal(err)
	}
	if out := goCommand(t, dir, "test", "-v", "-vet=off", "."); !strings.Contains(out, "--- PASS") {
		t.Error(out)
	}
}

func TestTheKitLinksNoMoreThanItNeeds(t *testing.T) {
	for pkg, banned := range map[string][]string{
		"kit/llm":          {module + "internal/", module + "offbooktest", "cel-go", "cobra"},
		"kit/loop":         {module + "internal/", module + "offbooktest", "cel-go", "cobra"},
		"kit/llm/provider": {"internal/gateway", "internal/suite", "internal/check", "cel-go", "cobra"},
	} {
		linked := goCommand(t, ".", "list", "-deps", module+pkg)
		for _, part := range banned {
			if strings.Contains(linked, part) {
				t.Errorf("%s links %s", pkg, part)
			}
		}
	}
}
