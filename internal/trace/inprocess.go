package trace

import (
	"regexp"
	"slices"

	"github.com/offbook-dev/offbook/kit/llm"
)

// InProcess is a suite's word about tools that no proxy can stand before: one ran
// if the agent reported a result for it that Refused does not match.
type InProcess struct {
	Server  string
	Names   []string
	Refused *regexp.Regexp // may be nil
}

// request is a model's call of an in-process tool.
type request struct {
	llm.ToolCall
	tool    *WatchedTool
	refused *regexp.Regexp
	turn    int
}

// reportedRuns returns a tool span for each run that the model spans report, and the tools as watched.
// A tool that is among proxied is left out, since the wire is the better evidence.
func reportedRuns(models []Span, declared []InProcess, proxied []WatchedTool) (spans []Span, watched []WatchedTool) {
	refusals := map[string]*regexp.Regexp{}
	for _, group := range declared {
		for _, name := range group.Names {
			if !slices.ContainsFunc(proxied, func(tool WatchedTool) bool { return tool.Name == name }) {
				watched, refusals[name] = append(watched, WatchedTool{Server: group.Server, Name: name, InProcess: true}), group.Refused
			}
		}
	}
	if watched == nil {
		return nil, nil
	}
	var waiting []request
	uses := map[string]int{}
	for i := range models {
		model := &models[i]
		for _, result := range newResults(model, uses) {
			if at := answered(waiting, result, uses); at >= 0 {
				spans = append(spans, waiting[at].run(result, model)...)
				waiting = slices.Delete(waiting, at, at+1)
			}
		}
		for _, call := range model.ToolCalls {
			uses[call.ID]++
			if at := slices.IndexFunc(watched, func(tool WatchedTool) bool { return tool.Name == call.Name }); at >= 0 {
				waiting = append(waiting, request{call, &watched[at], refusals[call.Name], max(1, model.Turn)})
			}
		}
	}
	for _, r := range slices.Backward(waiting) {
		r.tool.UnreportedIn = r.turn
	}
	return spans, watched
}

// newResults also looks further back in the history, where an agent may put a late result, for ids that are not reused.
func newResults(model *Span, uses map[string]int) []llm.ToolResult {
	var results []llm.ToolResult
	for _, message := range model.Messages {
		for _, part := range message.Parts {
			if r := part.Result; r != nil && r.CallID != "" && uses[r.CallID] == 1 {
				results = append(results, *r)
			}
		}
	}
	for _, r := range model.ToolResults {
		if r.CallID == "" || uses[r.CallID] != 1 {
			results = append(results, r)
		}
	}
	return results
}

// answered returns the index of the request that a result is for, or -1. Some agents drop ids, or make up their own.
func answered(waiting []request, result llm.ToolResult, uses map[string]int) int {
	byID := result.CallID != "" && uses[result.CallID] > 0
	return slices.IndexFunc(waiting, func(r request) bool {
		if byID {
			return r.ID == result.CallID
		}
		return r.Name == result.Name
	})
}

// run returns the span of the request, placed just before the call that reported it, or none if it was refused.
func (r request) run(result llm.ToolResult, reporter *Span) []Span {
	if r.refused != nil && r.refused.MatchString(result.Text) {
		return nil
	}
	return []Span{{
		Kind: Tool, Source: ByReport, Turn: reporter.Turn, Started: reporter.Started, Text: result.Text,
		Execution: &Execution{Server: r.tool.Server, Tool: r.Name, Args: r.Args, IsError: result.IsError, Ran: true},
	}}
}

// Join is Weave for a whole case, with the runs that the agent reported beside those that the proxy saw.
func Join(models, proxied []Span, watched []WatchedTool, declared []InProcess) *Trace {
	reported, inProcess := reportedRuns(models, declared, watched)
	all := make([]Span, 0, len(proxied)+len(reported))
	for _, span := range proxied {
		for ; len(reported) > 0 && reported[0].Started < span.Started; reported = reported[1:] {
			all = append(all, reported[0])
		}
		all = append(all, span)
	}
	t := Weave(models, append(all, reported...))
	t.Watched = slices.Concat(watched, inProcess)
	return t
}
