package capability

import (
	"context"
	"fmt"
	"slices"
)

// A Scope is one visit to a step, and the key to its fields and tools. The step
// may share it with its own goroutines, and must wait for them: using a Scope
// after its step has returned does nothing but end the run with [ErrEnded].
type Scope struct {
	run     *run
	step    *step
	ctx     context.Context // done once the step or the run has ended
	visit   int
	written map[*handle]any
}

// Visit returns how many times the step has started in this run, this time
// included. Use it to leave a cycle before MaxVisits is used up.
func (s *Scope) Visit() int { return s.visit }

// permit ends the run, and returns the reason, unless the step is still going and h is in its list.
func (s *Scope) permit(listName string, list []*handle, h *handle) error {
	err := context.Cause(s.ctx)
	if err == nil && !slices.Contains(list, h) {
		err = fmt.Errorf("%w: %s is not in its %s", s.fault(ErrUndeclared), h.label(), listName)
	}
	if err != nil {
		s.run.fail(err)
	}
	return err
}

// load returns the field's value, which must not be changed, or nil.
func (s *Scope) load(field *handle) any {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	if s.permit("Reads", s.step.reads, field) != nil {
		return nil
	}
	if value, ok := s.written[field]; ok {
		return value
	}
	return s.run.values[field]
}

func (s *Scope) store(field *handle, value any) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.written[field] = value
}

func (s *Scope) fault(err error) error {
	return fmt.Errorf("capability: %s: %w", s.step.label(), err)
}
