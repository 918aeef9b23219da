package capability

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

type (
	fields = []AnyField
	tools  = []AnyTool
	body   = func(context.Context, *Scope) (string, error)
)

func echo(name string, options ToolOptions) Tool[string, string] {
	return NewTool(name, options, func(_ context.Context, in string) (string, error) { return in, nil })
}

func goTo(next string) body {
	return func(context.Context, *Scope) (string, error) { return next, nil }
}

// chain names the steps s0, s1 and so on, and leads each to the next unless it says otherwise.
func chain(steps ...Step) []Step {
	for i := range steps {
		s, next := &steps[i], End
		s.Name = fmt.Sprint("s", i)
		if i+1 < len(steps) {
			next = fmt.Sprint("s", i+1)
		}
		if s.Next == nil {
			s.Next = []string{next}
		}
		if s.Run == nil {
			s.Run = goTo(next)
		}
	}
	return steps
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func build(t fataler, spec Spec) *Graph {
	t.Helper()
	g, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func wantPaths(t *testing.T, got []Path, want ...string) {
	t.Helper()
	var lines []string
	for _, path := range got {
		lines = append(lines, path.String())
	}
	if got, want := strings.Join(lines, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got paths:\n%s\nwant:\n%s", got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one that says %q", err, text)
	}
}

func unused[In, Out any]() Tool[In, Out] {
	return NewTool("t", ToolOptions{}, func(context.Context, In) (out Out, _ error) { return out, nil })
}
