//go:build unix

package process

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
)

func shell(script string) Spec { return Spec{Argv: []string{"sh", "-c", script}} }

func TestRun(t *testing.T) {
	spec := shell("cat; echo oops >&2; exit 7")
	spec.Stdin = []byte(strings.Repeat("x", 1<<20))
	got, err := Run(t.Context(), spec)
	if err != nil || got != (Output{Stdout: string(spec.Stdin), Stderr: "oops\n", Exit: 7}) {
		t.Errorf("got %d bytes, %q, exit %d, %v", len(got.Stdout), got.Stderr, got.Exit, err)
	}
}

func TestRunNamesTheCause(t *testing.T) {
	for want, spec := range map[string]Spec{
		"was ended by signal: killed":        shell("kill -9 $$"),
		"printed more than 16 MiB to stdout": shell("yes"),
		"MiB to stderr":                      shell("yes >&2"),
		"could not start":                    {Argv: []string{"no-such-program"}},
	} {
		if _, err := Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The pipe reaches its end only when every process that holds it has gone.
func TestStopEndsTheWholeGroup(t *testing.T) {
	for _, script := range []string{"trap '' TERM; sleep 600 & echo started; wait", "sleep 600 & echo started"} {
		started := make(chan struct{})
		var end error
		p, err := Start(shell(script), func(r io.Reader) {
			lines := bufio.NewReader(r)
			_, _ = lines.ReadString('\n')
			close(started)
			_, end = lines.ReadByte()
		}, func(io.Reader) {})
		if err != nil {
			t.Fatal(err)
		}
		<-started
		p.Stop()
		if !errors.Is(end, io.EOF) {
			t.Errorf("%s: a child still held stdout: %v", script, end)
		}
	}
}

func TestTailNeverKeepsHalfAWord(t *testing.T) {
	for _, separator := range []string{"\n", " "} {
		var tail Tail
		if err := tail.Fill(strings.NewReader(strings.Repeat("secret-0123456789"+separator, 10_000))); err != nil {
			t.Fatal(err)
		}
		if got := tail.Take(); !strings.HasPrefix(got, "…\nsecret-") || len(got) > tailSize+4 || tail.Take() != "" {
			t.Errorf("got %d bytes: %.30q", len(got), got)
		}
	}
}
