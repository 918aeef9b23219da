package main

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

const maxLine = 1 << 20

// chat takes turns until the input ends.
func chat(ctx context.Context, agent loop.Agent, in io.Reader, out io.Writer) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	s := &screen{in: bufio.NewScanner(in), out: out}
	s.in.Buffer(nil, maxLine)

	agent.Request.OnDelta = s.stream
	agent.OnOutcome = s.outcome
	agent.Confirm = func(_ context.Context, call loop.Call) (loop.Decision, error) {
		decision, answered := s.confirm(call)
		if !answered {
			quit() // Nobody is left to read a new plan.
		}
		return decision, nil
	}

	s.line("Ask me to add, list or delete notes. Ctrl-D ends the chat.")
	var history []llm.Message
	for ctx.Err() == nil {
		message, ok := s.read()
		if !ok {
			break
		}
		result, err := agent.Run(ctx, append(history, llm.User(message)))
		history = result.Messages
		switch result.End {
		case loop.EndDone, loop.EndCanceled:
		case loop.EndError:
			s.line("[error: %v]", err)
		default:
			s.line("[stopped: %s]", result.End)
		}
	}
	return s.in.Err()
}

// confirm asks until it understands. An answer with more words than it needs, such as
// "approve the first one only", is not an approval.
func (s *screen) confirm(call loop.Call) (decision loop.Decision, answered bool) {
	s.line("Allow %s %s? Its risk is %s.", call.Name, call.Args, call.Risk)
	for {
		s.line("Type approve, approve all, deny [REASON] or revise INSTRUCTIONS.")
		answer, ok := s.read()
		if !ok {
			return loop.Deny(""), false
		}
		verb, rest, _ := strings.Cut(answer, " ")
		verb, rest = strings.ToLower(strings.TrimRight(verb, ":,")), strings.TrimSpace(rest)
		switch {
		case verb == "approve" && rest == "":
			return loop.Approve(), true
		case verb == "approve" && strings.EqualFold(rest, "all"):
			return loop.ApproveAll(), true
		case verb == "deny":
			return loop.Deny(rest), true
		case verb == "revise" && rest != "":
			return loop.Revise(rest), true
		}
	}
}
