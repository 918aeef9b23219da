package capability

import "context"

// End is the name to put in [Step.Next], and to return, to end the run.
const End = "(end)"

// A Spec declares a graph.
type Spec struct {
	Inputs        []AnyField // given to Run, and untrusted
	TrustedInputs []AnyField // given to Run, and under no outsider's control
	Steps         []Step     // a run starts at the first
}

// A Step is a piece of an agent, and all that it may do.
type Step struct {
	Name   string
	Reads  []AnyField
	Writes []AnyField // writing a field does not allow reading it
	Calls  []AnyTool

	// Validates makes the step a validator.
	Validates []Validation

	// Next lists what Run may return: the names of steps, and End.
	Next []string

	// MaxVisits is how often the step may run in one run; one more is an error.
	// Zero means once. A step on a cycle must set it.
	MaxVisits int

	// Run does the work and returns one of Next. An error ends the run.
	Run func(ctx context.Context, s *Scope) (next string, err error)
}

// A Validation declares that whatever a step takes from From is harmless by the
// time that the step writes it to To. It says nothing of the step's other sources,
// its other fields, its tools, or other steps that write To.
type Validation struct {
	From Source   // one of the step's Reads or Calls
	To   AnyField // one of the step's Writes, other than From
}
