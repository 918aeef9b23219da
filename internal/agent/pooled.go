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

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/term"
)

// pooled keeps one process for many cases, and talks to it in JSON lines.
// After any break of the protocol the next case gets a new process.
type pooled struct {
	host   *Host
	worker *worker
}

type worker struct {
	program
	// replies is closed at the end of stdout.
	replies chan string
	// surplus is set once stdout has held more than the line that was waited for.
	surplus atomic.Bool
}

// errReported marks an error that the agent gave by the protocol, so its process is still sound.
var errReported = errors.New("reported an error")

func (p *pooled) Ask(ctx context.Context, q Question) (Answer, error) {
	// What a process printed, or its exit, after its last answer is no answer to this case.
	if p.worker != nil && !p.worker.idle() {
		stale := p.worker
		if p.retire((*process.Process).Stop); q.turn() > 1 {
			return Answer{Stderr: stale.stderr.Take()}, errors.New("the agent exited, or printed more than one line, after its last answer")
		}
	}
	if p.worker == nil {
		w := &worker{replies: make(chan string, 1)}
		if err := w.start(ctx, p.host, q, nil, w.readReplies); err != nil {
			return Answer{}, err
		}
		p.worker = w
	}
	w := p.worker
	w.serve(q.Wires)
	output, err := w.ask(ctx, q, p.host.Suite.Agent.Approvals[q.Decision].Fields)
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
	p.worker.retire(end)
	p.worker = nil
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

func (w *worker) ask(ctx context.Context, q Question, more []source.Field) (string, error) {
	vars := q.Scope.Vars
	if vars == nil {
		vars = map[string]any{}
	}
	request, err := json.Marshal(struct {
		Case  string         `json:"case"`
		Turn  int            `json:"turn"`
		Input string         `json:"input"`
		Vars  map[string]any `json:"vars"`
	}{q.Case.Name, q.turn(), q.Scope.Input, vars})
	if err != nil {
		return "", fmt.Errorf("cannot be sent the case: %w", err)
	}
	if len(more) > 0 { // The two objects become one.
		fields := &source.Node{Kind: source.Map, Fields: more}
		request = append(append(request[:len(request)-1], ','), fields.JSON()[1:]...)
	}
	w.send(string(request))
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
	return "", w.exitError("it answered")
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
