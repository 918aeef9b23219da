package capability

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// The errors with which a graph ends a run.
var (
	ErrUndeclared = errors.New("not declared")         // a read, write, call or transition
	ErrUnset      = errors.New("unset field")          // Get found no value
	ErrEnded      = errors.New("the step has ended")   // a Scope was used after its step
	ErrMaxVisits  = errors.New("MaxVisits is used up") // a step would have run too often
)

// grace is how long a step has to clean up once its context is done.
const grace = time.Second

// An Input is a field's value at the start of a run. It comes from [Field.With].
type Input struct {
	field *handle
	value func() any
}

// A Result is what a run left. Read its fields with [Field.From].
type Result struct {
	Steps  []string // those that started, in order
	values map[*handle]any
}

type run struct {
	fail   context.CancelCauseFunc // the first cause is the run's error
	mu     sync.Mutex              // guards values, and each Scope's written
	values map[*handle]any
}

// Run runs the steps one at a time, from the first until one returns [End]. It
// needs one Input for each of the Spec's inputs.
//
// It stops with an error when a step fails, panics, does what it did not declare
// or would exceed its MaxVisits, or when ctx is done. A step cannot swallow such
// a fault: its context is cancelled, and its fields and tools stop working. Run
// then waits up to a second for the step to return, and leaves behind one that
// does not. The Result holds what the steps before it wrote.
func (g *Graph) Run(ctx context.Context, inputs ...Input) (Result, error) {
	name := g.start().name
	values, err := g.bind(inputs)
	if err != nil {
		return Result{}, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{fail: fail, values: values}
	result, visits := Result{values: values}, map[string]int{}
	for name != End && ctx.Err() == nil {
		s := g.byName[name]
		if visits[name] == max(s.maxVisits, 1) {
			return result, fmt.Errorf("capability: %s: %w after %d; leave the cycle sooner", s.label(), ErrMaxVisits, visits[name])
		}
		visits[name]++
		result.Steps = append(result.Steps, name)
		name = r.visit(ctx, s, visits[name])
	}
	return result, context.Cause(ctx)
}

func (g *Graph) bind(inputs []Input) (map[*handle]any, error) {
	values := map[*handle]any{}
	for _, input := range inputs {
		if !slices.Contains(g.inputs, input.field) {
			return nil, fmt.Errorf("capability: Run was given %s, which is not one of the Spec's inputs", input.field.label())
		}
		if values[input.field] != nil {
			return nil, fmt.Errorf("capability: Run was given %s twice", input.field.label())
		}
		values[input.field] = input.value()
	}
	for _, field := range g.inputs {
		if values[field] == nil {
			return nil, fmt.Errorf("capability: Run needs a value for %s", field.label())
		}
	}
	return values, nil
}

// visit runs a step and returns the name of the next, or leaves ctx done.
func (r *run) visit(ctx context.Context, st *step, count int) string {
	stepCtx, end := context.WithCancelCause(ctx)
	s := &Scope{run: r, step: st, ctx: stepCtx, visit: count, written: map[*handle]any{}}
	done := make(chan string, 1)
	go func() {
		defer close(done)
		defer end(s.fault(ErrEnded))
		done <- s.call()
	}()
	<-stepCtx.Done()
	select {
	case next := <-done:
		r.mu.Lock()
		defer r.mu.Unlock()
		if ctx.Err() == nil {
			maps.Copy(r.values, s.written)
		}
		return next
	case <-time.After(grace):
		return ""
	}
}

// call calls the step's function, and fails the run unless all goes well.
func (s *Scope) call() string {
	returned := false
	defer func() {
		if !returned {
			s.run.fail(s.fault(fmt.Errorf("it panicked or exited: %v\n%s", recover(), debug.Stack())))
		}
	}()
	next, err := s.step.run(s.ctx, s)
	returned = true
	if err != nil {
		s.run.fail(s.fault(err))
	} else if !slices.Contains(s.step.next, next) {
		s.run.fail(fmt.Errorf("%w: it returned %q, which is not in its Next", s.fault(ErrUndeclared), next))
	}
	return next
}
