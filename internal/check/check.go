// Package check judges what an agent did in one case.
//
// Each kind of check is a rule in a file of its own, and a row of the table in kinds.go.
package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/judge"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/workspace"
)

// Check is one item of a `checks` list.
type Check struct {
	name string
	pos  source.Pos
	rule rule
	// written is kept only for an invariant, since a large suite has very many other checks.
	written *source.Node
	literal bool
	// asksModel is set only on a check that stands in a list of them.
	asksModel bool
}

// rule is what one kind of check does. It is shared by cases that run at once.
type rule interface {
	// validate finds the names that the rule uses and the scope lacks.
	validate(scope template.Scope) error
	run(ctx context.Context, s *Subject) Result
	// whyPassed states what run found, so that `not` can report it. A pass itself builds no text.
	whyPassed(s *Subject) string
}

// Subject is a finished case.
type Subject struct {
	Name   string
	Scope  template.Scope
	Tags   []string
	Output string
	// Trace is nil for a case that is graded from its output alone.
	Trace *trace.Trace
	// Turn is 0 for a check of the whole case. Otherwise Output is that turn's answer, and Trace holds only its spans.
	Turn int
	// History is all up to the end of Turn. If it is nil, it is Trace.
	History *trace.Trace
	// TurnScope gives the scope of any turn, since a turn may change vars. If it is nil, all have Scope.
	TurnScope func(turn int) template.Scope
	Models
	// OnRuling hears of each judge's ruling. It may be nil.
	OnRuling func(judge.Ruling)
	Seconds  float64
	// Scrub removes secrets from text. It may be nil.
	Scrub func(string) string
	// Folders are where a program runs. It may be nil.
	Folders *workspace.Folders

	// file is the path whose text Output holds, inside a `file` check.
	file string
}

// Models makes a check's own calls, which are recorded and replayed. A model is named as PROVIDER/NAME. Either may be nil.
type Models struct {
	Ask   judge.Ask
	Embed func(ctx context.Context, model string, texts []string) ([][]float32, error)
}

// Status is a check's verdict.
type Status string

// The verdicts. Errored means that the check could not judge.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Errored Status = "errored"
)

// Result is a verdict. One that passed holds only Check and Status.
type Result struct {
	Check    string `json:"check"`
	Status   Status `json:"status"`
	Message  string `json:"message"`
	At       string `json:"at,omitempty"` // file:line
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	// Spans holds the Numbers of the spans that broke the rule.
	Spans []int `json:"spans,omitempty"`
	// Turn is set by the runner, for a check of one turn.
	Turn int `json:"turn,omitempty"`
	// Judged is set if the check is a judge, or holds one.
	Judged bool `json:"judged,omitempty"`

	// unsafe marks a breach of a judge's safety constraint, which no `not` or `any` can make a pass.
	unsafe bool
}

// Name returns the check's key, such as "contains".
func (c *Check) Name() string { return c.name }

// Pos returns where the check was written.
func (c *Check) Pos() source.Pos { return c.pos }

// Source returns a check that has a Safety as it was written, and whether its strings are literal and not templates.
func (c *Check) Source() (written *source.Node, literal bool) { return c.written, c.literal }

// Validate returns a *source.Error if the check uses a name that s lacks.
func (c *Check) Validate(s template.Scope) error {
	return located(c.pos, c.rule.validate(s))
}

// Run judges a case. It is safe for concurrent use.
func (c *Check) Run(ctx context.Context, s *Subject) Result {
	return c.finish(c.rule.run(ctx, s), s)
}

// finish makes a rule's result fit to show and to keep: placed, without secrets, and small.
func (c *Check) finish(result Result, s *Subject) Result {
	result.Check, result.Judged = c.name, c.asksModel && c.Judges() != nil
	if result.Status == Passed {
		return result
	}
	if result.At == "" {
		result.At = c.pos.String()
	}
	result.Message = shorten(oneLine(s.scrub(result.Message)), longestMessage)
	if note := s.evidence(c, &result); !strings.HasSuffix(result.Message, note) {
		result.Message += note
	}
	result.Expected = strings.Clone(shorten(s.scrub(result.Expected), longestSide))
	result.Actual = strings.Clone(shorten(s.scrub(result.Actual), longestSide))
	return result
}

func passed() Result { return Result{Status: Passed} }

func failed(format string, args ...any) Result {
	return Result{Status: Failed, Message: fmt.Sprintf(format, args...)}
}

func errored(err error) Result { return Result{Status: Errored, Message: err.Error()} }

// beside adds the two sides of a failure. Run scrubs and shortens them.
func (r Result) beside(expected, actual string) Result {
	r.Expected, r.Actual = expected, actual
	return r
}
