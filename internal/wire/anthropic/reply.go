package anthropic

import (
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// DecodeReply reads a plain reply, or returns nil if the body is not one.
func DecodeReply(body codec.Value) (*llm.Response, error) {
	content := body.Get("content")
	if !content.IsArray() && (body.Str("type") != "message" || body.Str("stop_reason") == "") {
		return nil, nil
	}
	var counts usage
	counts.update(body.Get("usage"))
	return newReply(body, readContent(content), body.Str("stop_reason"), counts), nil
}

func newReply(message codec.Value, parts []llm.Part, stop string, counts usage) *llm.Response {
	return &llm.Response{
		ID:      message.Str("id"),
		Model:   message.Str("model"),
		Message: llm.Message{Role: llm.RoleAssistant, Parts: parts},
		Stop:    codec.Settle(stopReason(stop), parts),
		Usage:   counts.total(),
	}
}

func stopReason(stop string) llm.StopReason {
	switch stop {
	case "":
		return ""
	case "end_turn", "stop_sequence":
		return llm.StopEnd
	case "tool_use":
		return llm.StopToolCalls
	case "max_tokens", "model_context_window_exceeded":
		return llm.StopLength
	case "refusal":
		return llm.StopRefusal
	case "pause_turn", "compaction":
		return llm.StopPaused
	default:
		return llm.StopOther
	}
}

// usage holds the counts as Anthropic gives them, with the cached tokens outside the input.
type usage struct {
	reported   bool
	own        llm.Usage
	compaction llm.Usage // billed, but not part of the other counts
}

// update takes counts that are totals so far. Those that it lacks stand.
func (u *usage) update(v codec.Value) {
	if !v.Get("input_tokens", "output_tokens").IsSet() {
		return
	}
	u.reported = true
	updateCounts(&u.own, v)
	if iterations := v.Get("iterations"); iterations.IsArray() {
		u.compaction = llm.Usage{}
		for iteration := range iterations.Items() {
			if iteration.Str("type") == "compaction" {
				var counts llm.Usage
				updateCounts(&counts, iteration)
				u.compaction = u.compaction.Add(counts)
			}
		}
	}
}

func updateCounts(counts *llm.Usage, v codec.Value) {
	set := func(count *int, path string) {
		if v.Get(path).IsSet() {
			*count = v.Count(path)
		}
	}
	set(&counts.Output, "output_tokens")
	set(&counts.Reasoning, "output_tokens_details.thinking_tokens")
	// Some gateways end a stream with zeros for the input, which no call has.
	if v.Count("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens") > 0 {
		set(&counts.Input, "input_tokens")
		set(&counts.CacheRead, "cache_read_input_tokens")
		set(&counts.CacheWrite, "cache_creation_input_tokens")
	}
}

func (u *usage) total() *llm.Usage {
	if !u.reported {
		return nil
	}
	total := u.own.Add(u.compaction)
	total.Input += total.CacheRead + total.CacheWrite
	return &total
}

// Usage reads a usage object, or returns nil if it holds no counts.
func Usage(v codec.Value) *llm.Usage {
	var counts usage
	counts.update(v)
	return counts.total()
}
