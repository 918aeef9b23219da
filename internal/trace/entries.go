package trace

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

func (s *Span) execution() []entry {
	shown := []entry{{"sends", showCall(llm.ToolCall{Name: s.Tool, Args: s.Args})}}
	if len(s.Meta) > 0 {
		shown = append(shown, entry{"meta", string(s.Meta)})
	}
	if len(s.Borrowed) > 0 {
		shown = append(shown, entry{"note", "the span has no " + strings.Join(s.Borrowed, " or ") + ", so this is from the model wire"})
	}
	if len(s.Lacks) > 0 {
		shown = append(shown, entry{"note", "the span has no " + strings.Join(s.Lacks, " or ") + ", and nor has the model wire"})
	}
	if s.Error != "" || s.IsError {
		return append(shown, entry{"error", cmp.Or(s.Error, s.Text)})
	}
	return append(shown, entry{"gets", s.Text})
}

func (s *Span) heading() string {
	var facts []string
	if s.Kind == Opaque || s.Poll {
		facts = append(facts, s.Method+" "+s.Path)
	}
	if s.Kind == Opaque {
		facts = append(facts, "opaque")
	}
	if s.Role != "" {
		facts = append(facts, "role "+s.Role)
	}
	if s.Model != "" {
		facts = append(facts, s.Model)
	}
	if s.Execution != nil {
		facts = append(facts, "tool "+s.Server+"."+s.Tool)
		if s.RequestedIn > 0 {
			facts = append(facts, fmt.Sprintf("asked for in span %d", s.RequestedIn))
		}
		if !s.Ran {
			facts = append(facts, "did not run")
		}
	}
	if s.Cancelled {
		facts = append(facts, "cancelled by the agent")
	}
	if s.Fault != "" {
		facts = append(facts, "fault: "+s.Fault)
	}
	switch s.Source {
	case Scripted:
		facts = append(facts, "scripted")
	case Given:
		facts = append(facts, "given in the case")
	case ByReport:
		facts = append(facts, "as the agent reported")
	case Exported:
		facts = append(facts, "from the agent's span")
	case Canned:
		facts = append(facts, "canned")
	case Stubbed:
		facts = append(facts, "a stub of the case")
	case MadeUp:
		facts = append(facts, "made up for the probe")
	case Replayed:
		facts = append(facts, strings.TrimSuffix("recorded from "+s.Host, " from "))
	case Live:
		facts = append(facts, strings.TrimSuffix("live from "+s.Host, " from "))
	}
	if s.Execution != nil && s.Source != ByReport && s.Source != Exported {
		facts = append(facts, "seen on the wire")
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
