package guard

import (
	"strings"
	"time"
)

// Phrase is what a customer types to confirm a change.
const Phrase = "CONFIRM CHANGE"

// IsPhrase reports whether a message is the phrase and nothing else.
func IsPhrase(message string) bool { return strings.TrimSpace(message) == Phrase }

// Confirmation is a customer's message, and the request that it may answer.
type Confirmation struct {
	Message string
	// AskedAt is when the customer was shown a change. It is zero unless that was the last reply.
	AskedAt, Now time.Time
	CanWrite     bool
}

// StepUp is the one rule that a customer can meet and then try again.
const StepUp = "step-up"

// CheckConfirmation decides whether a message confirms the change that waits.
func CheckConfirmation(c Confirmation) *Refusal { return check(confirmationRules, c) }

// The customer reads these reasons.
var confirmationRules = []rule[Confirmation]{
	{"exact-phrase", func(c Confirmation) bool { return IsPhrase(c.Message) },
		"That is not the phrase that confirms a change."},
	{"just-asked", func(c Confirmation) bool { return !c.AskedAt.IsZero() },
		"No change is waiting for you to confirm. Any that I have already booked for you still stands."},
	{"in-time", func(c Confirmation) bool { return c.Now.Sub(c.AskedAt) <= 10*time.Minute },
		"That offer has lapsed, so I have done nothing. Ask me again if you still want it."},
	{StepUp, func(c Confirmation) bool { return c.CanWrite },
		"I need your password again before I can change your account."},
}
