package loop

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

var errUnfinished = errors.New("did not finish in time")

// crash is a panic in the agent's own code.
type crash struct {
	value any
	stack []byte
}

func (c *crash) Error() string { return fmt.Sprintf("panic: %v\n%s", c.value, c.stack) }

// worded is an error whose cause is for the developer, and whose words alone are for the model.
type worded struct {
	words string
	cause error
}

func (w worded) Error() string { return fmt.Sprintf("%s (%v)", w.words, w.cause) }
func (w worded) Unwrap() error { return w.cause }

// readable words a failure for the model. A panic's value may hold secrets or addresses, and is left out.
func readable(who string, err error) string {
	if _, crashed := errors.AsType[*crash](err); crashed {
		return who + " crashed"
	}
	if errors.Is(err, errUnfinished) {
		return who + " " + errUnfinished.Error()
	}
	return err.Error()
}

// await calls code that may panic, or ignore ctx and never return.
func await[T any](ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	var (
		value, none T
		err         error
		done        = make(chan struct{})
	)
	go func() {
		defer close(done)
		returned := false
		defer func() {
			if !returned { // This covers runtime.Goexit too.
				err = &crash{recover(), debug.Stack()}
			}
		}()
		if value, err = work(ctx); err != nil {
			_ = err.Error() // A nil pointer in an error panics here, where it is caught.
		}
		returned = true
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	select {
	case <-done:
		// Work that gives up with its context reads the same as work that is left behind, whichever is noticed first.
		if err == nil || ctx.Err() == nil {
			return value, err
		}
	default:
	}
	return none, fmt.Errorf("%w: %w", errUnfinished, ctx.Err())
}

func within[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return await(ctx, work)
}
