package suite

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/source"
)

func readAfter(l *loader, s *stepDraft, n *source.Node) error {
	var name string
	if err := l.readRoleName(&name, n); err != nil {
		return err
	}
	for i, earlier := range slices.Backward(s.of.Script) {
		if earlier.Role == name && !earlier.Cancelled {
			s.After = append(s.After, i)
			return nil
		}
	}
	return n.Pos.Errorf("no step above this one is for the role %s; put the step that it waits for first", n.Raw)
}

// readCancels adds a step for the cancelled call, ahead of the one that is being read.
func readCancels(l *loader, s *stepDraft, n *source.Node) error {
	cancelled := Step{Pos: n.Pos, Cancelled: true}
	if err := l.readRoleName(&cancelled.Role, n); err != nil {
		return err
	}
	s.After, s.of.Script = append(s.After, len(s.of.Script)), append(s.of.Script, cancelled)
	return nil
}

func (s *stepDraft) checkOrder() error {
	if slices.ContainsFunc(s.After, func(i int) bool { return s.of.Script[i].Role == s.Role }) {
		return s.Pos.Errorf("`after` and `cancels` must name another role than the step's own; tell the two calls apart under `roles`")
	}
	return nil
}
