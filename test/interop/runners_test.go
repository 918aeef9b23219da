//go:build linux

package interop_test

import (
	"slices"
	"strings"
	"testing"
)

// A project's own tests record and replay under `offbook exec`, with no suite.
func TestRunnersUnderExec(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"pytest": {absolute("python/.venv/bin/python"), "-m", "pytest", "-p", "no:cacheprovider", absolute("python/test_menu.py")},
		"vitest": node("node_modules/vitest/vitest.mjs", "run", "--no-cache", "--root", absolute("node")),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := newProject(t)
			args := slices.Concat([]string{"--cassette", "menu.json", "--"}, command)
			recorded := project.record("testdata/menu.yaml", "exec", args...)
			replayed := run(t, project.offbook(append([]string{"exec"}, args...)...))
			for _, o := range []outcome{recorded, replayed} {
				if !strings.Contains(o.succeeded(t).stdout, "2 passed") {
					t.Errorf("want 2 tests passed from %s", o)
				}
			}
		})
	}
}
