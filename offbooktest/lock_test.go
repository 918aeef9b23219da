package offbooktest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const lockedSuite = "../internal/lock/testdata/shop.offbook.yaml"

func TestALockedSplitRunsOnlyByFlag(t *testing.T) {
	run := func(args ...string) string {
		cmd := exec.Command(os.Args[0], append(args, "-test.v", "-test.run", "^TestSuite$/shop/^(fee|hello)$")...)
		cmd.Env = append(os.Environ(), "OFFBOOKTEST_SUITE="+lockedSuite, "OFFBOOK_RECORD=", "GORACE=atexit_sleep_ms=0")
		out, _ := cmd.CombinedOutput() // hello has no cassette.
		return string(out)
	}
	if out := run(); strings.Contains(out, "shop/fee") || !strings.Contains(out, "shop/hello") || !strings.Contains(out, "held back 3 cases") {
		t.Error(out)
	}
	if out := run("-offbook.split", "holdout"); !strings.Contains(out, "PASS: TestSuite/shop/fee") || strings.Contains(out, "shop/hello") {
		t.Error(out)
	}
	said, failed := watch(t, func(t testing.TB) { Script(t).CheckCase("It is £45.", lockedSuite, "fee") })
	if !failed || !strings.Contains(said, "runs only with -offbook.split holdout") {
		t.Error(said)
	}
}
