package suite

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/trace"
)

var decisionPlaces = map[trace.Decision]place{trace.Approve: inApprove, trace.Deny: inDeny}

// approvalKeys are read after those that settle the kind of agent.
func approvalKeys() keys[Agent] {
	var table keys[Agent]
	for _, decision := range []trace.Decision{trace.Approve, trace.Deny} {
		table = append(table, key[Agent]{string(decision), func(l *loader, a *Agent, n *source.Node) error {
			approval, err := l.approval(a, decision, n)
			if a.Approvals == nil {
				a.Approvals = map[trace.Decision]Approval{}
			}
			a.Approvals[decision] = approval
			return err
		}})
	}
	return table
}

func (l *loader) approval(a *Agent, decision trace.Decision, n *source.Node) (Approval, error) {
	switch {
	case a.Protocol == unknownProtocol:
		return Approval{}, nil
	case a.Service == nil && a.Protocol == OneShot:
		return Approval{}, n.Pos.Errorf("the agent's command answers once, so it cannot wait for a turn that says %s; "+
			"give it `protocol: jsonl` or `protocol: repl`", decision)
	case n.Kind == source.Bool:
		return Approval{}, n.Pos.Errorf("under agent, %s is what the agent expects, as in `%s`; `%[1]s: true` is a turn", decision, a.sampleApproval(decision))
	case n.Kind == source.Map && a.Service != nil:
		return Approval{Request: l.turnRequest(string(decision), n, decisionPlaces[decision])}, nil
	case n.Kind == source.Map && a.Protocol == JSONL:
		return approvalFields(decision, n)
	}
	input, err := fixedText(string(decision), n)
	if err == nil && a.Protocol == REPL && strings.ContainsAny(input, "\r\n") {
		err = n.Pos.Errorf(`%s is one line, and Enter is pressed after it; write "" for Enter alone`, decision)
	}
	return Approval{Input: input}, err
}

func fixedText(what string, n *source.Node) (string, error) {
	text, err := n.Text(what)
	if err != nil {
		return "", err
	}
	return text, notATemplate(n, what)
}

func approvalFields(decision trace.Decision, n *source.Node) (approval Approval, err error) {
	if len(n.Fields) == 0 {
		return approval, n.Pos.Errorf("%s is empty; give the fields to add to the line, as in {decision: %[1]s}", decision)
	}
	for _, field := range n.Fields {
		switch field.Key {
		case "input":
			approval.Input, err = fixedText("input", field.Value)
		case "case", "turn", "vars":
			err = field.Pos.Errorf("every line has the field %q already; use another name", field.Key)
		default:
			approval.Fields, err = append(approval.Fields, field), holdsNoTemplate(field.Value, string(decision))
		}
		if err != nil {
			break
		}
	}
	return approval, err
}

func holdsNoTemplate(n *source.Node, what string) error {
	return notATemplate(&source.Node{Pos: n.Pos, Raw: string(n.JSON())}, what)
}

func (a *Agent) sampleApproval(decision trace.Decision) string {
	sample := map[trace.Decision]string{trace.Approve: `"y"`, trace.Deny: `"n"`}[decision]
	if a.Service != nil {
		sample = "{url: /" + string(decision) + "}"
	}
	return string(decision) + ": " + sample
}

func decisionKey(decision trace.Decision) key[turnDraft] {
	return key[turnDraft]{string(decision), func(_ *loader, t *turnDraft, n *source.Node) error {
		if given, _ := n.Flag(""); !given {
			return n.Pos.Errorf("a turn is `approve: true` or `deny: true`; what the agent is then sent goes under `agent`")
		}
		t.Decision = decision
		return nil
	}}
}

// validateDecisions checks that the agent can be told each decision of a case, and that `confirmed` can be met.
func (s *Suite) validateDecisions(c *Case) error {
	var agent Agent
	if !c.Given() && s.Agent != nil {
		agent = *s.Agent
	}
	checks := slices.Concat(s.Checks, c.Checks)
	for i, turn := range c.Turns {
		checks = append(checks, turn.Checks...)
		switch _, mapped := agent.Approvals[turn.Decision]; {
		case turn.Decision == "":
		case agent.Provider != "":
			return turn.Pos.Errorf("a model agent runs no tools, so it has nothing to %s; write this turn as text", turn.Decision)
		case !mapped:
			return turn.Pos.Errorf("the suite does not say how to %s; add what the agent expects under `agent`, as in `%s`",
				turn.Decision, agent.sampleApproval(turn.Decision))
		case i == 0 || turn.NewSession:
			return turn.Pos.Errorf("a session cannot start with %s, as nothing is pending yet; put a message before it", turn.Decision)
		}
	}
	if at := slices.IndexFunc(checks, (*check.Check).NeedsApprovals); at >= 0 && agent.Approvals == nil {
		return checks[at].Pos().Errorf("confirmed needs `phrase`, as in {tools: [refund], phrase: CONFIRM}, or else an agent that has `approve`")
	}
	return nil
}

// readPrompts reads the `ready` of a repl.
func readPrompts(a *Agent, n *source.Node) error {
	for _, item := range oneOrMany(n) {
		if item.Kind == source.Null || isBlankText(item.Raw) {
			return item.Pos.Errorf("ready must be the text with which the program asks for input, in quotes, as in `ready: \"> \"`, or a list of them")
		}
		a.Prompts = append(a.Prompts, item.Raw)
	}
	return checkFew(n, "ready")
}
