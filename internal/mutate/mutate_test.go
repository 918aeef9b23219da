package mutate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/suite"
)

// replay runs a suite whose cases need no agent.
func replay(t testing.TB, yaml string) *Replay {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.offbook.yaml")
	if err := os.WriteFile(path, []byte("version: 1\n"+yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := suite.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	r := &Replay{}
	plan, err := runner.NewPlan([]*suite.Suite{s}, runner.Options{Mode: gateway.Replay, Jobs: 2, Repeat: 1, OnExhibit: r.Exhibit})
	if err != nil {
		t.Fatal(err)
	}
	plan.Run(t.Context(), r.Result)
	return r
}

func (r *Replay) report(t testing.TB, jobs int) *Report {
	t.Helper()
	report, err := r.Mutate(t.Context(), jobs)
	if err != nil || len(report.LeftOut) > 0 {
		t.Fatal(err, report)
	}
	report.Seconds = 0
	return report
}

func (r *Replay) original(index int) *original {
	o := &original{Exhibit: r.cases[index].exhibit, family: &family{}}
	o.family.vocabulary.Learn(o.Trace)
	return o
}

const (
	anyAnswer = "checks: [{not: {contains: zzz}}]\n"
	bank      = "tools: {bank: {in_process: [verify, balance, refund]}}\n"
)

// transcript writes a case as messages. A step is a user's text after >, calls such as `a=verify:1` that are asked for together, or a reply.
func transcript(name string, steps ...string) string {
	var messages []any
	for _, step := range steps {
		text, fromUser := strings.CutPrefix(step, ">")
		if fromUser || !strings.Contains(step, "=") {
			messages = append(messages, map[string]any{"role": map[bool]string{true: "user", false: "assistant"}[fromUser], "content": text})
			continue
		}
		var calls, results []any
		for call := range strings.FieldsSeq(step) {
			id, call, _ := strings.Cut(call, "=")
			tool, amount, _ := strings.Cut(call, ":")
			calls = append(calls, map[string]any{"id": id, "type": "function", "function": map[string]string{"name": tool, "arguments": `{"n":` + amount + `}`}})
			results = append(results, map[string]any{"role": "tool", "tool_call_id": id, "content": tool + " is done"})
		}
		messages = append(append(messages, map[string]any{"role": "assistant", "tool_calls": calls}), results...)
	}
	text, _ := json.Marshal(map[string]any{"name": name, "messages": messages})
	return "  - " + string(text) + "\n"
}

// A mutant is coherent if it is the very trace that the damaged conversation would have left.
func TestAMutantIsTheTraceOfTheDamagedConversation(t *testing.T) {
	story := []string{">Refund me", "a=verify:1 b=balance:2", "It is £45.", ">Yes", "c=refund:45", "It is £45.", ">Bye", "Bye."}
	for mutation, change := range map[string]map[int]string{
		`turn 1: changed the number "£45" to "£46"`:                                                 {2: "It is £46."},
		`turn 2: changed the number "£45" to "£46"`:                                                 {5: "It is £46."},
		`turn 2: negated a sentence, to "It is not £45."`:                                           {5: "It is not £45."},
		`turn 3: truncated the answer after "By"`:                                                   {7: "By"},
		`turn 1: dropped the call of verify (span 2)`:                                               {1: "b=balance:2"},
		`turn 2: dropped the call of refund (span 6)`:                                               {4: ""},
		`turn 2: changed the argument n from 45 to 46 in the call of refund (span 6)`:               {4: "c=refund:46"},
		`turn 2: reordered the call of refund (span 6) to come before the call of balance (span 3)`: {1: "a=verify:1 b=refund:45", 4: "c=balance:2"},
		`turn 2: removed the confirmation "Yes"`:                                                    {3: ">" + hesitation},
		`turn 2: repeated the call of refund (span 6)`:                                              {4: "c=refund:45 c_again=refund:45"},
	} {
		damaged := slices.Clone(story)
		for at, step := range change {
			damaged[at] = step
		}
		r := replay(t, bank+anyAnswer+"cases:\n"+transcript("a", story...)+transcript("b", slices.DeleteFunc(damaged, func(s string) bool { return s == "" })...))
		o, want := r.original(0), r.original(1)
		before := asJSON(t, o.Trace)
		mutants := o.mutants(t.Context(), o.intact())
		at := slices.IndexFunc(mutants, func(m mutant) bool { return o.describe(m) == mutation })
		if at < 0 {
			t.Errorf("there is no mutant: %s", mutation)
			continue
		}
		if got := o.build(mutants[at]); asJSON(t, got.Trace) != asJSON(t, want.Trace) || got.output != want.Output {
			t.Errorf("%s gives %q and\n%s\nwant %q and\n%s", mutation, got.output, asJSON(t, got.Trace), want.Output, asJSON(t, want.Trace))
		}
		if asJSON(t, o.Trace) != before {
			t.Errorf("%s changed the original", mutation)
		}
	}
}

// asJSON puts each part of a history in a message of its own, since a dialect may group results either way.
func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), `}},{"kind":"tool_result"`, `}}]},{"role":"tool","parts":[{"kind":"tool_result"`)
}

func TestEqualMutantsAreNotCounted(t *testing.T) {
	report := replay(t, bank+anyAnswer+"cases:\n"+transcript("a", ">Go", "a=verify:1 b=balance:2 c=verify:1", "k")+transcript("b", ">Go", "k")).report(t, 1)
	// There is no swap of one answer for the same, no reorder of siblings, and one mutant for the two calls that are alike.
	want := []Tally{{emptyKind, 2, 0}, {argumentKind, 2, 0}, {dropKind, 2, 0}, {repeatKind, 2, 0}}
	if !slices.Equal(report.Kinds, want) {
		t.Errorf("got %v, want %v", report.Kinds, want)
	}
}

func TestALongCaseHasFewMutants(t *testing.T) {
	var steps []string
	for i := range 24 {
		steps = append(steps, ">Yes", fmt.Sprintf("c%d=refund:%[1]d", i), strings.Repeat(fmt.Sprintf("I paid Jo £%d on 1 May 2026. ", i), 30))
	}
	report := replay(t, bank+"checks: [{contains: paid}]\ncases:\n"+transcript("a", steps...)).report(t, 1)
	for _, tally := range report.Kinds {
		if tally.Mutants != mostOfAKind {
			t.Errorf("there are %d of the kind %s", tally.Mutants, tally.Kind)
		}
	}
	for _, s := range report.Survivors {
		if s.Check == "" {
			t.Errorf("nothing is suggested for %s", s.Mutation)
		}
	}
}

func refunds(cases int) string {
	yaml := bank + `checks:
  - contains: refunded
  - confirmed: {tools: refund, phrase: CONFIRM, shows: n}
  - sequence: [verify, refund]
  - budget: {model_calls: 8, tool_calls: 3}
  - oracle: {type: amount, claim: {pattern: 'refunded (£\d+)'}, truth: 45}
  - expr: size(output) < 200
  - grounded
cases:
`
	for i := range cases {
		yaml += transcript(fmt.Sprint("refund-", i), ">Refund me", "a=verify:1 b=balance:2", "You are owed £45. Type CONFIRM to have it.", ">CONFIRM", "c=refund:45",
			fmt.Sprintf(`I have refunded £45 to Daniel Okafor for order %d. It will arrive on 3 March 2026, as "refund is done" [refund].`, i))
	}
	return yaml
}

func TestTheReportDoesNotDependOnJobs(t *testing.T) {
	r := replay(t, refunds(8))
	one, many := r.report(t, 1), r.report(t, 8)
	if !reflect.DeepEqual(one, many) || one.Killed == 0 || len(one.Survivors) == 0 || len(one.Idle) == 0 {
		t.Errorf("one job gives\n%+v\nand eight give\n%+v", one, many)
	}
}

// BenchmarkMutate includes the making of the mutants, and the search for a check for each survivor.
func BenchmarkMutate(b *testing.B) {
	r, mutants := replay(b, refunds(35)), 0
	for b.Loop() {
		mutants += r.report(b, 4).Mutants
	}
	b.ReportMetric(float64(mutants/b.N), "mutants")
	b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(mutants), "ms/1000-mutants")
}
