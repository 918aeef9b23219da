// Package price turns token counts into dollars.
package price

import (
	"maps"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Rate is a model's price in dollars per million tokens.
// Cached tokens that have no rate of their own cost the same as other input.
type Rate struct {
	Input, Output         float64
	CacheRead, CacheWrite *float64
}

// Table is the built-in prices and a suite's own. A nil *Table is the built-in prices.
type Table struct {
	extra map[string]Rate
}

// New returns the built-in table, extended and overridden by extra.
func New(extra map[string]Rate) *Table {
	t := &Table{extra: maps.Clone(extra)}
	// A suite may write "openai/gpt-4o" as its agent does, while the wire says "gpt-4o".
	rivals := map[string]int{}
	for name := range extra {
		rivals[withoutProvider(name)]++
	}
	for name, rate := range extra {
		if bare := withoutProvider(name); rivals[bare] == 1 {
			t.extra[bare] = rate
		}
	}
	return t
}

// Cost returns the price of one call, if it is known.
func (t *Table) Cost(model string, usage llm.Usage) (usd float64, known bool) {
	if min(usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite) < 0 {
		return 0, false
	}
	if rate, ok := t.own(model); ok {
		return rate.cost(usage), true
	}
	for _, name := range spellings(model) {
		if tiers, ok := builtin()[name]; ok {
			return tiers.cost(usage)
		}
	}
	return 0, false
}

func (t *Table) own(model string) (Rate, bool) {
	if t != nil && len(t.extra) > 0 {
		for _, name := range spellings(model) {
			if rate, ok := t.extra[name]; ok {
				return rate, true
			}
		}
	}
	return Rate{}, false
}

// spellings lists the names that a model may be priced under, the most exact first.
func spellings(model string) [4]string {
	bare := withoutProvider(model)
	return [...]string{model, bare, withoutDate(model), withoutDate(bare)}
}

func (r Rate) cost(usage llm.Usage) float64 {
	read, write := r.Input, r.Input
	if r.CacheRead != nil {
		read = *r.CacheRead
	}
	if r.CacheWrite != nil {
		write = *r.CacheWrite
	}
	fresh := max(0, usage.Input-usage.CacheRead-usage.CacheWrite)
	// Each conversion forbids a fused multiply-add, so that every CPU gives the same sum.
	return (float64(float64(fresh)*r.Input) + float64(float64(usage.CacheRead)*read) +
		float64(float64(usage.CacheWrite)*write) + float64(float64(usage.Output)*r.Output)) / 1e6
}

func withoutProvider(model string) string {
	for _, prefix := range [...]string{"openai/", "openai-responses/", "anthropic/", "gemini/", "google/"} {
		if rest, ok := strings.CutPrefix(model, prefix); ok {
			model = rest
			break
		}
	}
	return strings.TrimPrefix(model, "models/")
}

func withoutDate(model string) string {
	for _, layout := range [...]string{"-2006-01-02", "-20060102", "@20060102"} {
		if cut := len(model) - len(layout); cut > 0 && model[cut:cut+3] == layout[:3] {
			if _, err := time.Parse(layout, model[cut:]); err == nil {
				return model[:cut]
			}
		}
	}
	return model
}
