package process

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// MaxStdout is the most that a program may print as its result.
const MaxStdout = 16 << 20

// ErrStdoutFlood is the error of a program that prints more than MaxStdout.
var ErrStdoutFlood = fmt.Errorf("printed more than %d MiB to stdout", MaxStdout>>20)

// Output is what a program left behind. Stderr is the end of that stream.
type Output struct {
	Stdout string
	Stderr string
	Exit   int
}

// Run runs a program to its end. An exit status is no error. If ctx ends first,
// the error is its cause. Errors read well after the program's name.
func Run(ctx context.Context, spec Spec) (Output, error) {
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var stdout strings.Builder
	var stderr Tail
	p, err := Start(spec, func(r io.Reader) {
		if n, _ := io.Copy(&stdout, io.LimitReader(r, MaxStdout+1)); n > MaxStdout {
			stdout.Reset()
			cancel(ErrStdoutFlood)
		}
	}, func(r io.Reader) {
		if err := stderr.Fill(r); err != nil {
			cancel(err)
		}
	})
	if err != nil {
		return Output{}, err
	}
	go func() {
		_, _ = p.Stdin.Write(spec.Stdin) // A program need not read its input.
		p.Stdin.Close()
	}()
	select {
	case <-p.Exited():
	case <-ctx.Done():
	}
	p.Stop()

	output := Output{Stdout: stdout.String(), Stderr: stderr.Take()}
	if ctx.Err() != nil {
		return output, context.Cause(ctx)
	}
	output.Exit, err = p.Exit()
	return output, err
}
