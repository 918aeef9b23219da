package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/term"
)

// pooled keeps one process for many cases, and talks to it in JSON lines.
// After any break of the protocol the next case gets a new process.
type pooled struct {
	host   *Host
	worker *worker
}

type worker struct {
	process *process.Process
	line    *gateway.Line
	stderr  process.Tail
	// environ holds keys that every case of this process must hide.
	environ []string
	// replies is closed at the end of stdout.
	replies chan string
	floods  chan error
	retired chan struct{}
	// surplus is set once stdout has held more than the line that was waited for.
	surplus atomic.Bool
}

// errReported marks an error that the agent gave by the protocol, so its process is still sound.
var errReported = errors.New("reported an error")

func (p *pooled) Ask(ctx context.Context, q Question) (Answer, error) {
	// What a process printed, or its exit, after its last answer is no answer to this case.
	if p.worker != nil && !p.worker.idle() {
		p.retire((*process.Process).Stop)
	}
	if p.worker == nil {
		if err := p.start(ctx, q); err != nil {
			return Answer{}, err
		}
	}
	w := p.worker
	q.Redactor.LearnEnviron(w.environ)
	w.line.Connect(q.Session)
	output, err := w.ask(ctx, q)
	if err != nil && !errors.Is(err, errReported) {
		p.retire((*process.Process).Stop)
	}
	answer := Answer{Output: output, Stderr: w.stderr.Take()}
	if err != nil {
		return answer, blame(ctx, err)
	}
	return answer, nil
}

func (p *pooled) Close() {
	if p.worker != nil {
		p.retire((*process.Process).Finish)
	}
}

func (p *pooled) retire(end func(*process.Process)) {
	close(p.worker.retired)
	end(p.worker.process)
	p.worker.line.Close()
	p.worker = nil
}

func (p *pooled) start(ctx context.Context, q Question) error {
	w := &worker{
		line: p.host.Board.Open(nil), replies: make(chan string, 1), floods: make(chan error, 2), retired: make(chan struct{}),
	}
	w.line.Connect(q.Session)
	spec, err := p.host.program(q, w.line)
	if err != nil {
		w.line.Close()
		return err
	}
	w.environ = spec.Env
	w.process, err = process.Start(spec, w.readReplies, func(r io.Reader) {
		if err := w.stderr.Fill(r); err != nil {
			w.floods <- err
		}
	})
	if err != nil {
		w.line.Close()
		return blame(ctx, err)
	}
	go func() {
		<-w.process.Exited()
		w.process.Stop() // Closes stdout, even if a child holds it.
	}()
	p.worker = w
	return nil
}

func (w *worker) readReplies(stdout io.Reader) {
	defer close(w.replies)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, process.MaxStdout)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEOF)
		if len(bytes.TrimSpace(line)) > 0 && len(bytes.TrimSpace(data[size:])) > 0 {
			w.surplus.Store(true)
		}
		return size, line, err
	})
	for lines.Scan() {
		if line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\uFEFF")); line != "" {
			select {
			case w.replies <- line:
			case <-w.retired:
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		w.floods <- process.ErrStdoutFlood
		<-w.retired
	}
}

func (w *worker) idle() bool {
	select {
	case <-w.replies:
	case <-w.process.Exited():
	default:
		return len(w.floods) == 0 && !w.surplus.Load()
	}
	return false
}

func (w *worker) ask(ctx context.Context, q Question) (string, error) {
	vars := q.Case.Vars
	if vars == nil {
		vars = map[string]any{}
	}
	request, err := json.Marshal(struct {
		Case  string         `json:"case"`
		Turn  int            `json:"turn"`
		Input string         `json:"input"`
		Vars  map[string]any `json:"vars"`
	}{q.Case.Name, 1, q.Case.Input, vars})
	if err != nil {
		return "", fmt.Errorf("cannot be sent the case: %w", err)
	}
	// A process that does not read is ended by the timeout, and one that has gone shows below.
	go func() { _, _ = w.process.Stdin.Write(append(request, '\n')) }()

	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-w.floods:
		return "", err
	case line, open := <-w.replies:
		if open {
			return parseReply(line, q)
		}
	}
	w.process.Finish()
	status, err := w.process.Exit()
	if err != nil {
		return "", fmt.Errorf("%w before it answered", err)
	}
	return "", fmt.Errorf("exited with status %d before it answered", status)
}

func parseReply(line string, q Question) (string, error) {
	if jsontext.IsDocument(line) {
		reply := gjson.Parse(line)
		output, failure, name := reply.Get("output"), reply.Get("error"), reply.Get("case")
		switch {
		case name.Exists() && name.String() != q.Case.Name:
			return "", fmt.Errorf("answered for another case, %s", name.Raw)
		case failure.Type != gjson.Null && failure.Type != gjson.False && (failure.Raw != `""` || !output.Exists()):
			return "", fmt.Errorf("%w: %s", errReported, textOf(failure))
		case output.Exists():
			return textOf(output), nil
		}
	}
	return "", fmt.Errorf(`printed a line that is neither {"output": ...} nor {"error": ...}; logs belong on stderr: %s`,
		term.Clip(q.Redactor.Text(line), 300))
}

// textOf gives false, 0 or an object as the text that it is.
func textOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}
