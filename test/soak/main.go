// Command soak replays a suite many times, at varying -j, and checks that every
// run passes and gives the first run's result, apart from timings.
//
//	go run ./test/soak [-n 1000] [PATH]
//
// It exits with 1 if a run fails or differs, and with 2 if it cannot start.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./test/soak [-n RUNS] [PATH]")
		fmt.Fprintln(os.Stderr, "RUNS is at least 2 (default 1000). PATH is a suite or a folder (default agents/support).")
	}
	runs := flag.Int("n", 1000, "")
	flag.Parse()
	if *runs < 2 || flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	suite := "agents/support"
	if flag.NArg() == 1 {
		suite = flag.Arg(0)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, suite, *runs)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "soak:", err)
	if _, ok := errors.AsType[*badRun](err); ok {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(ctx context.Context, suite string, runs int) error {
	if _, err := os.Stat(suite); err != nil {
		return fmt.Errorf("%w; name a suite, or run this at the top of the checkout", err)
	}
	scratch, err := os.MkdirTemp("", "offbook-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	build := exec.CommandContext(ctx, "go", "build", "-o", scratch, "github.com/offbook-dev/offbook/cmd/offbook")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build offbook: %w\n%s", err, output)
	}

	err = soak(runs, os.Stdout, func(jobs int) ([]byte, error) { return replay(ctx, scratch, suite, jobs) })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if bad, ok := errors.AsType[*badRun](err); ok {
		// A difference may take hours to come again.
		folder, keepErr := bad.keep()
		if keepErr != nil {
			return errors.Join(err, keepErr)
		}
		return fmt.Errorf("%w\nThe results are in %s", err, folder)
	}
	return err
}

// replay returns the JSON of one run, and an error if it did not pass.
func replay(ctx context.Context, scratch, suite string, jobs int) ([]byte, error) {
	out := filepath.Join(scratch, "run")
	defer os.RemoveAll(out)
	cmd := exec.CommandContext(ctx, filepath.Join(scratch, "offbook"),
		"test", "--json", "--out", out, "-j", strconv.Itoa(jobs), "--", suite)
	// Interrupted, offbook stops the agents that it started.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	var report bytes.Buffer
	cmd.Stderr = &report
	result, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, bytes.TrimSpace(report.Bytes()))
	}
	return result, err
}
