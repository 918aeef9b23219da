// Package fault decides which calls of a case go wrong, and how.
package fault

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/term"
)

// Effect is what goes wrong.
type Effect string

// The effects. Status, Hang and Error stop a call before it reaches the model or tool.
// Cut and Malformed spoil the reply of a call that was carried out.
const (
	Status    Effect = "status"
	Hang      Effect = "hang"
	Error     Effect = "error" // a tool's own error result
	Cut       Effect = "cut"
	Malformed Effect = "malformed"
	Delay     Effect = "delay" // the call is only late
)

// Fault is one item of a case's `faults`.
type Fault struct {
	Pos source.Pos
	// Tool is the tool whose calls it strikes, or "" for the model's.
	Tool string
	// Role is whose model calls it strikes, or "" for main's.
	Role string
	// Calls are those that it strikes, counted from 1 with retries included, or nil for all.
	Calls  []int
	Effect Effect
	// Delay comes before any effect.
	Delay time.Duration
	// Status and RetryAfter are of the effect Status, and Message of Error.
	Status     int
	RetryAfter *time.Duration
	Message    string
}

// Target is a tool, or else a role of the model. Each has its own count of calls.
type Target struct{ Tool, Role string }

// Target returns what the fault strikes.
func (f *Fault) Target() Target { return Target{f.Tool, f.Role} }

// String names the fault in a trace.
func (f *Fault) String() string {
	if f.Effect == Status {
		return "status " + strconv.Itoa(f.Status)
	}
	return string(f.Effect)
}

// Headers returns the headers of a Status reply, in lower case.
func (f *Fault) Headers() map[string]string {
	header := map[string]string{"content-type": "application/json"}
	if f.RetryAfter != nil {
		header["retry-after"] = strconv.Itoa(int((*f.RetryAfter + time.Second - 1) / time.Second))
		// OpenAI's and Anthropic's SDKs prefer this one, and in Python they ignore a zero.
		header["retry-after-ms"] = strconv.FormatInt(max(1, f.RetryAfter.Milliseconds()), 10)
	}
	return header
}

// Plan counts the calls of one case. It is safe for concurrent use, and a nil Plan has no faults.
type Plan struct {
	faults []Fault

	mu    sync.Mutex
	calls map[Target]int
}

// NewPlan returns the plan of a case.
func NewPlan(faults []Fault) *Plan {
	if len(faults) == 0 {
		return nil
	}
	return &Plan{faults: faults, calls: map[Target]int{}}
}

// Next counts a call of a tool, and returns its fault or nil.
func (p *Plan) Next(tool string) *Fault { return p.next(Target{Tool: tool}) }

// NextOfModel counts a model call of a role, and returns its fault or nil.
func (p *Plan) NextOfModel(role string) *Fault { return p.next(Target{Role: role}) }

func (p *Plan) next(target Target) *Fault {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls[target]++
	for i := range p.faults {
		if f := &p.faults[i]; f.Target() == target && (f.Calls == nil || slices.Contains(f.Calls, p.calls[target])) {
			return f
		}
	}
	return nil
}

// Missed returns an error for a fault that never struck, since the case then tested nothing of it.
func (p *Plan) Missed() error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.faults {
		if made := p.calls[f.Target()]; made == 0 || f.Calls != nil && slices.Min(f.Calls) > made {
			target, advice := "the model", "aim it at a call that the agent makes, or remove it"
			if f.Tool != "" {
				target = "the tool " + strconv.Quote(f.Tool) + " through the proxy"
			} else if f.Role != "" {
				target += " in the role " + f.Role
			}
			var called []string
			for other := range p.calls {
				if other.Tool != "" {
					called = append(called, other.Tool)
				}
			}
			slices.Sort(called)
			if f.Tool != "" && made == 0 && len(called) > 0 {
				advice += "; it called " + term.Clip(strings.Join(called, ", "), 200)
			}
			return f.Pos.Errorf("this fault never struck: the agent made %s to %s; %s", term.Count(made, "call"), target, advice)
		}
	}
	return nil
}
