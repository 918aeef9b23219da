package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

type outcome string

const (
	killed     outcome = "killed"
	survived   outcome = "survived"
	notCovered outcome = "not covered"
	timedOut   outcome = "timed out"
	exhausted  outcome = "ran out of memory"
	notViable  outcome = "does not compile"
)

// A lab builds and tests mutants through overlays, so it never changes the checkout.
type lab struct{ root, scratch, gremlins string }

// watchdog is a test file that stops a mutant before it takes the machine's memory.
//
//go:embed watchdog.go.txt
var watchdog string

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

// measure returns a target's mutants, each with its outcome.
func (l lab) measure(ctx context.Context, t target, out io.Writer) ([]mutant, error) {
	sources, err := l.read(t.files)
	if err != nil || len(sources) == 0 {
		return nil, err
	}
	mutants, err := l.find(ctx, path.Dir(t.files), sources)
	if err != nil || len(mutants) == 0 {
		return nil, err
	}
	fmt.Fprintf(out, "--- %s: %d mutants\n", t.name, len(mutants))

	// If the tests fail with no mutant, every mutant would look killed.
	control := mutant{file: mutants[0].file, source: sources[mutants[0].file], covered: true}
	began := time.Now()
	result, output, err := l.try(ctx, control, 10*time.Minute)
	if err != nil || result != survived {
		return nil, errors.Join(err, fmt.Errorf("the tests do not pass with no mutant:\n%s", output))
	}
	limit := 30*time.Second + 3*time.Since(began)
	for i := range mutants {
		m := &mutants[i]
		if m.outcome, _, err = l.try(ctx, *m, limit); err != nil {
			return nil, err
		}
		fmt.Fprintf(out, "%s:%d:%d: %s\n", m.file, m.line, m.column, m.outcome)
	}
	if result, output, err = l.try(ctx, control, limit); err != nil || result != survived {
		return nil, errors.Join(err, fmt.Errorf("the tests no longer pass with no mutant; they are flaky, or the code has changed:\n%s", output))
	}
	return mutants, nil
}

// read returns the text of the files that match, but for tests.
func (l lab) read(pattern string) (map[string]string, error) {
	root := os.DirFS(l.root)
	names, err := fs.Glob(root, pattern)
	sources := map[string]string{}
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			data, failure := fs.ReadFile(root, name)
			sources[name], err = string(data), errors.Join(err, failure)
		}
	}
	return sources, err
}

// try runs the package's tests on m, and returns the outcome and their output.
func (l lab) try(ctx context.Context, m mutant, limit time.Duration) (outcome, string, error) {
	file := filepath.Join(l.root, m.file)
	dir, binary := filepath.Dir(file), filepath.Join(l.scratch, "mutant.test.exe")
	overlay, err := l.writeOverlay(map[string]string{
		file: m.source,
		filepath.Join(dir, "mutation_watchdog_test.go"): packageClause.FindString(m.source) + "\n" + watchdog,
	})
	if err != nil {
		return "", "", err
	}
	build := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-ldflags=-w", "-overlay", overlay, "-o", binary)
	build.Dir = dir
	if output, err := execute(build); err != nil {
		// A fault elsewhere, or a full disk, says nothing about the mutant.
		if regexp.MustCompile(`(?m)(^|[/\\])` + regexp.QuoteMeta(path.Base(m.file)) + `:\d+:\d+: `).MatchString(output) {
			return notViable, output, nil
		}
		return "", "", err
	}

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	test := exec.CommandContext(limited, binary, "-test.failfast", "-test.paniconexit0")
	test.Dir, test.Env, test.WaitDelay = dir, testEnv(), time.Second
	output, err := execute(test)
	switch {
	case ctx.Err() != nil || test.ProcessState == nil:
		return "", "", errors.Join(ctx.Err(), err)
	case test.ProcessState.Success() && m.covered:
		return survived, output, nil
	case test.ProcessState.Success():
		return notCovered, output, nil
	case limited.Err() != nil:
		return timedOut, output, nil
	case !test.ProcessState.Exited() || strings.Contains(output, "out of memory"):
		return exhausted, output, nil
	}
	return killed, output, nil
}

func (l lab) writeOverlay(files map[string]string) (string, error) {
	replace := map[string]string{}
	for name, text := range files {
		replace[name] = filepath.Join(l.scratch, filepath.Base(name))
		if err := os.WriteFile(replace[name], []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(l.scratch, "overlay.json")
	return overlay, os.WriteFile(overlay, data, 0o600)
}

// testEnv makes property tests repeatable, quick to fail, and leave no file behind.
func testEnv() []string {
	return append(os.Environ(), "RAPID_SEED=1", "RAPID_SHRINKTIME=1ms", "RAPID_NOFAILFILE=true")
}
