// Package process runs other programs so that none outlives its purpose or fills the memory.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// termGrace is how long a program has to clean up before it is killed.
	termGrace = time.Second
	// drainGrace is how long output may trail a program's exit.
	drainGrace = 250 * time.Millisecond
)

// Spec says what to run. A nil Env is this process's own.
type Spec struct {
	Argv  []string
	Dir   string
	Env   []string
	Stdin []byte
}

// Process is a running program, with all that it starts.
type Process struct {
	// Stdin is the program's standard input.
	Stdin io.WriteCloser

	cmd     *exec.Cmd
	group   group
	exited  chan struct{}
	drained chan struct{}
	pipes   []*os.File
	stop    sync.Once
}

// Start starts spec.Argv in a process group of its own. stdout and stderr each
// read their stream to its end, in a goroutine. The caller must call Stop.
func Start(spec Spec, stdout, stderr func(io.Reader)) (*Process, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	// The pipes are ours, not exec's, so that a child that keeps them open cannot block Wait.
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	defer closeAll(inRead, outWrite, errWrite)

	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, spec.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inRead, outWrite, errWrite
	var g group
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		g, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(inWrite, outRead, errRead)
		return nil, fmt.Errorf("could not start: %w", err)
	}
	p := watch(cmd)
	p.Stdin, p.group, p.pipes, p.drained = inWrite, g, []*os.File{inWrite, outRead, errRead}, make(chan struct{})

	var readers sync.WaitGroup
	readers.Go(func() { stdout(outRead) })
	readers.Go(func() { stderr(errRead) })
	go func() {
		readers.Wait()
		close(p.drained)
	}()
	return p, nil
}

func watch(cmd *exec.Cmd) *Process {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Exit reads the outcome from ProcessState.
		close(p.exited)
	}()
	return p
}

// Exited is closed when the program itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit waits for the program's exit status. Death by a signal is an error.
func (p *Process) Exit() (int, error) {
	<-p.exited
	state := p.cmd.ProcessState
	if !state.Exited() {
		return -1, fmt.Errorf("was ended by %s", state)
	}
	return state.ExitCode(), nil
}

// Stop ends the whole process group, and returns when its output has been read.
func (p *Process) Stop() {
	p.stop.Do(func() {
		select {
		case <-p.exited:
			within(drainGrace, p.drained)
		default:
			p.group.signal(syscall.SIGTERM)
			within(termGrace, p.exited)
		}
		p.group.kill()
		<-p.exited
		// A child that left the group may still hold the pipes.
		within(termGrace, p.drained)
		closeAll(p.pipes...)
		<-p.drained
	})
}

// Finish closes the program's input, gives it a moment to exit by itself, and stops it.
func (p *Process) Finish() {
	p.Stdin.Close()
	within(termGrace, p.exited)
	p.Stop()
}

func within(limit time.Duration, done <-chan struct{}) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
	case <-timer.C:
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}
