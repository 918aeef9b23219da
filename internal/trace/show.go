package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	labelWidth = 10
	// threads is how many earlier calls are tried as the start of a call's history.
	threads = 8
)

// BlameMark ends the heading of a span that a failed check points to.
const BlameMark = "  <-- see the failed check"

// entry is one line of a conversation.
type entry struct{ label, text string }

// Show returns the conversation for a person: each call with only the messages that are new in it.
// Texts are cut at most bytes, unless that is 0. The spans with the blamed numbers are marked.
func (t *Trace) Show(most int, blamed ...int) string {
	v := &view{most: most, blamed: blamed, told: map[entry]bool{}}
	turn := 0
	for i := range t.Spans {
		for ; len(t.Turns) > 1 && turn < t.Spans[i].Turn; turn++ {
			v.between(t.Turns, turn)
		}
		v.span(&t.Spans[i], t.Number(i))
	}
	for ; len(t.Turns) > 1 && turn <= len(t.Turns); turn++ {
		v.between(t.Turns, turn)
	}
	return strings.Join(v.lines, "\n")
}

type view struct {
	most      int
	blamed    []int
	lines     []string
	histories []thread
	// told holds what a turn or a tool span has shown, which the next request only repeats.
	told     map[entry]bool
	lastText string
}

// between ends the turn that has that number, and begins the next.
func (v *view) between(turns []Turn, ended int) {
	if ended > 0 && ended <= len(turns) {
		answer := strings.TrimSpace(turns[ended-1].Output)
		if v.told[entry{"model", answer}] = true; answer != v.lastText {
			v.lines = append(v.lines, entry{"answer", answer}.show(v.most, ""))
		}
	}
	if v.lastText = ""; ended < len(turns) {
		input := strings.TrimSpace(turns[ended].Input)
		v.told[entry{"user", input}] = true
		if decision := turns[ended].Decision; decision != "" {
			input = strings.TrimSpace("[" + string(decision) + "] " + input)
		}
		v.lines = append(v.lines, entry{fmt.Sprintf("turn %d", ended+1), input}.show(v.most, ""))
	}
}

func (v *view) span(span *Span, number int) {
	heading := fmt.Sprintf("span %d: %s", number, term.Line(span.heading()))
	if slices.Contains(v.blamed, number) {
		heading += BlameMark
	}
	v.lines = append(v.lines, heading)
	var shown []entry
	if span.Execution != nil {
		shown = span.execution()
		v.told[entry{"result", span.Tool + ": " + span.Text}] = true
	} else {
		shown, v.lastText = append(v.news(span), span.reply()...), strings.TrimSpace(span.Text)
	}
	for _, e := range shown {
		v.lines = append(v.lines, "  "+e.show(v.most, "  "))
	}
}

// thread is a call's history, with its reply. The system prompt is apart, since a handoff changes that alone.
type thread struct{ system, rest []entry }

// news returns what a request holds beyond the earlier call that it is most like.
func (v *view) news(span *Span) []entry {
	all, lead := entries(span.Messages), 0
	for lead < len(all) && all[lead].label == string(llm.RoleSystem) {
		lead++
	}
	system, asked := all[:lead], all[lead:]
	seen, sameSystem := 0, false
	for _, earlier := range v.histories[max(0, len(v.histories)-threads):] {
		if n, same := commonPrefix(earlier.rest, asked), slices.Equal(earlier.system, system); n > seen || n == seen && same {
			seen, sameSystem = n, same
		}
	}
	var shown []entry
	if !sameSystem {
		shown = slices.Clone(system)
	}
	for _, e := range asked[seen:] {
		if e.label == "asks for" {
			e.label = "asked for"
		}
		if !v.told[e] {
			shown = append(shown, e)
		}
	}
	v.histories = append(v.histories, thread{system, append(asked, span.said()...)})
	return shown
}

// Latest shows the end of a request's history.
func Latest(messages []llm.Message) string {
	const shown, most = 4, 400
	all := entries(messages)
	var lines []string
	for _, e := range all[max(0, len(all)-shown):] {
		lines = append(lines, e.show(most, ""))
	}
	return strings.Join(lines, "\n")
}

func (e entry) show(most int, margin string) string {
	text := strings.TrimSpace(e.text)
	if most > 0 {
		text = term.Clip(text, most)
	}
	// The bar keeps a model's later lines from passing as labels, or as a CI system's commands.
	hanging := "\n" + margin + strings.Repeat(" ", labelWidth-2) + "| "
	return fmt.Sprintf("%-*s%s", labelWidth, term.Line(e.label)+" ", strings.ReplaceAll(term.Safe(text), "\n", hanging))
}
