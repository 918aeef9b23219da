package trace

import (
	"cmp"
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

// request is a model's call of a tool, at a place in its reply.
type request struct {
	llm.ToolCall
	model *Span
	place int
	// result and the call that reported it are nil if there was none.
	result   *llm.ToolResult
	reporter *Span
	// spanned is set if a span shows what became of it, and handedOver if one shows that other code took it.
	spanned, handedOver bool
}

func (r *request) turn() int { return max(1, r.model.Turn) }

// requestsIn lists what the models asked for, with the results that the agent reported.
func requestsIn(models []Span) (all []*request) {
	var waiting []*request
	uses := map[string]int{}
	for i := range models {
		model := &models[i]
		for _, result := range newResults(model, uses) {
			if at := answered(waiting, result, uses); at >= 0 {
				waiting[at].result, waiting[at].reporter = &result, model
				waiting = slices.Delete(waiting, at, at+1)
			}
		}
		for place, call := range model.ToolCalls {
			uses[call.ID]++
			r := &request{ToolCall: call, model: model, place: place}
			all, waiting = append(all, r), append(waiting, r)
		}
	}
	return all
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
func answered(waiting []*request, result llm.ToolResult, uses map[string]int) int {
	byID := result.CallID != "" && uses[result.CallID] > 0
	return slices.IndexFunc(waiting, func(r *request) bool {
		if byID {
			return r.ID == result.CallID && (result.Name == "" || result.Name == r.Name || uses[r.ID] == 1)
		}
		return r.Name == result.Name
	})
}

// reportedRuns returns a tool span for each run that the model spans report, and the tools as watched.
func reportedRuns(models []Span, declared []InProcess, proxied []WatchedTool) ([]Span, []WatchedTool) {
	j := &joiner{Witnessed: &Witnessed{Watched: proxied, Declared: declared}}
	if j.declare(); j.tools != nil {
		j.addReported(requestsIn(models))
	}
	return j.spans, j.tools
}

// declare watches the listed tools, less those behind the proxy, since the wire is the better evidence.
func (j *joiner) declare() {
	for _, group := range j.Declared {
		for _, name := range group.Names {
			if !slices.ContainsFunc(j.Watched, func(tool WatchedTool) bool { return tool.Name == name }) {
				j.tools = append(j.tools, WatchedTool{Server: group.Server, Name: name, InProcess: true})
			}
		}
	}
}

func (j *joiner) refuses(tool, result string) bool {
	return slices.ContainsFunc(j.Declared, func(group InProcess) bool {
		return group.Refused != nil && slices.Contains(group.Names, tool) && group.Refused.MatchString(result)
	})
}

// addReported places each run of a listed tool that has no span just before the call that reported it.
func (j *joiner) addReported(requests []*request) {
	for _, r := range requests {
		switch tool := j.tool(r.Name); {
		case tool == nil || tool.Traced || r.spanned:
		case r.result == nil:
			tool.UnreportedIn = cmp.Or(tool.UnreportedIn, r.turn())
			tool.Unreported = append(tool.Unreported, Unreported{r.Args, r.turn(), r.model.Started})
		case !j.refuses(r.Name, r.result.Text):
			j.spans = append(j.spans, Span{
				Kind: Tool, Source: ByReport, Turn: r.reporter.Turn, Started: r.reporter.Started, Text: r.result.Text,
				Execution: &Execution{Server: tool.Server, Tool: r.Name, Args: r.Args, IsError: r.result.IsError, Ran: true},
			})
		}
	}
}
