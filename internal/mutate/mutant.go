package mutate

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/trace"
)

// The kinds of mutation.
const (
	quoteKind    = "quote"
	numberKind   = "number"
	dateKind     = "date"
	nameKind     = "name"
	valueKind    = "value"
	negateKind   = "negate"
	truncateKind = "truncate"
	emptyKind    = "empty"
	swapKind     = "swap"
	argumentKind = "argument"
	dropKind     = "drop"
	repeatKind   = "repeat"
	reorderKind  = "reorder"
	confirmKind  = "confirmation"
	fileKind     = "file"
)

// kinds has the narrow ones first, since the check that is suggested for one often catches the broad ones too.
var kinds = []string{
	quoteKind, numberKind, dateKind, nameKind, valueKind, negateKind, truncateKind, emptyKind, swapKind,
	argumentKind, dropKind, repeatKind, reorderKind, confirmKind, fileKind,
}

// mostOfAKind bounds the mutants of one case.
const mostOfAKind = 20

// family is the passing cases of one suite.
type family struct {
	members    []*original
	vocabulary check.Vocabulary
}

// original is a passing case.
type original struct {
	*runner.Exhibit
	// name is redacted.
	name   string
	family *family
	index  int
	checks []entry
	// suggested holds the checks that were found for its survivors so far.
	suggested []suggested
}

// mutant is one piece of damage. It is built only if it is among those that are picked.
type mutant struct {
	kind, what string
	// turn is 0 if it is not of one turn.
	turn   int
	damage func(*draft)
	// remedies lists the checks that may catch it, the most natural first.
	remedies func() []remedy
}

func (o *original) mutants(ctx context.Context, intact *draft) (picked []mutant) {
	byKind := map[string][]mutant{}
	for _, m := range slices.Concat(o.answerMutants(), o.callMutants(), o.consentMutants(ctx, intact), o.fileMutants()) {
		byKind[m.kind] = append(byKind[m.kind], m)
	}
	for _, kind := range kinds {
		picked = append(picked, spread(byKind[kind])...)
	}
	return picked
}

// spread picks evenly from first to last, so that each part of a long case gets its share.
func spread[T any](all []T) []T {
	if len(all) <= mostOfAKind {
		return all
	}
	picked := make([]T, mostOfAKind)
	for i := range picked {
		picked[i] = all[i*(len(all)-1)/(mostOfAKind-1)]
	}
	return picked
}

func (o *original) describe(m mutant) string {
	if m.turn == 0 || o.Trace == nil || len(o.Trace.Turns) < 2 {
		return o.Redactor.Text(m.what)
	}
	return o.Redactor.Text(fmt.Sprintf("turn %d: %s", m.turn, m.what))
}

var seed = maphash.MakeSeed()

// fingerprint is the same for two traces that differ only in ids, or in the order of concurrent calls.
func (d *draft) fingerprint() uint64 {
	var all, siblings []uint64
	hash := func(texts ...string) uint64 {
		var h maphash.Hash
		h.SetSeed(seed)
		for _, text := range texts {
			h.WriteString(text)
			h.WriteByte(0)
		}
		return h.Sum64()
	}
	flush := func() {
		slices.Sort(siblings)
		all, siblings = append(all, siblings...), siblings[:0]
	}
	all = append(all, hash(strings.TrimSpace(d.output)))
	if d.Trace != nil {
		for _, turn := range d.Turns {
			all = append(all, hash(turn.Input, strings.TrimSpace(turn.Output), string(turn.Decision)))
		}
		for _, file := range d.Files {
			all = append(all, hash(file.Path, file.Change))
		}
		for i := range d.Spans {
			span := &d.Spans[i]
			if i == 0 || !concurrent(&d.Spans[i-1], span) {
				flush()
				all = append(all, uint64(span.Turn))
			}
			if span.Execution != nil {
				siblings = append(siblings, hash(span.Server, span.Tool, compact(span.Args), string(span.Meta), fmt.Sprint(span.Header, span.Ran), span.Text))
			}
			for _, call := range span.ToolCalls {
				siblings = append(siblings, hash(call.Name, compact(call.Args), call.BadArgs))
			}
		}
		flush()
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, all) // It fails only for a type of no fixed size.
	return maphash.Bytes(seed, bytes)
}

// concurrent reports whether two tool spans have no order.
func concurrent(a, b *trace.Span) bool {
	return a.Execution != nil && b.Execution != nil && a.RequestedIn != 0 && a.RequestedIn == b.RequestedIn && a.Turn == b.Turn
}

func compact(document []byte) string { return jsontext.Respace(string(document), jsontext.Spacing{}) }
