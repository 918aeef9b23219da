package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/process"
)

func execCommand() *cobra.Command {
	var s standalone
	command := &cobra.Command{
		Use:   "exec --cassette FILE -- COMMAND...",
		Short: "Run a command, such as pytest or vitest, behind the gateway",
		Long: `Run a command with the SDKs' variables pointing to the gateway.

Exits with the command's status, or with 3 if that is 0 but a call could not be
answered. If the command fails, an existing cassette is left as it was.`,
		Example: "  offbook exec --cassette tests/llm.json --mode record -- pytest\n  offbook exec --cassette tests/llm.json -- pytest",
		RunE: func(command *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return errors.New("name the command to run, as in: offbook exec --cassette FILE -- pytest")
			}
			if _, err := exec.LookPath(argv[0]); err != nil {
				return err
			}
			if err := s.start(command.Flags(), gateway.Loopback, "exec", append([]string{"--"}, argv...)...); err != nil {
				return err
			}
			return s.exec(argv)
		},
	}
	s.register(command.Flags())
	command.Flags().SetInterspersed(false)
	return command
}

func (s *standalone) exec(argv []string) error {
	signals := make(chan os.Signal, 1)
	notifyStop(signals)
	defer signal.Stop(signals)
	status, signalled, runErr := process.Attached(argv, s.config.Environ(os.Environ(), s.server.URL), signals)
	if runErr != nil {
		runErr = fmt.Errorf("%s %w", argv[0], runErr)
	} else if signalled {
		runErr = errInterrupted
	}
	err := errors.Join(runErr, s.finish(status == 0 && runErr == nil))
	switch {
	case status > 0:
		return &exit{status, err}
	case err != nil:
		return &exit{exitUnjudged, err}
	}
	return nil
}
