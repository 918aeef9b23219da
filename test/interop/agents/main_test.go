//go:build linux

// Package agents_test runs the suites of published agents, which are installed
// as their registries serve them. Run it with `.ci/run agents`.
package agents_test

import (
	"testing"

	"github.com/offbook-dev/offbook/test/interop/isolated"
)

func TestMain(m *testing.M) {
	isolated.Main(m, isolated.Needs{
		Installed: []string{"codex/node_modules", "gemini-cli/node_modules", "mini-swe-agent/.venv", "openai-agents/.venv"},
		Lane:      "agents",
		Builds:    []isolated.Build{{Module: "../../..", Packages: "./cmd/offbook"}},
	})
}
