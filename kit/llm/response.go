package llm

import (
	"errors"
	"fmt"
	"time"
)

// Response is a model's reply.
type Response struct {
	ID      string     `json:"id,omitempty"`
	Model   string     `json:"model,omitempty"`
	Message Message    `json:"message"`
	Stop    StopReason `json:"stop,omitempty"`
	// Alternatives are the further choices, if the request asked for several.
	Alternatives []Message `json:"alternatives,omitempty"`
	// Usage is nil if the provider reported none.
	Usage *Usage `json:"usage,omitempty"`
	// CostUSD is what the call cost. It is nil if the usage or the model's price is unknown.
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// StopReason says why a reply ended. It is empty if the provider did not say.
type StopReason string

// The reasons for a reply to end.
const (
	StopEnd       StopReason = "end"        // the model finished
	StopToolCalls StopReason = "tool_calls" // it waits for tool results
	StopLength    StopReason = "length"     // it ran out of tokens
	StopRefusal   StopReason = "refusal"    // it refused, or a filter blocked it
	StopPaused    StopReason = "paused"     // it goes on in a later call
	StopOther     StopReason = "other"
)

// Usage counts tokens in the same way for every provider.
type Usage struct {
	Input      int `json:"input"`                 // includes CacheRead and CacheWrite
	Output     int `json:"output"`                // includes Reasoning
	CacheRead  int `json:"cache_read,omitempty"`  // input that was read from the prompt cache
	CacheWrite int `json:"cache_write,omitempty"` // input that was written to the prompt cache
	Reasoning  int `json:"reasoning,omitempty"`
}

// Add returns the sum of two counts.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		Input:      u.Input + other.Input,
		Output:     u.Output + other.Output,
		CacheRead:  u.CacheRead + other.CacheRead,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Reasoning:  u.Reasoning + other.Reasoning,
	}
}

// ErrConnection is wrapped by the error of a call whose connection could not be made, or broke.
var ErrConnection = errors.New("the connection to the provider failed")

// Error is a failure that a provider reported.
type Error struct {
	// Status is the HTTP status. For an error inside a stream it is the one
	// that the provider gave or implied there, or else 0.
	Status  int    `json:"status,omitempty"`
	Type    string `json:"type,omitempty"` // the provider's own name for it
	Message string `json:"message"`
	// RetryAfter is how long the provider asked to be left alone, if it said.
	RetryAfter *time.Duration `json:"-"`
	// ShouldRetry is whether the provider advised another try, if it said.
	ShouldRetry *bool `json:"-"`
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "the provider reported: " + e.Message
	}
	return fmt.Sprintf("the provider answered %d: %s", e.Status, e.Message)
}
