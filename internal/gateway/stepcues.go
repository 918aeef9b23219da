package gateway

import (
	"errors"
	"net/http"

	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/suite"
)

func cuesOf(script []suite.Step) []*order.Cue {
	cues := make([]*order.Cue, len(script))
	for i, step := range script {
		var after []*order.Cue
		for _, earlier := range step.After {
			after = append(after, cues[earlier])
		}
		cues[i] = order.Step(step.Cancelled, after...)
	}
	return cues
}

// serveStep sends the call's reply when it is the step's turn.
func (s *Session) serveStep(w http.ResponseWriter, c *call, index int) error {
	c.step = index + 1
	switch err := c.order.Play(s.steps.cues[index], s.closing).Serve(w, &c.exchange.Response); {
	case errors.Is(err, order.ErrCancelled):
		order.Marks{Cancelled: true}.Write(&c.exchange.Response)
	case err != nil:
		return s.options.Script[index].Pos.Errorf("the agent was to cancel this call, and still waits for its reply; give the call a step in the place of `cancels`")
	}
	return nil
}
