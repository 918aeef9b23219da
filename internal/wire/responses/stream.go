package responses

import (
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// stream prefers the output in the last event. Where that is empty or never
// comes, it has each item as it ended, or else the item's deltas.
type stream struct {
	response codec.Value
	status   string // set by the event that ends the stream
	items    []*pending
	byIndex  map[int]*pending
}

type pending struct {
	item                           codec.Value
	done                           bool
	text, refusal, reasoning, args []byte
}

// NewStream returns a reader of a streamed reply.
func NewStream() codec.Stream { return &stream{byIndex: map[int]*pending{}} }

func (s *stream) Feed(name string, event codec.Value) ([]llm.Part, error) {
	kind, ok := strings.CutPrefix(cmp.Or(event.Str("type"), name), "response.")
	if !ok {
		return nil, nil
	}
	switch kind {
	case "created", "queued", "in_progress":
		s.response = event.Get("response")
	case "completed", "done", "incomplete", "failed", "cancelled":
		if response := event.Get("response"); response.IsObject() {
			s.response = response
		}
		if s.status = kind; kind == "completed" || kind == "done" {
			s.status = cmp.Or(event.Str("response.status"), "completed")
		}
		return nil, failureOf(s.response, s.status)
	case "error":
		return nil, codec.ReadError(event)
	case "output_item.added":
		s.begin(event).item = event.Get("item")
	case "output_item.done":
		p := s.at(event)
		if p.done && p.item.Str("id") != event.Str("item.id") { // the host does not number its items
			p = s.begin(event)
		}
		p.item, p.done = event.Get("item"), true
	case "output_text.delta":
		return extend(&s.at(event).text, llm.PartText, event.Str("delta")), nil
	case "refusal.delta":
		return extend(&s.at(event).refusal, llm.PartRefusal, event.Str("delta")), nil
	case "reasoning_summary_text.delta", "reasoning_text.delta", "reasoning.delta":
		return extend(&s.at(event).reasoning, llm.PartReasoning, event.Str("delta")), nil
	case "reasoning_summary_part.added":
		if p := s.at(event); len(p.reasoning) > 0 {
			return extend(&p.reasoning, llm.PartReasoning, "\n\n"), nil
		}
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		p := s.at(event)
		p.args = append(p.args, event.Str("delta")...)
	case "function_call_arguments.done":
		if args := event.Str("arguments"); args != "" {
			s.at(event).args = []byte(args)
		}
	}
	return nil, nil
}

func extend(buffer *[]byte, kind llm.PartKind, text string) []llm.Part {
	*buffer = append(*buffer, text...)
	return codec.AppendText(nil, kind, text)
}

func (s *stream) begin(event codec.Value) *pending {
	p := &pending{}
	s.items, s.byIndex[event.Count("output_index")] = append(s.items, p), p
	return p
}

func (s *stream) at(event codec.Value) *pending {
	if p := s.byIndex[event.Count("output_index")]; p != nil {
		return p
	}
	return s.begin(event)
}

func (s *stream) Result() (*llm.Response, bool) {
	if !s.response.IsSet() && len(s.items) == 0 {
		return nil, false
	}
	var parts []llm.Part
	if s.status != "" {
		parts = readOutput(s.response.Get("output"))
	}
	if len(parts) == 0 {
		for _, p := range s.items {
			parts = append(parts, p.parts()...)
		}
	}
	return newReply(s.response, s.status, parts), s.status != ""
}

func (p *pending) parts() []llm.Part {
	parts := appendOutput(nil, p.item)
	switch {
	case len(parts) == 0:
		parts = codec.AppendText(parts, llm.PartReasoning, string(p.reasoning))
		parts = codec.AppendText(parts, llm.PartText, string(p.text))
		return codec.AppendText(parts, llm.PartRefusal, string(p.refusal))
	case parts[0].Kind == llm.PartReasoning:
		parts[0].Text = cmp.Or(parts[0].Text, string(p.reasoning))
	case parts[0].Kind != llm.PartToolCall || len(p.args) == 0 || p.done && p.item.Str("arguments", "input") != "":
	case p.item.Str("type") == customCall:
		parts[0].Call = codec.NewTextCall(parts[0].Call.ID, parts[0].Call.Name, string(p.args))
	default:
		parts[0].Call = codec.NewCall(parts[0].Call.ID, parts[0].Call.Name, string(p.args))
	}
	return parts
}
