package revision

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatCountsAsUncommitted(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const suite = "evals/[a].offbook.yaml"
	write(suite, "suite")
	write(".gitignore", "ignored/\n")
	write("ignored/b.offbook.yaml", "suite")
	for _, args := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m first"} {
		if _, err := git(t.Context(), ".", strings.Fields(args)...); err != nil {
			t.Fatal(err)
		}
	}
	head, _ := git(t.Context(), ".", "rev-parse", "HEAD")

	write("out/run.json", `{"version": 1, "mode": "live", "cases": []}`)
	write("out/journal-1.jsonl", "")
	write("evals/.offbook/agent", "built")
	write("policy.json", "{}")
	if commit, err := Of(suite, "policy.json"); err != nil || commit != strings.TrimSpace(head) {
		t.Errorf("the commit is %q, want %q: %v", commit, head, err)
	}

	write("config/run.json", `{"model": "other"}`)
	write("évals 2/agent.py", "")
	if _, err := Of(suite); err == nil || !strings.HasSuffix(err.Error(), "3 files not committed: config/run.json, policy.json, évals 2/agent.py") {
		t.Error(err)
	}
	if _, err := Of("ignored/b.offbook.yaml"); err == nil || !strings.Contains(err.Error(), "does not track") {
		t.Error(err)
	}
}
