package loop

import (
	"encoding/json"
	"errors"
	"fmt"
)

const pausedVersion = 1

// Paused is a turn that waits for a decision. It is a plain value: save it with encoding/json, and
// resume it in any process.
//
// Store it on the server, under the user whose turn it is, and never in a cookie or a page. It
// holds the whole conversation and is not signed, so whoever can change it can approve any call.
//
// Resuming it twice runs the approved call twice, and the loop cannot know. So take it out of the
// store in one atomic step (sync.Map's LoadAndDelete, SQL's DELETE … RETURNING), and resume only if
// that step found it. If the user says something else instead, delete it, and add their message to
// the Messages of the Result that it came in.
type Paused struct {
	state state
	call  Call
}

// Call returns the call to ask about.
func (p Paused) Call() Call { return p.call.clone() }

type pausedFile struct {
	Version int  `json:"version"`
	Call    Call `json:"call"`
	// Args are the call's, as a string, because stores and encoders respell JSON.
	Args string `json:"args"`
	state
}

// MarshalJSON writes the turn with the version of its format.
func (p Paused) MarshalJSON() ([]byte, error) {
	file := pausedFile{Version: pausedVersion, Call: p.call, Args: string(p.call.Args), state: p.state}
	file.Call.Args = nil
	return json.Marshal(file)
}

// UnmarshalJSON refuses a newer format, and a value that is not a whole paused turn.
func (p *Paused) UnmarshalJSON(data []byte) error {
	var file pausedFile
	err := json.Unmarshal(data, &file) // It reads on past a field of another type.
	if file.Version > pausedVersion {
		return fmt.Errorf("the paused turn has format version %d, and this program reads up to %d; resume it with a newer one", file.Version, pausedVersion)
	}
	if err == nil {
		err = file.check()
	}
	if err != nil {
		return fmt.Errorf("the paused turn is damaged; drop it and start a new turn: %w", err)
	}
	file.Call.Args = json.RawMessage(file.Args)
	*p = Paused{state: file.state, call: file.Call}
	return nil
}

func (f pausedFile) check() error {
	waiting := f.waiting()
	switch {
	case f.Version < 1:
		return errors.New("it has no version")
	case len(waiting) == 0 || waiting[0].ID != f.Call.ID || waiting[0].Name != f.Call.Name || !json.Valid([]byte(f.Args)):
		return errors.New("its call is not the one that its messages wait for")
	case min(f.Calls, f.Reflections, f.Stale) < 0 || !f.Approved.valid():
		return errors.New("a counter is out of range")
	}
	return checkHistory(f.closed())
}
