package capability

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStepCannotSwallowAFault(t *testing.T) {
	secret, out, unset := NewField[string]("secret"), NewField[string]("out"), NewField[string]("unset")
	calls := 0
	count := func(context.Context, string) (string, error) { calls++; return "result", nil }
	own, foreign := NewTool("own", ToolOptions{}, count), NewTool("foreign", ToolOptions{}, count)
	for _, row := range []struct {
		want  error
		text  string
		fault func(context.Context, *Scope) (got string)
	}{
		{ErrUndeclared, `field "secret" is not in its Reads`, func(_ context.Context, s *Scope) string { return secret.Get(s) }},
		{ErrUndeclared, `field "out" is not in its Reads`, func(_ context.Context, s *Scope) string { got, _ := out.Lookup(s); return got }},
		{ErrUndeclared, `field "unset" is not in its Reads`, func(_ context.Context, s *Scope) string { return NewField[string]("unset").Get(s) }},
		{ErrUndeclared, "not from NewField", func(_ context.Context, s *Scope) string { return Field[string]{}.Get(s) }},
		{ErrUndeclared, `field "unset" is not in its Writes`, func(_ context.Context, s *Scope) string { unset.Set(s, "x"); return "" }},
		{ErrUndeclared, `tool "foreign" is not in its Calls`, func(ctx context.Context, s *Scope) string { got, _ := foreign.Call(ctx, s, ""); return got }},
		{ErrUnset, `field "unset" has no value yet`, func(_ context.Context, s *Scope) string { return unset.Get(s) }},
	} {
		g := build(t, Spec{Inputs: fields{secret}, Steps: chain(
			Step{Reads: fields{unset}, Writes: fields{out}, Calls: tools{own}, Run: func(ctx context.Context, s *Scope) (string, error) {
				out.Set(s, "written")
				if got := row.fault(ctx, s); got != "" || ctx.Err() == nil {
					t.Errorf("%s: the step got %q, and its context's error is %v", row.text, got, ctx.Err())
				}
				if _, err := own.Call(context.WithoutCancel(ctx), s, ""); !errors.Is(err, row.want) {
					t.Errorf("%s: a later call gave %v", row.text, err)
				}
				return "s1", nil
			}},
			Step{Writes: fields{unset}, Calls: tools{foreign}},
		)})
		result, err := g.Run(t.Context(), secret.With("hidden"))
		wantError(t, err, row.text)
		if _, kept := out.From(result); !errors.Is(err, row.want) || kept || calls != 0 || len(result.Steps) != 1 {
			t.Errorf("%s: got %v after %v, with %d calls; write kept: %v", row.text, err, result.Steps, calls, kept)
		}
	}
}

func TestAFailedStepEndsTheRunAndKeepsEarlierWrites(t *testing.T) {
	field, broke := NewField[int]("field"), errors.New("broke")
	for _, row := range []struct {
		want error
		text string
		end  body
	}{
		{broke, `step "s1": broke`, func(context.Context, *Scope) (string, error) { return "s2", broke }},
		{ErrUndeclared, `returned "s0", which is not in its Next`, goTo("s0")},
		{ErrUndeclared, `returned "(end)"`, goTo(End)},
		{ErrUndeclared, `returned ""`, goTo("")},
		{nil, `step "s1": it panicked or exited: oops`, func(context.Context, *Scope) (string, error) { panic("oops") }},
		{nil, "panicked or exited", func(context.Context, *Scope) (string, error) { runtime.Goexit(); return "s2", nil }},
	} {
		result, err := build(t, Spec{Steps: chain(
			Step{Writes: fields{field}, Run: func(_ context.Context, s *Scope) (string, error) { field.Set(s, 1); return "s1", nil }},
			Step{Reads: fields{field}, Writes: fields{field}, Run: func(ctx context.Context, s *Scope) (string, error) {
				if field.Set(s, field.Get(s)+1); field.Get(s) != 2 {
					t.Error("a step does not see its own write")
				}
				return row.end(ctx, s)
			}},
			Step{},
		)}).Run(t.Context())
		wantError(t, err, row.text)
		if got, _ := field.From(result); got != 1 || len(result.Steps) != 2 || row.want != nil && !errors.Is(err, row.want) {
			t.Errorf("%s: the field is %d after %v, with %v", row.text, got, result.Steps, err)
		}
	}
}

func TestAScopeDoesNotOutliveItsStep(t *testing.T) {
	field, tool := NewField[string]("field"), echo("tool", ToolOptions{})
	for name, use := range map[string]func(*Scope) string{
		"Get":  field.Get,
		"Set":  func(s *Scope) string { field.Set(s, "late"); return "" },
		"Call": func(s *Scope) string { got, _ := tool.Call(t.Context(), s, "late"); return got },
	} {
		var kept *Scope
		result, err := build(t, Spec{Inputs: fields{field}, Steps: chain(
			Step{Reads: fields{field}, Writes: fields{field}, Calls: tools{tool}, Run: func(_ context.Context, s *Scope) (string, error) {
				kept = s
				return "s1", nil
			}},
			Step{Run: func(context.Context, *Scope) (string, error) {
				if got := use(kept); got != "" {
					t.Errorf("%s in a later step gave %q", name, got)
				}
				return End, nil
			}},
		)}).Run(t.Context(), field.With("first"))
		afterRun := use(kept)
		if got, _ := field.From(result); !errors.Is(err, ErrEnded) || afterRun != "" || got != "first" {
			t.Errorf("%s: got %v, %q after the run, and the field is %q", name, err, afterRun, got)
		}
	}
}

func TestACycleIsBounded(t *testing.T) {
	for rounds, want := range map[int]error{1: nil, 3: nil, 4: ErrMaxVisits} {
		result, err := build(t, Spec{Steps: chain(Step{MaxVisits: 3, Next: []string{"s0", End},
			Run: func(_ context.Context, s *Scope) (string, error) {
				if s.Visit() < 1 || s.Visit() == rounds {
					return End, nil
				}
				return "s0", nil
			},
		})}).Run(t.Context())
		if !errors.Is(err, want) || len(result.Steps) != min(rounds, 3) {
			t.Errorf("%d rounds: got %v after %v", rounds, err, result.Steps)
		}
	}
}

func TestInputsAreChecked(t *testing.T) {
	a, b := NewField[*int]("a"), NewField[int]("b")
	g := build(t, Spec{Inputs: fields{a}, TrustedInputs: fields{b}, Steps: chain(Step{})})
	for want, inputs := range map[string][]Input{
		`needs a value for field "b"`:         {a.With(nil)},
		`given field "a" twice`:               {a.With(nil), a.With(nil), b.With(0)},
		`field "b", which is not one of the`:  {a.With(nil), NewField[int]("b").With(0)},
		`not from NewField or NewTool, which`: {{}},
	} {
		result, err := g.Run(t.Context(), inputs...)
		wantError(t, err, want)
		if result.Steps != nil {
			t.Errorf("%s: ran %v", want, result.Steps)
		}
	}
	result, err := g.Run(t.Context(), b.With(0), a.With(nil))
	if _, ok := a.From(result); !ok || err != nil {
		t.Errorf("a zero value is a value: got %v, %v", ok, err)
	}
}

func TestARunHonoursItsContext(t *testing.T) {
	field := NewField[int]("field")
	wait := NewTool("wait", ToolOptions{}, func(ctx context.Context, _ int) (int, error) { <-ctx.Done(); return 0, nil })
	for _, row := range []struct {
		name          string
		timeout, want time.Duration
		steps         int
		work          func(context.Context, *Scope)
	}{
		{"already done", 0, 0, 0, nil},
		{"waits on it", time.Minute, time.Minute, 1, func(ctx context.Context, _ *Scope) { <-ctx.Done() }},
		{"hides it from a tool", time.Minute, time.Minute, 1, func(ctx context.Context, s *Scope) { _, _ = wait.Call(context.WithoutCancel(ctx), s, 0) }},
		{"cleans up", time.Minute, time.Minute + time.Second/2, 1, func(ctx context.Context, _ *Scope) { <-ctx.Done(); time.Sleep(time.Second / 2) }},
		{"ignores it", time.Minute, time.Minute + time.Second, 1, func(context.Context, *Scope) { time.Sleep(time.Hour) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), row.timeout)
			defer cancel()
			began := time.Now()
			result, err := build(t, Spec{Steps: chain(
				Step{Writes: fields{field}, Calls: tools{wait}, Run: func(ctx context.Context, s *Scope) (string, error) {
					row.work(ctx, s)
					field.Set(s, 1)
					return "s1", nil
				}},
				Step{},
			)}).Run(ctx)
			took := time.Since(began)
			time.Sleep(2 * time.Hour)
			if _, set := field.From(result); !errors.Is(err, context.DeadlineExceeded) || took != row.want || set || len(result.Steps) != row.steps {
				t.Errorf("%s: got %v after %v and %v; field set: %v", row.name, err, took, result.Steps, set)
			}
		})
	}
}

func TestAToolsErrorAndItsOwnDeadlineAreTheStepsToHandle(t *testing.T) {
	calls, broke := 0, errors.New("broke")
	tool := NewTool("tool", ToolOptions{}, func(context.Context, int) (int, error) { calls++; return 7, broke })
	_, err := build(t, Spec{Steps: chain(Step{Calls: tools{tool}, Run: func(ctx context.Context, s *Scope) (string, error) {
		if got, err := tool.Call(ctx, s, 0); got != 7 || !errors.Is(err, broke) {
			t.Errorf("got %d, %v", got, err)
		}
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		if _, err := tool.Call(ctx, s, 0); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		return End, nil
	}})}).Run(t.Context())
	if err != nil || calls != 1 {
		t.Errorf("got %v, with %d calls", err, calls)
	}
}

func TestRunsAndAStepsGoroutinesAreConcurrent(t *testing.T) {
	in, out, tool := NewField[string]("in"), NewField[string]("out"), echo("tool", ToolOptions{})
	g := build(t, Spec{Inputs: fields{in}, Steps: chain(Step{
		Reads: fields{in}, Writes: fields{out}, Calls: tools{tool},
		Run: func(ctx context.Context, s *Scope) (string, error) {
			var workers sync.WaitGroup
			for range 8 {
				workers.Go(func() {
					got, _ := tool.Call(ctx, s, in.Get(s))
					out.Set(s, got)
				})
			}
			workers.Wait()
			return End, nil
		},
	})})
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() {
			result, err := g.Run(t.Context(), in.With(fmt.Sprint(i)))
			if got, _ := out.From(result); got != fmt.Sprint(i) || err != nil || !slices.Equal(result.Steps, []string{"s0"}) {
				t.Errorf("run %d: got %q, %v after %v", i, got, err, result.Steps)
			}
		})
	}
	runs.Wait()
}
