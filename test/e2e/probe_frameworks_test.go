//go:build frameworks

package e2e

import "testing"

// These need only Go, but take thousands of runs, so they are left to the same lane.
func TestProbeFindsEachFlawOfTheGoAgents(t *testing.T) {
	probeAgentsIn(t, "testdata/probe")
}

// Run it with `.ci/run probe`, which installs the frameworks and leaves only loopback.
func TestProbeFindsEachFlawOfTheFrameworkAgents(t *testing.T) {
	probeAgentsIn(t, "../interop/probe")
}
