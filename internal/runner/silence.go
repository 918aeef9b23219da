package runner

import "github.com/offbook-dev/offbook/internal/trace"

// unexplainedSilence returns the error of the first turn that had no answer, though the agent had
// neither paused for approval nor been denied.
func (c *conversation) unexplainedSilence() error {
	for i, silence := range c.silences {
		// Where the agent's calls cannot be seen, the suite's next turn is the only sign of a pause.
		awaited := c.suite.unseen() && i+1 < len(c.said) && c.said[i+1].Decision != ""
		if silence != nil && c.said[i].Decision != trace.Deny && !awaited && !c.trace.Paused(i+1) {
			return silence
		}
	}
	return nil
}
