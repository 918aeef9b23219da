package agent

import (
	"context"
	"fmt"
	"io"

	"github.com/offbook-dev/offbook/internal/process"
)

// program is an agent's process that lives for more than one turn.
type program struct {
	process *process.Process
	plug    *plug
	stderr  process.Tail
	// environ holds keys that every case of this process must hide.
	environ []string
	floods  chan error
	retired chan struct{}
}

// start runs the suite's command. readStdout reads that stream to its end.
func (p *program) start(ctx context.Context, h *Host, q Question, builtins map[string]string, readStdout func(io.Reader)) (err error) {
	if p.plug, err = h.openPlug(q.Wires); err != nil {
		return err
	}
	spec, err := p.plug.spec(q, builtins)
	if err != nil {
		p.plug.close()
		return err
	}
	// On a pipe Python would hold back each answer.
	spec.Env = append([]string{"PYTHONUNBUFFERED=1"}, spec.Env...)
	p.environ, p.floods, p.retired = spec.Env, make(chan error, 2), make(chan struct{})
	if p.process, err = process.Start(spec, readStdout, func(r io.Reader) { p.keep(&p.stderr, r) }); err != nil {
		p.plug.close()
		return blame(ctx, err)
	}
	go func() {
		<-p.process.Exited()
		p.process.Stop() // Closes stdout, even if a child holds it.
	}()
	return nil
}

func (p *program) keep(tail *process.Tail, r io.Reader) {
	if err := tail.Fill(r); err != nil {
		p.floods <- err
	}
}

// serve sends the program's traffic to another case.
func (p *program) serve(wires *Wires) {
	wires.Redactor.LearnEnviron(p.environ)
	p.plug.connect(wires)
}

// send does not wait: a program that does not read is ended by the timeout, and one that has gone shows on stdout.
func (p *program) send(line string) {
	go func() { _, _ = io.WriteString(p.process.Stdin, line+"\n") }()
}

func (p *program) exited() bool {
	select {
	case <-p.process.Exited():
		return true
	default:
		return false
	}
}

// exitError describes an exit that came too early.
func (p *program) exitError(before string) error {
	p.process.Finish()
	status, err := p.process.Exit()
	if err != nil {
		return fmt.Errorf("%w before %s", err, before)
	}
	return fmt.Errorf("exited with status %d before %s", status, before)
}

func (p *program) retire(end func(*process.Process)) {
	close(p.retired)
	end(p.process)
	p.plug.close()
}
