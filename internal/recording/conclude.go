package recording

import (
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
)

// Conclude ends a session that no suite runs, and returns a note for the user. sound is false if
// the client's own run failed. Its calls are then saved only if there is no old cassette to lose.
func (f *File) Conclude(config *gateway.Config, redactor *redact.Redactor, outcome gateway.Outcome, sound bool) (note string, err error) {
	switch sound = sound && outcome.Faults == 0; {
	case config.Mode == gateway.Replay:
		return strings.TrimSpace(outcome.Note + "\n" + f.UnusedNote(outcome.Unused)), nil
	case f.Exists && !sound:
		return "the recording failed, so " + f.Path + " was left as it was", nil
	case len(outcome.Recording) == 0:
		return "no call was recorded, so " + f.Path + " was not written", nil
	default:
		return f.Replace(config, redactor, &cassette.Cassette{Exchanges: outcome.Recording})
	}
}
