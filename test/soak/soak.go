package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// jobCounts are the values of -j, taken in turn.
var jobCounts = []int{1, 2, 3, 4, 8, 16, 32}

// A badRun is one that did not pass, or that differs from the first.
type badRun struct {
	number, jobs  int
	cause         error
	first, result []byte
}

func (b *badRun) Error() string {
	return fmt.Sprintf("run %d, with -j %d: %v", b.number, b.jobs, b.cause)
}

// keep saves both results in a new folder.
func (b *badRun) keep() (folder string, err error) {
	if folder, err = os.MkdirTemp("", "offbook-soak-failed-"); err != nil {
		return "", err
	}
	for number, result := range map[int][]byte{1: b.first, b.number: b.result} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, fmt.Sprintf("run-%d.json", number)), result, 0o600))
	}
	return folder, err
}

// soak stops at the first bad run.
func soak(runs int, progress io.Writer, replay func(jobs int) ([]byte, error)) error {
	started := time.Now()
	var firstResult []byte
	var first outcome
	for number := 1; number <= runs; number++ {
		jobs := jobCounts[(number-1)%len(jobCounts)]
		result, err := replay(jobs)
		var this outcome
		if err == nil {
			this, err = readOutcome(result)
		}
		if number == 1 {
			firstResult, first = result, this
		}
		if err == nil {
			err = differ("", first.fields, this.fields)
		}
		if err != nil {
			return &badRun{number: number, jobs: jobs, cause: err, first: firstResult, result: result}
		}
		if number < runs && (number == 1 || number%max(1, runs/100) == 0) {
			left := time.Since(started) / time.Duration(number) * time.Duration(runs-number)
			fmt.Fprintf(progress, "%d/%d agree, about %s left\n", number, runs, left.Round(time.Second))
		}
	}
	fmt.Fprintf(progress, "%d runs of %d cases passed and agree, in %s\n", runs, first.cases, time.Since(started).Round(time.Second))
	return nil
}
