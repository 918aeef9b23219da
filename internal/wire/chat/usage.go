package chat

import (
	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Usage reads a usage object, or returns nil if it holds no counts.
func Usage(v codec.Value) *llm.Usage { return readUsage(v, codec.Value{}) }

func readUsage(v, google codec.Value) *llm.Usage {
	if !v.Get("prompt_tokens", "completion_tokens").IsSet() {
		return nil
	}
	usage := &llm.Usage{
		Input:  v.Count("prompt_tokens"),
		Output: v.Count("completion_tokens"),
		CacheRead: v.Count("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens",
			"num_cached_tokens", "cache_read_input_tokens"),
		CacheWrite: v.Count("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
		Reasoning:  v.Count("completion_tokens_details.reasoning_tokens", "reasoning_tokens"),
	}
	// Vercel's gateway leaves Gemini's reasoning out of the completion, and out of the total too.
	if google.Count("thoughtsTokenCount") > 0 && google.Count("candidatesTokenCount") == usage.Output {
		usage.Reasoning = google.Count("thoughtsTokenCount")
		usage.Output += usage.Reasoning
	}
	Reconcile(usage, v.Count("total_tokens"))
	return usage
}

// Reconcile corrects the counts of a host that leaves cached tokens out of the
// input or reasoning out of the output, where OpenAI includes them.
func Reconcile(usage *llm.Usage, total int) {
	cached := usage.CacheRead + usage.CacheWrite
	if cached > usage.Input || cached > 0 && cached != usage.Reasoning && total == usage.Input+cached+usage.Output {
		usage.Input += cached
	}
	switch unlisted := total - usage.Input - usage.Output; {
	case unlisted > 0: // xAI, and Gemini's OpenAI endpoint
		usage.Output += unlisted
		usage.Reasoning = max(usage.Reasoning, unlisted)
	case usage.Reasoning > usage.Output+usage.Output/2:
		usage.Output += usage.Reasoning
	}
	// OpenRouter estimates reasoning with a tokenizer of its own, and may overshoot a little.
	usage.Reasoning = min(usage.Reasoning, usage.Output)
}

func writeUsage(w *codec.Writer, usage llm.Usage) {
	w.Put(`"usage":{"prompt_tokens":?,"completion_tokens":?,"total_tokens":?,"prompt_tokens_details":{"cached_tokens":?`,
		usage.Input, usage.Output, usage.Input+usage.Output, usage.CacheRead)
	if usage.CacheWrite > 0 {
		w.Put(`"cache_write_tokens":?`, usage.CacheWrite)
	}
	w.Put(`},"completion_tokens_details":{"reasoning_tokens":?}}`, usage.Reasoning)
}
