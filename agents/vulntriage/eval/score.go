package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
)

// writeVerdicts leaves each verdict where the suite's agent reads it. It writes no evidence, so that a saved run holds none of a project's code.
func writeVerdicts(dir string, outcomes []outcome) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, o := range outcomes {
		folder := path.Join(o.project, o.file, o.pkg+"@"+o.version)
		if err := root.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(path.Join(folder, o.advisory), []byte(o.got.Verdict), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// score runs the suite on one split and compares the run with its baseline. It returns the worse of their statuses.
func (o *options) score(ctx context.Context, split, verdicts string, stdout, stderr io.Writer) (status int, err error) {
	saved := filepath.Join(o.out, split)
	steps := [][]string{{"test", o.suite, "--split", split, "--out", saved}}
	if o.baseline != "" {
		steps = append(steps, []string{"compare", filepath.Join(o.baseline, split), saved})
	}
	for _, args := range steps {
		fmt.Fprintln(stdout)
		command := exec.CommandContext(ctx, o.offbook, args...)
		command.Env = append(os.Environ(), "VULNTRIAGE_VERDICTS="+verdicts)
		command.Stdout, command.Stderr = stdout, stderr
		ended, err := runToVerdict(command)
		if err != nil {
			return 0, fmt.Errorf("offbook %s: %w", args[0], err)
		}
		status = worse(status, ended)
	}
	return status, nil
}
