package offbooktest

import (
	"flag"
	"os"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/term"
)

var recordFlag = flag.Bool("offbook.record", false, "call the real model, and record the cassettes again")

var splitFlag = flag.String("offbook.split", "", "run the suites' cases of this `split`, even if it is locked")

func mode() gateway.Mode {
	if inEnviron, _ := strconv.ParseBool(os.Getenv("OFFBOOK_RECORD")); inEnviron || *recordFlag {
		return gateway.Record
	}
	return gateway.Replay
}

// recordCommand returns the command that records one test, in its package's folder.
func recordCommand(testName string) string {
	levels := strings.Split(testName, "/")
	for i, level := range levels {
		levels[i] = term.Exactly(level)
	}
	words := []string{"go", "test", ".", "-run", strings.Join(levels, "/"), "-offbook.record"}
	if *splitFlag != "" {
		words = append(words, "-offbook.split", *splitFlag)
	}
	return term.Command(words...)
}
