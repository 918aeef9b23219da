package loop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// waiting returns the calls of the last reply that have no result yet.
func (s state) waiting() []llm.ToolCall {
	if len(s.Messages) == 0 {
		return nil
	}
	calls := s.Messages[len(s.Messages)-1].ToolCalls()
	return calls[min(len(s.Results), len(calls)):]
}

// history returns the messages, and the results so far.
func (s state) history() []llm.Message {
	if len(s.Results) == 0 {
		return slices.Clip(s.Messages)
	}
	answers := llm.Message{Role: llm.RoleTool}
	for _, result := range s.Results {
		answers.Parts = append(answers.Parts, llm.Part{Kind: llm.PartToolResult, Result: &result})
	}
	return slices.Concat(s.Messages, []llm.Message{answers})
}

// closed returns the history as it stands if the calls that wait never run.
func (s state) closed() []llm.Message {
	s.Results = slices.Clip(s.Results)
	for _, call := range s.waiting() {
		s.Results = append(s.Results, llm.ToolResult{CallID: call.ID, Name: call.Name, Text: errWaiting.Error(), IsError: true})
	}
	return s.history()
}

// checkHistory refuses a call without a result, which no provider accepts and no gate has seen.
func checkHistory(history []llm.Message) error {
	if len(history) == 0 {
		return errors.New("the history is empty; add the user's message to it")
	}
	for i, message := range history {
		calls, results := len(message.ToolCalls()), 0
		for _, next := range history[i+1:] {
			if calls == 0 || next.Role != llm.RoleTool {
				break
			}
			results += len(next.Parts)
		}
		if results != calls {
			return fmt.Errorf("message %d of the history has %d tool calls and %d results; go on from the Messages of a Result", i+1, calls, results)
		}
	}
	return nil
}

func saysSomething(reply llm.Message) bool {
	return strings.TrimSpace(reply.Text()) != "" ||
		slices.ContainsFunc(reply.Parts, func(part llm.Part) bool { return part.Kind == llm.PartMedia })
}

// tidy returns a reply that can be sent back after history: it is the assistant's, holds no
// results, and each of its calls has an id of its own, a name and an object for arguments.
func tidy(reply llm.Message, history []llm.Message) llm.Message {
	taken := map[string]bool{"": true}
	for _, message := range history {
		for _, call := range message.ToolCalls() {
			taken[call.ID] = true
		}
	}
	tidied, serial := llm.Message{Role: llm.RoleAssistant}, 0
	for _, part := range reply.Parts {
		if part.Kind == llm.PartToolResult || part.Kind == llm.PartToolCall && part.Call == nil {
			continue
		}
		if part.Kind == llm.PartToolCall {
			call := tidyCall(*part.Call)
			for taken[call.ID] {
				serial++
				call.ID = fmt.Sprintf("call%05d", serial) // Nine letters and digits, which is all that some hosts take.
			}
			taken[call.ID] = true
			if call.ID != part.Call.ID {
				part.Native = nil // It would be sent in place of the call, with the old id.
			}
			part.Call = &call
		}
		tidied.Parts = append(tidied.Parts, part)
	}
	return tidied
}

func tidyCall(call llm.ToolCall) llm.ToolCall {
	call.Name = cmp.Or(call.Name, "_unnamed")
	if !isBoundedObject(call.Args) {
		call.Args, call.BadArgs = json.RawMessage("{}"), cmp.Or(call.BadArgs, string(call.Args))
	}
	return call
}
