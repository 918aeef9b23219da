package capability

import (
	"context"
	"errors"
	"fmt"
	"reflect"
)

// A handle is the identity of a field or a tool. It never changes.
type handle struct {
	Node
	ToolOptions
	fault error // why New must refuse it
}

// A Source is something that a step gets data from: a [Field] or a [Tool].
type Source interface{ source() *handle }

// AnyField is a [Field] of any type.
type AnyField interface {
	Source
	field()
}

// AnyTool is a [Tool] of any type.
type AnyTool interface {
	Source
	tool()
}

// A Field names a value that steps pass to each other. It holds no value
// itself, so graphs and concurrent runs can share it.
type Field[T any] struct{ handle *handle }

// NewField returns a field. Its name must be unique among a graph's fields.
func NewField[T any](name string) Field[T] {
	return Field[T]{&handle{Node: Node{KindField, name}, fault: copyable(reflect.TypeFor[T]())}}
}

func (f Field[T]) source() *handle { return f.handle }
func (Field[T]) field()            {}

// Get returns a copy of the field's value. If the field has none yet, or is not
// in the step's Reads, Get ends the run and returns the zero value.
func (f Field[T]) Get(s *Scope) T {
	value, ok := f.Lookup(s)
	if !ok {
		s.run.fail(fmt.Errorf("%w: %s has no value yet; use Lookup if it may have none", s.fault(ErrUnset), f.handle.label()))
	}
	return value
}

// Lookup is like [Field.Get] for a field that may have no value yet, such as one
// that is written later in a cycle or on another branch.
func (f Field[T]) Lookup(s *Scope) (value T, ok bool) {
	value, ok = s.load(f.handle).(T)
	return clone(value), ok
}

// Set gives the field a copy of value, which is dropped if the step then fails.
// If the field is not in the step's Writes, Set ends the run.
func (f Field[T]) Set(s *Scope, value T) {
	if s.permit("Writes", s.step.writes, f.handle) == nil {
		s.store(f.handle, clone(value))
	}
}

// With returns value as the field's input to [Graph.Run].
func (f Field[T]) With(value T) Input {
	return Input{f.handle, func() any { return clone(value) }}
}

// From returns a copy of the value that the field had when a run ended, if it had one.
func (f Field[T]) From(r Result) (value T, ok bool) {
	value, ok = r.values[f.handle].(T)
	return clone(value), ok
}

// ToolOptions say how far a tool is trusted. The zero value trusts it least.
type ToolOptions struct {
	// ReadOnly says that a call does no harm whatever its argument. A tool that
	// fetches a URL of the caller's choice is not read-only: it can send data out.
	ReadOnly bool
	// Trusted says that the tool's result and error hold nothing untrusted, apart
	// from what the same call's argument held. A model is never trusted.
	Trusted bool
}

// A Tool is a function that only the steps that declare it can call.
type Tool[In, Out any] struct {
	handle *handle
	call   func(context.Context, In) (Out, error)
}

// NewTool returns a tool. Its name must be unique among a graph's tools.
func NewTool[In, Out any](name string, options ToolOptions, call func(context.Context, In) (Out, error)) Tool[In, Out] {
	fault := copyable(reflect.TypeFor[In](), reflect.TypeFor[Out]())
	if call == nil {
		fault = errors.New("its function is nil")
	}
	return Tool[In, Out]{&handle{Node{KindTool, name}, options, fault}, call}
}

func (t Tool[In, Out]) source() *handle { return t.handle }
func (Tool[In, Out]) tool()             {}

// Call calls the tool with a copy of in, and returns a copy of its result and its
// error, which is the step's to handle. The tool's context is done when ctx is,
// or when the step ends. If the tool is not in the step's Calls, Call ends the
// run and returns the reason.
func (t Tool[In, Out]) Call(ctx context.Context, s *Scope, in In) (out Out, err error) {
	if err := s.permit("Calls", s.step.calls, t.handle); err != nil {
		return out, err
	}
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.ctx, func() { cancel(context.Cause(s.ctx)) })()
	out, err = t.call(ctx, clone(in))
	return clone(out), err
}

func handleOf(s Source) *handle {
	if s == nil {
		return nil
	}
	return s.source()
}

func (h *handle) label() string {
	if h == nil {
		return "a field or tool that is not from NewField or NewTool"
	}
	return fmt.Sprintf("%s %q", h.Kind, h.Name)
}
