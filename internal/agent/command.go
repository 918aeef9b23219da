package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/process"
)

// command starts a process for each case.
type command struct{ host *Host }

func (c *command) Close() {}

func (c *command) Ask(ctx context.Context, q Question) (Answer, error) {
	line := c.host.Board.Open(nil)
	defer line.Close()
	line.Connect(q.Session)
	spec, err := c.host.program(q, line)
	if err != nil {
		return Answer{}, err
	}
	spec.Stdin = []byte(q.Case.Input)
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

// program fills in the agent's command and environment. The suite's own variables come last, and win.
func (h *Host) program(q Question, line *gateway.Line) (process.Spec, error) {
	scope := q.Case.Scope()
	scope.Builtins = map[string]string{"gateway": line.URL}
	spec := process.Spec{Dir: h.Suite.Dir}
	for _, word := range h.Suite.Agent.Command {
		text, err := word.Render(scope)
		if err != nil {
			return spec, h.Suite.Agent.Pos.Errorf("%v", err)
		}
		spec.Argv = append(spec.Argv, text)
	}
	var own []string
	for _, variable := range h.Suite.Agent.Env {
		text, err := variable.Value.Render(scope)
		if err != nil {
			return spec, h.Suite.Agent.Pos.Errorf("%v", err)
		}
		own = append(own, variable.Name+"="+text)
	}
	q.Redactor.LearnEnviron(own)
	spec.Env = append(h.Gateway.Environ(h.Environ, line.URL), own...)
	return spec, nil
}
