package agent

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/process"
)

// command starts a process for each case.
type command struct{ host *Host }

func (c *command) Close() {}

func (c *command) Ask(ctx context.Context, q Question) (Answer, error) {
	plug, err := c.host.openPlug(q.Wires)
	if err != nil {
		return Answer{}, err
	}
	defer plug.close()
	spec, err := plug.spec(q, nil)
	if err != nil {
		return Answer{}, err
	}
	spec.Stdin, spec.Env = []byte(q.Scope.Input), append(spec.Env, "OFFBOOK_REPEAT="+strconv.Itoa(q.Repeat))
	output, err := process.Run(ctx, spec)
	answer := Answer{Output: output.Stdout, Stderr: output.Stderr}
	if trimmed, ok := strings.CutSuffix(answer.Output, "\n"); ok {
		answer.Output = strings.TrimSuffix(trimmed, "\r")
	}
	if err == nil && !slices.Contains(c.host.Suite.Agent.OKExit, output.Exit) {
		err = fmt.Errorf("exited with status %d", output.Exit)
	}
	if err != nil {
		return answer, blame(ctx, err)
	}
	return answer, nil
}
