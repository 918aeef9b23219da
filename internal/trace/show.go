package trace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	labelWidth = 10
	// threads is how many earlier calls are tried as the start of a call's history.
	threads = 8
)

// entry is one line of a conversation.
type entry struct{ label, text string }

// Show returns the conversation for a person: each call with only the messages that
// are new in it. Texts are cut at most bytes, unless that is 0.
func (t *Trace) Show(most int) string {
	var lines []string
	var histories [][]entry
	for i := range t.Spans {
		span := &t.Spans[i]
		asked := entries(span.Messages)
		seen := 0
		for _, history := range histories[max(0, len(histories)-threads):] {
			seen = max(seen, commonPrefix(history, asked))
		}
		lines = append(lines, fmt.Sprintf("call %d: %s", i+1, term.Line(span.heading())))
		for _, e := range append(asked[seen:len(asked):len(asked)], span.reply()...) {
			lines = append(lines, "  "+e.show(most, "  "))
		}
		histories = append(histories, append(asked, span.said()...))
	}
	return strings.Join(lines, "\n")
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

func (s *Span) heading() string {
	var facts []string
	if s.Kind == Opaque || s.Poll {
		facts = append(facts, s.Method+" "+s.Path)
	}
	if s.Kind == Opaque {
		facts = append(facts, "opaque")
	}
	if s.Model != "" {
		facts = append(facts, s.Model)
	}
	switch s.Source {
	case Scripted:
		facts = append(facts, "scripted")
	case Given:
		facts = append(facts, "given in the case")
	case Replayed:
		facts = append(facts, "recorded from "+cmp.Or(s.Host, "an unnamed host"))
	case Live:
		facts = append(facts, "live from "+s.Host)
	}
	if s.Usage != nil && *s.Usage != (llm.Usage{}) {
		facts = append(facts, fmt.Sprintf("%d tokens in, %d out", s.Usage.Input, s.Usage.Output), showCost(s.CostUSD))
	}
	return strings.Join(facts, ", ")
}

func showCost(usd *float64) string {
	if usd == nil {
		return "cost unknown"
	}
	return term.Dollars(*usd)
}

// said is the part of the reply that comes back in later requests.
func (s *Span) said() []entry {
	var said []entry
	if text := strings.TrimSpace(s.Text); text != "" {
		said = append(said, entry{"model", text})
	}
	for _, call := range s.ToolCalls {
		said = append(said, entry{"asks for", showCall(call)})
	}
	return said
}

func (s *Span) reply() []entry {
	var reply []entry
	if s.Reasoning != "" {
		reply = append(reply, entry{"thinks", s.Reasoning})
	}
	for _, call := range s.ProviderTools {
		reply = append(reply, entry{"provider", showCall(call)})
	}
	reply = append(reply, s.said()...)
	for _, alternative := range s.Alternatives {
		reply = append(reply, entry{"or", alternative.Text()})
	}
	if s.Stop == llm.StopLength || s.Stop == llm.StopRefusal {
		reply = append(reply, entry{"stopped", string(s.Stop)})
	}
	if s.Error != "" {
		reply = append(reply, entry{"error", s.Error})
	} else if s.Status >= 400 {
		reply = append(reply, entry{"error", fmt.Sprintf("status %d", s.Status)})
	}
	return reply
}

func entries(messages []llm.Message) []entry {
	var all []entry
	for _, message := range messages {
		label := string(message.Role)
		if message.Role == llm.RoleAssistant {
			label = "model"
		}
		if text := strings.TrimSpace(message.Text()); text != "" {
			all = append(all, entry{label, text})
		}
		for _, part := range message.Parts {
			switch {
			case part.Media != nil:
				all = append(all, entry{label, "[" + strings.TrimSpace(cmp.Or(part.Media.Type, "file")+" "+part.Media.URL) + "]"})
			case part.Kind == llm.PartToolCall && part.Call != nil:
				all = append(all, entry{"asks for", showCall(*part.Call)})
			case part.Result != nil:
				all = append(all, entry{"result", cmp.Or(part.Result.Name, part.Result.CallID) + ": " + part.Result.Text})
			}
		}
	}
	return all
}

func showCall(call llm.ToolCall) string {
	return call.Name + " " + cmp.Or(call.BadArgs, jsontext.Respace(string(call.Args), jsontext.Spacing{Colon: " ", Comma: " "}))
}

// commonPrefix goes by the tool's name alone for a call, since agents respell the arguments that they send back.
func commonPrefix(a, b []entry) int {
	same := func(x, y entry) bool {
		nameX, _, _ := strings.Cut(x.text, " ")
		nameY, _, _ := strings.Cut(y.text, " ")
		return x == y || x.label == "asks for" && y.label == x.label && nameX == nameY
	}
	n := 0
	for n < min(len(a), len(b)) && same(a[n], b[n]) {
		n++
	}
	return n
}
