package fault

import (
	"strings"
	"testing"
)

func TestAMissedFaultNamesTheToolsThatWereCalled(t *testing.T) {
	plan := NewPlan([]Fault{{Tool: "billing.refund", Effect: Hang}})
	for _, tool := range []string{"", "verify", "refund"} {
		plan.Next(tool)
	}
	if err := plan.Missed(); err == nil || !strings.HasSuffix(err.Error(), "or remove it; it called refund, verify") {
		t.Errorf("got %v", err)
	}
}
