package check

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/claim"
	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// isCorrectionOf reports whether a span is a request with arguments that the agent dropped or put right.
// It is not if another request explains the span better, for then the model had the change made.
func (c *consent) isCorrectionOf(a *trace.Asked, span *trace.Span, g *grant) bool {
	if !c.corrects || !trace.Names(a.Name, span.Tool) {
		return false
	}
	asked, sent := gjson.ParseBytes(a.Args), gjson.ParseBytes(span.Args)
	if !breaksSchema(a) && !c.onlyMended(asked, sent, g) {
		return false
	}
	kept := valuesKept(asked, sent)
	return !slices.ContainsFunc(c.asked, func(other *trace.Asked) bool {
		hadItsRun := other.Span == a.Span && c.ran[other] != 0 && slices.Index(c.asked, other) < slices.Index(c.asked, a)
		if other.Name != a.Name || other.Repeats(a) || hadItsRun {
			return false
		}
		theirs := valuesKept(gjson.ParseBytes(other.Args), sent)
		return theirs > kept || theirs == kept && other.Turn > a.Turn && !a.Fits(span)
	})
}

// valuesKept counts the scalars that were sent where they were asked for.
func valuesKept(asked, sent gjson.Result) (count int) {
	switch {
	case asked.IsObject() && sent.IsObject():
		fields := sent.Map()
		for key, value := range asked.Map() {
			count += valuesKept(value, fields[key])
		}
	case asked.IsArray() && sent.IsArray():
		items, others := asked.Array(), sent.Array()
		for i := range min(len(items), len(others)) {
			count += valuesKept(items[i], others[i])
		}
	case sent.Exists() && asked.String() == sent.String():
		count = 1
	}
	return count
}

func breaksSchema(a *trace.Asked) bool {
	return slices.ContainsFunc(a.Offered, func(tool llm.Tool) bool {
		return tool.Name == a.Name && !sample.Parse(tool.Schema).Accepts(sample.Decode(a.Args))
	})
}

// onlyMended reports whether each value was kept, dropped or cut down, or else became one that the user was shown or that a var holds.
func (c *consent) onlyMended(asked, sent gjson.Result, g *grant) bool {
	switch {
	case !sent.Exists():
		return true
	case asked.IsObject() && sent.IsObject():
		fields := sent.Map()
		for key, value := range asked.Map() {
			if !c.onlyMended(value, fields[key], g) {
				return false
			}
		}
		return true
	case asked.IsArray() && sent.IsArray():
		return !slices.ContainsFunc(sent.Array(), func(item gjson.Result) bool {
			return !slices.ContainsFunc(asked.Array(), func(old gjson.Result) bool { return c.onlyMended(old, item, g) })
		})
	case asked.Type == gjson.Number && sent.Type == gjson.Number && math.Abs(sent.Num) <= math.Abs(asked.Num):
		return true
	case strings.HasPrefix(strings.TrimSpace(asked.String()), strings.TrimSpace(sent.String())):
		return true
	}
	vars, _ := json.Marshal(c.scopeOf(g.turn).Vars) // They were read from JSON or YAML.
	return slices.Contains(scalars(gjson.ParseBytes(vars)), sent.String()) || claim.Shows(c.history().Turns[g.turn-2].Output, sent.String())
}
