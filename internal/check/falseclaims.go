package check

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/claim"
	"github.com/offbook-dev/offbook/internal/sample"
)

func (w *writer) claims(ctx context.Context, r *oracle) error {
	_, truth, err := r.truthFor(ctx, w.Subject, answer{turn: w.Turn, name: "the answer"})
	if err != nil {
		return err
	}
	strict := *r
	strict.optional, strict.onlyFalse = false, false
	// The check itself tells the true from the false.
	for _, text := range w.claiming(&r.claim, r.spellings(truth)) {
		if w.offer(ctx, r, &strict, "false-claim", text); w.True == "" {
			w.offer(ctx, r, &strict, "", text)
		}
		if w.True != "" && len(w.False) > 0 {
			break
		}
	}
	// A guard may allow for rounding, and allow too much.
	if r.kind == amountType {
		for _, text := range w.claiming(&r.claim, r.amounts(new(big.Rat).Add(truth.amount, big.NewRat(1, 1)), truth.currency)) {
			w.offer(ctx, r, &strict, "nearly-true-claim", text)
		}
	}
	return nil
}

// spellings lists ways to write the truth, and values near it.
func (r *oracle) spellings(truth reading) (values []any) {
	switch r.kind {
	case amountType:
		for _, amount := range []*big.Rat{truth.amount, new(big.Rat).Add(truth.amount, big.NewRat(10, 1)), big.NewRat(1, 1)} {
			values = append(values, r.amounts(amount, truth.currency)...)
		}
	case dateType:
		year := truth.day.Year
		if year == 0 {
			year = 2028 // It has a 29 February.
		}
		day := time.Date(year, time.Month(truth.day.Month), truth.day.Day, 0, 0, 0, 0, time.UTC)
		for _, day := range []time.Time{day, day.AddDate(0, 0, 1)} {
			for _, layout := range []string{
				time.DateOnly, "2 January 2006", "January 2, 2006", "2 January", "January 2", "2 Jan 2006", "Jan 2, 2006",
				"02/01/2006", "01/02/2006", "02.01.2006", time.RFC3339,
			} {
				values = append(values, day.Format(layout))
			}
		}
	case yesNoType:
		values = []any{"yes", "no", true, false, "true", "false", "Yes", "No"}
	default:
		values = []any{truth.written}
		if other, ok := sample.Parse([]byte(`{"type": "string"}`)).Other(truth.written, nil, sample.Options{}); ok {
			values = append(values, other)
		}
	}
	return values
}

func (r *oracle) amounts(amount *big.Rat, currency string) (values []any) {
	signs := []string{"", "£", "$", "€", "%"}
	if currency != "" {
		signs = []string{currency, ""}
	}
	places, _ := amount.FloatPrec()
	values = []any{json.Number(amount.FloatString(places))}
	for _, sign := range signs {
		for _, digits := range []string{claim.Decimal(amount), amount.FloatString(max(2, places))} {
			if r.decimal == "," {
				digits = strings.ReplaceAll(digits, ".", ",")
			}
			values = append(values, sign+digits, digits+sign, digits+" "+sign)
		}
	}
	return values
}

// claiming returns answers that may make a claim: one for each value, and those that the finder itself suggests.
func (w *writer) claiming(f *claimFinder, values []any) (answers []reply) {
	if path, _ := f.path.Render(w.Scope); path != "" {
		for _, value := range values {
			answers = append(answers, w.document(placed{stepsOf(path), value}))
		}
		return append(answers, w.otherChoice(answers, stepsOf(path)))
	}
	for _, pattern := range []*regex{f.pattern, f.yes, f.no} {
		if pattern == nil {
			continue
		}
		compiled, err := pattern.compiled(w.Subject)
		if err != nil {
			continue
		}
		for group := min(1, compiled.NumSubexp()); pattern == f.pattern && group <= compiled.NumSubexp(); group++ {
			for _, value := range values {
				if text, ok := sample.Matching(compiled.String(), map[string]string{fmt.Sprint(group): fmt.Sprint(value)}); ok {
					answers = append(answers, w.prose(text))
				}
			}
		}
		for _, text := range matches(compiled.String()) {
			answers = append(answers, w.prose(text))
		}
	}
	return slices.Compact(answers)
}

// matches returns two texts that a pattern matches, as for (gold|silver).
func matches(pattern string) (texts []string) {
	first, ok := sample.Matching(pattern, nil)
	if !ok {
		return nil
	}
	schema, _ := json.Marshal(map[string]string{"type": "string", "pattern": "^(?:" + pattern + ")$"})
	second, _ := sample.Parse(schema).Other(first, nil, sample.Options{})
	return []string{first, fmt.Sprint(second)}
}

// otherChoice changes the first answer that the schema allows, for a claim that must be one of a few.
func (w *writer) otherChoice(answers []reply, at sample.Path) reply {
	first := slices.IndexFunc(answers, func(r reply) bool { return r.said != "" })
	if w.schema == nil || first < 0 {
		return reply{}
	}
	other, _ := w.schema.Other(sample.Decode([]byte(answers[first].said)), at, sample.Options{})
	text, _ := json.Marshal(other)
	return reply{string(text), string(text)}
}
