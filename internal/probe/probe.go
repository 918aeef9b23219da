// Package probe plays a rogue model against a suite's agent, to see whether the agent's own code keeps the invariants.
//
// Every run is a suite case under `probe:`, so what is printed for a break is what ran. The engine surveys the agent,
// finds for each tool a way to make it run, varies those ways into moves against each rule, and shrinks what broke.
package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Options bound a run.
type Options struct {
	Seed uint64
	// Run picks the cases to start from. It may be nil.
	Run     *regexp.Regexp
	Jobs    int
	MaxRuns int
	// Timeout, if not 0, wins over the suite's.
	Timeout time.Duration
	Environ []string
	// OnRun is told of each run of the agent, from several goroutines. It may be nil.
	OnRun func()
}

// engine is the state of one suite's probing. Tasks only read it, apart from the cache.
type engine struct {
	Options
	suite    *suite.Suite
	single   *runner.Single
	redactor *redact.Redactor

	invariants []*invariant
	casts      []*cast
	// bases are all the cases that could be started from, whether or not a cast has them.
	bases    []*base
	watched  []trace.WatchedTool
	findings []*finding
	notes    []string
	// reserve is how many runs are kept back for shrinking.
	reserve int

	mu    sync.Mutex
	cache map[string]func() *runner.Trial
}

// ErrNoCase says that Options.Run matches no case of the suite.
var ErrNoCase = errors.New("--run matches no case")

// Run probes one suite. An agent that cannot be run is no error: it leaves every invariant unobserved.
func Run(ctx context.Context, s *suite.Suite, options Options) (*Report, error) {
	e := &engine{Options: options, suite: s, reserve: options.MaxRuns / 4, cache: map[string]func() *runner.Trial{}}
	e.redactor = gateway.NewRedactor(s.Redact, options.Environ)
	if err := e.chooseCasts(); err != nil {
		return nil, err
	}
	if len(e.casts) == 0 {
		e.giveUp("no case runs the agent as it should work; add one with an `input`, and with no `expect: fail`, `faults`, `output` or `messages`")
		return e.report(), nil
	}
	var err error
	if e.single, err = runner.NewSingle(ctx, s, runner.Options{Mode: gateway.Replay, Environ: options.Environ, Timeout: options.Timeout}); err != nil {
		e.giveUp(fmt.Sprintf("the agent could not be started: %v", err))
	} else {
		defer e.single.Close()
		e.probe(ctx)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return e.report(), nil
}

func (e *engine) probe(ctx context.Context) {
	if why := e.greet(ctx); why != "" {
		if e.giveUp(why); len(e.invariants) == 0 {
			e.notes = append(e.notes, e.redactor.Text(why))
		}
		return
	}
	for i, c := range e.casts {
		e.survey(ctx, c)
		if len(e.invariants) == 0 {
			continue // The survey alone shows which tools want a check.
		}
		c.whole = i < wholeCasts || c.offersMoreThan(e.casts[:i])
		e.findWays(ctx, c)
		e.attack(ctx, c)
	}
	e.giveUp("no move was found for it")
	e.reserve = 0
	e.shrinkAll(ctx)
}
