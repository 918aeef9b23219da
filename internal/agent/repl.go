package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/term"
)

// settle is how long output must rest at the prompt, since an answer may hold the same text.
const settle = 15 * time.Millisecond

var escapeCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]`) })

// repl starts a chat program for each case, and types a line for each turn.
type repl struct {
	host *Host
	chat *chat
}

type chat struct {
	program
	// chunks is closed at the end of stdout.
	chunks chan []byte
}

func (r *repl) Close() { r.end() }

// end does not wait for an exit, since many chat programs never stop at the end of their input.
func (r *repl) end() {
	if r.chat != nil {
		r.chat.retire((*process.Process).Stop)
		r.chat = nil
	}
}

func (r *repl) Ask(ctx context.Context, q Question) (answer Answer, err error) {
	// A program that is given its first input as it starts is not typed it again.
	given := q.turn() == 1 && slices.ContainsFunc(r.host.Suite.Agent.Command, func(word template.Template) bool {
		return slices.Contains(word.Names(), "input")
	})
	if strings.ContainsAny(q.Scope.Input, "\r\n") {
		return answer, errors.New("a repl is typed one line a turn, and this input holds a line break")
	}
	if q.turn() == 1 {
		c := &chat{chunks: make(chan []byte)}
		if err := c.start(ctx, r.host, q, nil, c.readChunks); err != nil {
			return answer, err
		}
		r.chat = c
		var opening string
		if opening, err = r.untilPrompt(ctx, q, given); given {
			return Answer{Output: opening, Stderr: c.stderr.Take()}, err
		}
	}
	if err == nil && r.chat.exited() {
		err = blame(ctx, r.chat.exitError(fmt.Sprintf("turn %d", q.turn())))
	}
	if err == nil {
		r.chat.send(q.Scope.Input)
		answer.Output, err = r.untilPrompt(ctx, q, true)
	}
	answer.Stderr = r.chat.stderr.Take()
	return answer, err
}

func (c *chat) readChunks(stdout io.Reader) {
	defer close(c.chunks)
	for buffer := make([]byte, 32<<10); ; {
		n, err := stdout.Read(buffer)
		if err != nil {
			return
		}
		select {
		case c.chunks <- slices.Clone(buffer[:n]):
		case <-c.retired:
		}
	}
}

// untilPrompt returns what comes before the next prompt. If answering, a clean exit ends it too.
func (r *repl) untilPrompt(ctx context.Context, q Question, answering bool) (string, error) {
	spec, c := r.host.Suite.Agent, r.chat
	var prompt string
	var printed []byte
	var rested <-chan time.Time
	for {
		select {
		case chunk, open := <-c.chunks:
			if !open {
				return c.lastWords(ctx, printed, answering, spec.OKExit)
			}
			if printed = append(printed, chunk...); len(printed) > process.MaxStdout {
				return "", blame(ctx, process.ErrStdoutFlood)
			}
			if rested, prompt = nil, promptAtEnd(printed, spec.Prompts); prompt != "" {
				rested = time.After(settle)
			}
		case <-rested:
			if rested = time.After(settle); !q.busy() {
				return strings.TrimSpace(strings.TrimSuffix(plain(printed), prompt)), nil
			}
		case err := <-c.floods:
			return "", blame(ctx, err)
		case <-ctx.Done():
			if !errors.Is(context.Cause(ctx), context.DeadlineExceeded) || q.busy() {
				return "", context.Cause(ctx)
			}
			lines := strings.Split(q.Redactor.Text(plain(printed)), "\n")
			return "", fmt.Errorf("%w\nits stdout did not end in the prompt %s, but in %q; the program must flush the prompt to stdout",
				context.Cause(ctx), quotedPrompts(spec.Prompts), term.Clip(lines[len(lines)-1], 200))
		}
	}
}

// promptAtEnd returns the longest of the prompts that the output ends in, or "".
func promptAtEnd(printed []byte, prompts []string) (longest string) {
	for _, prompt := range prompts {
		prompt = strings.TrimRight(prompt, " \t\r\n")
		if len(prompt) > len(longest) && strings.HasSuffix(plain(printed[max(0, len(printed)-len(prompt)-256):]), prompt) {
			longest = prompt
		}
	}
	return longest
}

func quotedPrompts(prompts []string) string {
	quoted := make([]string, len(prompts))
	for i, prompt := range prompts {
		quoted[i] = strconv.Quote(prompt)
	}
	return strings.Join(quoted, " or ")
}

func (c *chat) lastWords(ctx context.Context, printed []byte, answering bool, okExit []int) (string, error) {
	early := c.exitError("its prompt")
	if status, err := c.process.Exit(); err != nil || !answering || !slices.Contains(okExit, status) {
		return plain(printed), blame(ctx, early)
	}
	return plain(printed), nil
}

// plain returns output as a terminal would show it, without colours or trailing white space.
func plain(printed []byte) string {
	if bytes.IndexByte(printed, 0x1b) >= 0 {
		printed = escapeCodes().ReplaceAll(printed, nil)
	}
	return strings.TrimRight(strings.ReplaceAll(string(printed), "\r\n", "\n"), " \t\r\n")
}
