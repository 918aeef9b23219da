//go:build frameworks

package e2e

import "testing"

// Run it with `.ci/run probe`, which installs the frameworks and leaves only loopback.
func TestProbeFindsEachFlawOfTheFrameworkAgents(t *testing.T) {
	probeAgentsIn(t, "../interop/probe")
}
