//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// timeSupport probes the support agent and mutates its suite.
func timeSupport(table io.Writer, binary string, runs int) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/offbook-dev/offbook").Output()
	must(err)
	suite := filepath.Join(strings.TrimSpace(string(module)), "agents", "support")

	// This first run also builds the agent, which the timed ones find in Go's cache.
	probes := len(report(binary, "probe", suite).Probes)
	took, _ := median(runs, binary, "probe", suite)
	fmt.Fprintf(table, "\nthe support agent\ttime\ttarget\n")
	fmt.Fprintf(table, "%d probes, from start to exit\t%d ms\t10000 ms\n", probes, took.Milliseconds())

	rates, mutants := make([]time.Duration, runs), 0
	for i := range rates {
		r := report(binary, "mutate", suite)
		mutants, rates[i] = r.Mutants, time.Duration(r.Seconds*float64(time.Second)*1000/float64(r.Mutants))
	}
	slices.Sort(rates)
	fmt.Fprintf(table, "1,000 mutants, at the rate of its %d\t%d ms\t1000 ms\n", mutants, rates[runs/2].Milliseconds())
}

// summary is what probe and mutate say of their work under --json.
type summary struct {
	Probes  []json.RawMessage
	Mutants int
	// Seconds is what making and judging the mutants took, without running the cases.
	Seconds float64
}

func report(binary, command, suite string) (s summary) {
	var stderr strings.Builder
	cmd := exec.Command(binary, command, suite, "--json")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	if err != nil || len(s.Probes)+s.Mutants == 0 {
		log.Fatalf("offbook %s %s cannot be timed: %v\n%s", command, suite, err, &stderr)
	}
	return s
}
