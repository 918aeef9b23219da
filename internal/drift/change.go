package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Kind is how a reply has changed.
type Kind string

// The kinds, from the least grave. From Fields to Verdict they are changes of behaviour.
const (
	Same    Kind = "same"
	Wording Kind = "wording"
	Errored Kind = "errored"
	// Fields is a value in a JSON reply that is not prose.
	Fields Kind = "fields"
	// Stop is a reply that is now refused or cut off, or no longer is.
	Stop      Kind = "stop"
	Arguments Kind = "arguments"
	Tools     Kind = "tools"
	Verdict   Kind = "verdict"
)

var kinds = []Kind{Same, Wording, Errored, Fields, Stop, Arguments, Tools, Verdict}

func (k Kind) gravity() int { return slices.Index(kinds, k) }

// IsBehaviour reports whether an agent would act otherwise.
func (k Kind) IsBehaviour() bool { return k.gravity() > Errored.gravity() }

// Change is one difference between a recording and the live model.
type Change struct {
	// Call is the exchange's place in the cassette, from 1. It is 0 for a verdict.
	Call     int    `json:"call,omitempty"`
	Kind     Kind   `json:"kind"`
	Recorded string `json:"recorded"`
	Live     string `json:"live"`
}

// difference finds the gravest way in which two replies differ. scrub hides in the live one what the recording hides.
func difference(recorded *trace.Span, live *llm.Response, scrub func(string) string) Change {
	before, after := sortedCalls(recorded.ToolCalls, scrub), sortedCalls(live.Message.ToolCalls(), scrub)
	text := live.Message.Text()
	switch {
	case !slices.EqualFunc(before, after, func(a, b call) bool { return a.name == b.name }):
		return Change{Kind: Tools, Recorded: showCalls(before), Live: showCalls(after)}
	case !slices.EqualFunc(before, after, func(a, b call) bool { return a.key == b.key }):
		return Change{Kind: Arguments, Recorded: showCalls(before), Live: showCalls(after)}
	case isAbnormal(recorded.Stop) != isAbnormal(live.Stop) || isAbnormal(live.Stop) && recorded.Stop != live.Stop:
		return Change{Kind: Stop, Recorded: fmt.Sprintf("(%s) %s", recorded.Stop, recorded.Text), Live: fmt.Sprintf("(%s) %s", live.Stop, text)}
	case strings.TrimSpace(recorded.Text) == strings.TrimSpace(scrub(text)):
		return Change{Kind: Same}
	case canonical(recorded.Text, true) != canonical(scrub(text), true):
		return Change{Kind: Fields, Recorded: recorded.Text, Live: text}
	}
	return Change{Kind: Wording, Recorded: recorded.Text, Live: text}
}

func isAbnormal(stop llm.StopReason) bool { return stop == llm.StopRefusal || stop == llm.StopLength }

type call struct{ name, args, key string }

// sortedCalls leaves out the order, since calls that are asked for together are concurrent.
func sortedCalls(calls []llm.ToolCall, scrub func(string) string) (sorted []call) {
	for _, c := range calls {
		args := scrub(string(c.Args) + c.BadArgs)
		sorted = append(sorted, call{c.Name, args, cmp.Or(canonical(args, false), args)})
	}
	slices.SortFunc(sorted, func(a, b call) int { return strings.Compare(a.name+" "+a.key, b.name+" "+b.key) })
	return sorted
}

func showCalls(calls []call) string {
	if calls == nil {
		return "no tool"
	}
	shown := make([]string, len(calls))
	for i, c := range calls {
		shown[i] = c.name + " " + c.args
	}
	return strings.Join(shown, ", ")
}

// canonical spells equal JSON alike, and gives "" for text that is not JSON. If loose is set, all prose is alike too.
func canonical(text string, loose bool) string {
	text = strings.TrimSpace(text)
	if inner, fenced := strings.CutPrefix(text, "```"); fenced {
		text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
	}
	if !jsontext.IsDocument(text) {
		return ""
	}
	return spell(gjson.Parse(text), loose)
}

// A string of more words than this is prose. One of fewer may be a class or a name.
const longestValue = 2

func spell(value gjson.Result, loose bool) string {
	var parts []string
	switch {
	case value.IsObject():
		members := value.Map()
		for _, key := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, jsontext.Quote(key)+":"+spell(members[key], loose))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, spell(item, loose))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.Type == gjson.String && loose && len(strings.Fields(value.Str)) > longestValue:
		return "prose"
	case value.Type == gjson.String:
		return jsontext.Quote(value.Str)
	case value.Type == gjson.Number:
		return jsontext.CanonicalNumber(value.Raw)
	}
	return value.Raw
}
