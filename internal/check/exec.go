package check

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

const argvSchema = `"type": "array", "minItems": 1, "items": {"type": ["string", "number", "boolean"]}`

const execSchema = `{"description": "A program and its arguments. It reads the case, output and trace as JSON, and exits 0 to pass or 1 to fail.",
	` + argvSchema + `}`

const execTimeout = 60 * time.Second

type program struct {
	argv    []template.Template
	dir     string
	timeout time.Duration
}

func parseExec(p parser, n *source.Node) (rule, error) { return p.program(n, "exec") }

func (p parser) program(n *source.Node, what string) (*program, error) {
	if n.Kind != source.List || len(n.Items) == 0 {
		return nil, fmt.Errorf("%s must be a list of a program and its arguments, such as [python3, check.py]; no shell reads it", what)
	}
	argv := make([]template.Template, len(n.Items))
	for i, item := range n.Items {
		var err error
		if argv[i], err = p.text(item, "an argument of "+what); err != nil {
			return nil, err
		}
	}
	if argv[0].String() == "" {
		return nil, fmt.Errorf("the first item of %s is empty; it must name a program", what)
	}
	return &program{argv, p.Dir, execTimeout}, nil
}

func (p *program) validate(scope template.Scope) error { return validateAll(scope, p.argv...) }

// start runs the program to its end, with the case on its stdin.
func (p *program) start(ctx context.Context, s *Subject) (output process.Output, err error) {
	spec, err := s.Folders.Command(p.dir, p.argv, s.Scope, os.Environ())
	if err != nil {
		return output, err
	}
	if spec.Stdin, err = execInput(s); err != nil {
		return output, fmt.Errorf("the case cannot be written as JSON: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("did not finish in %g s", p.timeout.Seconds()))
	defer cancel()
	if output, err = process.Run(ctx, spec); err != nil {
		err = fmt.Errorf("%s %w", p.name(s), err)
	}
	return output, err
}

// stderrOf keeps the end, which is where a traceback names its cause.
func stderrOf(s *Subject, output process.Output) string {
	stderr := strings.TrimSpace(s.scrub(output.Stderr))
	return from(stderr, len(stderr), longestSide/2)
}

func lastWords(stderr string) string {
	if stderr == "" {
		return ""
	}
	return ": " + stderr[strings.LastIndexByte(stderr, '\n')+1:]
}

func (p *program) run(ctx context.Context, s *Subject) Result {
	output, err := p.start(ctx, s)
	if err == nil && output.Exit == 0 {
		return passed()
	}
	stdout, stderr := strings.TrimSpace(s.scrub(output.Stdout)), stderrOf(s, output)
	var result Result
	switch {
	case err != nil:
		result = errored(fmt.Errorf("%w%s", err, lastWords(stderr)))
	case output.Exit != 1:
		result = errored(fmt.Errorf("%s exited with status %d (0 passes and 1 fails)%s", p.name(s), output.Exit, lastWords(stderr)))
	case stdout != "":
		result = failed("%s", shorten(stdout, longestMessage))
	default:
		result = failed("%s exited with status 1%s", p.name(s), lastWords(stderr))
	}
	return result.beside("", strings.TrimSpace(shorten(stdout, longestSide/3)+"\n"+stderr))
}

func (p *program) whyPassed(s *Subject) string { return p.name(s) + " exited with status 0" }

// name is the command as the suite wrote it.
func (p *program) name(s *Subject) string {
	words := make([]string, len(p.argv))
	for i, arg := range p.argv {
		words[i] = arg.String()
	}
	return "`" + s.brief(strings.Join(words, " ")) + "`"
}

func execInput(s *Subject) ([]byte, error) {
	type execCase struct {
		Name     string         `json:"name"`
		Input    string         `json:"input"`
		Expected *string        `json:"expected"`
		Vars     map[string]any `json:"vars"`
		Tags     []string       `json:"tags"`
	}
	c := execCase{s.Name, s.Scope.Input, s.Scope.Expected, s.Scope.Vars, append([]string{}, s.Tags...)}
	if c.Vars == nil {
		c.Vars = map[string]any{}
	}
	input, err := jsontext.Marshal(struct {
		Case   execCase     `json:"case"`
		Output string       `json:"output"`
		Trace  *trace.Trace `json:"trace"`
	}{c, s.Output, withSpans(s.Trace)})
	return append(input, '\n'), err
}

// withSpans makes the spans of an empty trace a list in JSON, and not null.
func withSpans(t *trace.Trace) *trace.Trace {
	if t != nil && t.Spans == nil {
		t = new(*t)
		t.Spans = []trace.Span{}
	}
	return t
}
