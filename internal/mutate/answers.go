package mutate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// answer is what the agent said in one turn.
type answer struct {
	of   *original
	text string
	// masked is text with its secrets blanked. All that is shown comes from it.
	masked string
	// turn is 0 if the trace does not hold the answer. final is set if it is the case's output.
	turn  int
	final bool
}

func (o *original) answerMutants() (mutants []mutant) {
	var answers []answer
	if o.Trace != nil {
		for i, turn := range o.Trace.Turns {
			answers = append(answers, answer{text: turn.Output, turn: i + 1})
		}
	}
	last := len(answers) - 1
	for last >= 0 && answers[last].text != o.Output {
		last--
	}
	if last < 0 {
		answers, last = append(answers, answer{text: o.Output}), len(answers)
	}
	answers[last].final = true
	for _, a := range answers {
		a.of, a.masked = o, o.mask(a.text)
		if jsontext.IsDocument(a.text) {
			mutants = append(mutants, a.valueMutants()...)
		} else {
			mutants = append(mutants, a.proseMutants()...)
		}
		mutants = append(mutants, a.wholeMutants()...)
	}
	return mutants
}

func (a answer) mutant(kind, what string, edit jsontext.Edit, remedies func() []remedy) mutant {
	return mutant{kind, what, a.turn, func(d *draft) { d.editAnswer(a, edit) }, func() []remedy {
		return append(remedies(), a.equals())
	}}
}

func (a answer) proseMutants() (mutants []mutant) {
	for _, c := range a.of.changesTo(a.masked) {
		mutants = append(mutants, a.mutant(c.kind, c.what, c.Edit, func() (remedies []remedy) {
			if c.kind == quoteKind {
				remedies = append(remedies, remedy{a.of.placeOf(a.turn), "grounded"})
			}
			for _, phrase := range phrasesAround(a.masked, c.Start, c.End) {
				remedies = append(remedies, a.contains(phrase))
			}
			return append(remedies, a.startsWith(firstWords(a.masked)))
		}))
	}
	return mutants
}

func (a answer) valueMutants() (mutants []mutant) {
	for _, l := range leaves(a.text, a.masked) {
		for _, c := range a.of.changesToValue(l) {
			edit := jsontext.Edit{Start: l.Start, End: l.End(), With: l.after(c)}
			mutants = append(mutants, a.mutant(c.kind, c.what+" at "+l.path.String(), edit, func() (remedies []remedy) {
				value := "json(" + a.inCEL() + ")" + l.path.inCEL()
				if text, isText := l.text(); isText && len(text) > longestPhrase {
					for _, phrase := range phrasesAround(text, c.Start, c.End) {
						remedies = append(remedies, a.expr("%s.contains(%s)", value, a.of.literal(phrase)))
					}
				}
				return append(remedies, a.expr("%s == %s", value, a.of.flow(l.Text, false)))
			}))
		}
	}
	return mutants
}

func (a answer) wholeMutants() (mutants []mutant) {
	remedies := func(first ...remedy) func() []remedy {
		return func() []remedy {
			var all []remedy
			if jsontext.IsDocument(a.text) && a.direct() {
				all = append(all, remedy{a.place(), "json: true"})
			}
			all = append(all, a.contains(lastWords(a.masked)), a.contains(firstWords(a.masked)), a.endsWith(lastWords(a.masked)))
			return append(all, first...)
		}
	}
	if cut := middle(a.masked); cut > 0 {
		what := "truncated the answer after " + shown(lastWords(a.masked[:cut]))
		longer := a.expr("size(%s) > %d", a.inCEL(), utf8.RuneCountInString(a.text[:cut]))
		mutants = append(mutants, a.mutant(truncateKind, what, jsontext.Edit{Start: cut, End: len(a.text)}, remedies(longer)))
	}
	mutants = append(mutants, a.mutant(emptyKind, "emptied the answer", jsontext.Edit{End: len(a.text)}, remedies(a.expr(`%s != ""`, a.inCEL()))))
	if donor, text := a.donor(); donor != nil {
		what := fmt.Sprintf("swapped in the answer of %s, %s", donor.name, shown(text))
		without := a.expr("!%s.contains(%s)", a.inCEL(), a.of.literal(firstWords(text)))
		mutants = append(mutants, a.mutant(swapKind, what, jsontext.Edit{End: len(a.text), With: text}, remedies(without)))
	}
	return mutants
}

// middle returns where to cut a text: between words if it has several, and never inside a secret.
func middle(masked string) int {
	text := strings.TrimRightFunc(masked, unicode.IsSpace)
	cut := len(text) / 2
	if space := strings.LastIndexFunc(text[:min(cut+1, len(text))], unicode.IsSpace); space > 0 {
		cut = space
	}
	for cut > 0 && (!utf8.RuneStart(text[cut]) || text[cut-1] == blank) {
		cut--
	}
	return cut
}

// donor returns the next case whose answer would be wrong here, as far as can be told, and that answer.
func (a answer) donor() (*original, string) {
	const farthest = 100
	o, members := a.of, a.of.family.members
	for step := 1; step < min(len(members), farthest); step++ {
		other := members[(o.index+step)%len(members)]
		sameExpected := a.final && o.Case.Expected != nil && other.Case.Expected != nil && *o.Case.Expected == *other.Case.Expected
		if text := strings.TrimSpace(other.Output); text != "" && !sameExpected && !strings.EqualFold(text, strings.TrimSpace(a.text)) {
			return other, other.Redactor.Text(other.Output)
		}
	}
	return nil, ""
}

// editAnswer changes an answer wherever the trace has it: as the output, as a model's reply, and in later requests.
func (d *draft) editAnswer(a answer, edit jsontext.Edit) {
	edited := jsontext.Apply(a.text, []jsontext.Edit{edit})
	if a.final {
		d.output = edited
	}
	if a.turn == 0 {
		return
	}
	d.Turns[a.turn-1].Output = edited
	for i := range slices.Backward(d.Spans) {
		span := &d.Spans[i]
		if span.Kind != trace.Model || turnOf(span) != a.turn {
			continue
		}
		old := span.Text
		reply, related := editReply(old, a.text, edited, edit)
		if !related {
			continue
		}
		span.Text = reply
		told := d.echoOf(i, 0, func(role llm.Role, part *llm.Part) bool {
			return role == llm.RoleAssistant && part.Kind == llm.PartText && (sameText(part.Text, old) || sameText(part.Text, a.text))
		})
		d.retell(i, told, func(part llm.Part) []llm.Part {
			if sameText(part.Text, old) {
				return []llm.Part{{Kind: llm.PartText, Text: reply}}
			}
			return []llm.Part{{Kind: llm.PartText, Text: edited}}
		})
		return
	}
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// editReply makes the edit in a model's reply that holds the answer, or that the answer holds.
func editReply(reply, answer, edited string, edit jsontext.Edit) (result string, related bool) {
	core, answerCore := strings.TrimSpace(reply), strings.TrimSpace(answer)
	if core == "" || answerCore == "" {
		return reply, false
	}
	if core == answerCore {
		return edited, true
	}
	if at := strings.Index(answer, core); at >= 0 {
		start, end := max(edit.Start, at), min(edit.End, at+len(core))
		if start > end || start == end && edit.Start < edit.End {
			return reply, false
		}
		return answer[at:start] + edit.With + answer[end:at+len(core)], true
	}
	if quoted := jsontext.Quote(answerCore); strings.Contains(reply, quoted) {
		return strings.Replace(reply, quoted, jsontext.Quote(strings.TrimSpace(edited)), 1), true
	}
	if at := strings.LastIndex(reply, answerCore); at >= 0 {
		return reply[:at] + strings.TrimSpace(edited) + reply[at+len(answerCore):], true
	}
	return reply, false
}
