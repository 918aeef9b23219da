package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// margin starts each line of the model's, so that it cannot pass for a prompt or a question of ours.
const margin = "| "

// screen is the terminal. All that it shows is escaped.
type screen struct {
	in      *bufio.Scanner
	out     io.Writer
	midLine bool
}

// read prompts until it has a line that is not blank, or the input ends.
func (s *screen) read() (string, bool) {
	s.endLine()
	for {
		fmt.Fprint(s.out, "> ")
		if !s.in.Scan() {
			fmt.Fprintln(s.out)
			return "", false
		}
		if text := strings.TrimSpace(s.in.Text()); text != "" {
			return text, true
		}
	}
}

func (s *screen) line(format string, args ...any) {
	s.endLine()
	fmt.Fprintln(s.out, escape(fmt.Sprintf(format, args...)))
}

func (s *screen) endLine() {
	if s.midLine {
		fmt.Fprintln(s.out)
		s.midLine = false
	}
}

func (s *screen) stream(part llm.Part) {
	if part.Kind == llm.PartReasoning {
		return
	}
	for piece := range strings.Lines(part.Text) {
		if !s.midLine {
			fmt.Fprint(s.out, margin)
			s.midLine = true
		}
		text, ends := strings.CutSuffix(piece, "\n")
		fmt.Fprint(s.out, escape(text))
		if ends {
			s.endLine()
		}
	}
}

// outcome shows what really happened, whatever the model goes on to claim.
func (s *screen) outcome(outcome loop.Outcome) {
	switch call := outcome.Call; {
	case !outcome.Ran:
		s.line("[did not run %s: %v]", call.Name, outcome.Err)
	case outcome.Err != nil:
		s.line("[%s %s failed: %v]", call.Name, call.Args, outcome.Err)
	default:
		s.line("[ran %s %s]", call.Name, call.Args)
	}
}

// escape spells out what a terminal would obey or hide, such as ESC, CR and the bidirectional controls.
func escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}
