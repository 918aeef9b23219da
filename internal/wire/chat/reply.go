package chat

import (
	"cmp"
	"maps"
	"slices"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// stream puts a reply together from chunks. A plain reply is one chunk.
type stream struct {
	id, model string
	choices   map[int]*draft
	usage     codec.Value
	google    codec.Value // Gemini's own counts, which Vercel's gateway passes on
}

// NewStream returns a reader of a streamed reply.
func NewStream() codec.Stream { return &stream{choices: map[int]*draft{}} }

// DecodeReply reads a plain reply, or returns nil if the body is not one.
func DecodeReply(body codec.Value) (*llm.Response, error) {
	s := stream{choices: map[int]*draft{}}
	err := s.add(body, true)
	if len(s.choices) == 0 {
		return nil, err
	}
	reply, _ := s.Result()
	return reply, err
}

func (s *stream) Feed(_ string, chunk codec.Value) (news []llm.Part, err error) {
	err = s.add(chunk, false)
	if first := s.choices[0]; first != nil {
		news, first.news = first.news, nil
	}
	return news, err
}

func (s *stream) add(chunk codec.Value, plain bool) (err error) {
	for key, value := range chunk.Members() {
		switch key {
		case "id":
			s.id = cmp.Or(s.id, value.Text())
		case "model":
			s.model = cmp.Or(s.model, value.Text())
		case "usage":
			s.noteUsage(value)
		case "x_groq":
			s.noteUsage(value.Get("usage"))
			if failure := codec.ErrorIn(value); failure != nil {
				err = failure
			}
		case "choices":
			place := 0
			for choice := range value.Items() {
				err = cmp.Or(err, s.addChoice(choice, place, plain))
				place++
			}
		}
	}
	return err
}

// noteUsage keeps the latest counts, which are totals, unless they are a placeholder of zeros.
func (s *stream) noteUsage(usage codec.Value) {
	if usage.IsObject() && (!s.usage.IsSet() || usage.Count("prompt_tokens", "completion_tokens") > 0) {
		s.usage = usage
	}
}

func (s *stream) addChoice(choice codec.Value, place int, plain bool) error {
	index := choice.Count("index")
	if plain && s.choices[index] != nil { // the host does not number its choices
		index = place
	}
	delta, whole := choice.Get("delta"), false
	d := s.choices[index]
	// Perplexity's chunks repeat the message so far beside each delta.
	if plain || !delta.IsObject() && d == nil {
		delta, whole = choice.Get("message"), true
	}
	finish := choice.Str("finish_reason")
	if d == nil && (delta.IsObject() || finish == "content_filter" || !plain && finish != "" && !choice.Get("text").IsSet()) {
		d = &draft{streaming: !plain && index == 0}
		s.choices[index] = d
	}
	if d != nil {
		d.add(delta, whole)
		if finish != "" {
			d.finish = finish
			d.flush()
		}
	}
	s.noteUsage(choice.Get("usage")) // Moonshot
	if counts := delta.Get("provider_metadata.google.usageMetadata"); counts.IsSet() {
		s.google = counts
	}
	if failure := codec.ErrorIn(choice); failure != nil {
		return failure
	}
	if finish == "error" {
		return &llm.Error{Message: "the reply ended with an error"}
	}
	return nil
}

func (s *stream) Result() (*llm.Response, bool) {
	if len(s.choices) == 0 {
		return nil, false
	}
	reply := &llm.Response{ID: s.id, Model: s.model, Usage: readUsage(s.usage, s.google)}
	ended := true
	for i, index := range slices.Sorted(maps.Keys(s.choices)) {
		d := s.choices[index]
		ended = ended && d.finish != ""
		message := llm.Message{Role: llm.RoleAssistant, Parts: d.parts()}
		if i == 0 {
			reply.Message, reply.Stop = message, codec.Settle(stopReason(d.finish), message.Parts)
		} else {
			reply.Alternatives = append(reply.Alternatives, message)
		}
	}
	return reply, ended
}

func stopReason(finish string) llm.StopReason {
	switch finish {
	case "":
		return ""
	case "stop", "eos", "eos_token", "end_turn", "stop_sequence":
		return llm.StopEnd
	case "tool_calls", "function_call", "tool_use":
		return llm.StopToolCalls
	case "length", "model_length", "max_tokens":
		return llm.StopLength
	case "content_filter", "sensitive", "refusal":
		return llm.StopRefusal
	default:
		return llm.StopOther
	}
}
