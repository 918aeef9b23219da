package metric

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/stats"
)

type object = map[string]any

// references computes each section's expected value, by way of the code that scores a run where there is any.
var references = map[string]func(in gjson.Result) any{
	"wilson": func(in gjson.Result) any {
		return stats.Wilson(in.Get("k").Num, in.Get("n").Num, in.Get("confidence").Num)
	},
	"kappa": func(in gjson.Result) any {
		labels := texts(in.Get("labels"))
		c := stats.NewConfusion(len(labels), len(labels))
		for i, a := range texts(in.Get("a")) {
			c[slices.Index(labels, a)][slices.Index(labels, texts(in.Get("b"))[i])]++
		}
		agreed, total := c.Agreed()
		return object{"agreement": agreed / total, "plain": orNull(c.Kappa(stats.Plain)), "linear": orNull(c.Kappa(stats.Linear)), "quadratic": orNull(c.Kappa(stats.Quadratic))}
	},
	"classification": classification,
	"mcnemar_exact": func(in gjson.Result) any {
		worse, better := int(in.Get("worse").Int()), int(in.Get("better").Int())
		before := slices.Concat(slices.Repeat([]float64{1}, worse), make([]float64, better), []float64{1})
		after := slices.Concat(make([]float64, worse), slices.Repeat([]float64{1}, better), []float64{1})
		p := pairedMeans(before, after, 1).Permutation()
		return object{"p_worse": p.Drop, "p_two_sided": min(1, 2*min(p.Drop, p.Rise))}
	},
	"holm": func(in gjson.Result) any {
		adjusted, reject := stats.Holm(numbers(in.Get("p"))), []bool{}
		for _, p := range adjusted {
			reject = append(reject, p <= in.Get("alpha").Num)
		}
		return object{"adjusted": adjusted, "reject": reject}
	},
	"percentile": func(in gjson.Result) any {
		values := slices.Sorted(slices.Values(numbers(in.Get("values"))))
		var linear, nearest []float64
		for _, q := range numbers(in.Get("q")) {
			linear, nearest = append(linear, stats.Percentile(values, q)), append(nearest, stats.NearestRank(values, q))
		}
		return object{"linear": linear, "nearest_rank": nearest}
	},
	"pass_k": func(in gjson.Result) any {
		var anyPass, allPass []float64
		for _, passes := range numbers(in.Get("successes")) {
			n, k := int(in.Get("n").Int()), int(in.Get("k").Int())
			anyPass, allPass = append(anyPass, stats.PassAny(n, int(passes), k)), append(allPass, stats.PassAll(n, int(passes), k))
		}
		return object{"pass_at_k": stats.Mean(anyPass), "pass_hat_k": stats.Mean(allPass)}
	},
	"retrieval": func(in gjson.Result) any {
		var rows []object
		for _, k := range []int{1, 3, 5, 10} {
			value := func(kind Kind, exponential bool) float64 {
				score, _ := rank(in, Method{Kind: kind, K: k, Exponential: exponential})
				return score
			}
			rows = append(rows, object{
				"k": k, "recall": orNull(rank(in, Method{Kind: RecallAtK, K: k})),
				"reciprocal_rank": value(MRR, false), "ndcg": value(NDCG, false), "ndcg_exp": value(NDCG, true),
			})
		}
		return rows
	},
	"mrr": func(in gjson.Result) any {
		d := Definition{Method: Method{Kind: MRR, K: int(in.Get("k").Int())}}
		var cases [][]Trial
		for _, query := range in.Get("queries").Array() {
			score, _ := rank(query, d.Method)
			cases = append(cases, []Trial{{Judged: true, Observed: []Observation{{Value: &score}}}})
		}
		return object{"mrr": d.Measure(cases, false).Value}
	},
	"bootstrap_f1_interval": func(in gjson.Result) any {
		var cases [][]Observation
		for _, cell := range [][3]string{{"tp", "1", "1"}, {"fp", "0", "1"}, {"fn", "1", "0"}, {"tn", "0", "0"}} {
			cases = append(cases, slices.Repeat([][]Observation{{{Truth: cell[1], Predicted: cell[2]}}}, int(in.Get(cell[0]).Int()))...)
		}
		s, confidence := NewScale(Method{Kind: F1, Positive: "1"}, cases), in.Get("confidence").Num
		resampled, wilson := s.Bootstrap(s.Tallies(cases), confidence), stats.WilsonF1(in.Get("tp").Num, in.Get("fp").Num, in.Get("fn").Num, confidence)
		return object{"f1": s.Of(s.Tallies(cases)), "low": resampled.Low, "high": resampled.High, "wilson_indirect": []float64{wilson.Low, wilson.High}}
	},
	"paired_tests": func(in gjson.Result) any {
		var base, next [][]Observation
		for _, row := range in.Get("rows").Array() {
			cell, count := texts(row), int(row.Get("3").Int())
			base = append(base, slices.Repeat([][]Observation{{{Truth: cell[0], Predicted: cell[1]}}}, count)...)
			next = append(next, slices.Repeat([][]Observation{{{Truth: cell[0], Predicted: cell[2]}}}, count)...)
		}
		s := NewScale(Method{Kind: Kind(in.Get("metric").Str), Positive: "1"}, base, next)
		p := stats.Paired{Scorer: s.Scorer, Base: s.Tallies(base), New: s.Tallies(next)}
		return object{"baseline": p.Of(p.Base), "candidate": p.Of(p.New), "delta": p.Delta(), "p_bootstrap": p.Bootstrap().Drop, "p_permutation": p.Permutation().Drop}
	},
	"sign_flip_exact": func(in gjson.Result) any {
		p := pairedMeans(numbers(in.Get("baseline")), numbers(in.Get("candidate")), in.Get("repeats").Num)
		return object{"delta": p.Delta(), "p_worse": p.Permutation().Drop}
	},
}

func orNull(value float64, defined bool) any {
	if !defined {
		return nil
	}
	return value
}

func numbers(list gjson.Result) (values []float64) {
	for _, item := range list.Array() {
		values = append(values, item.Num)
	}
	return values
}

func pairedMeans(before, after []float64, repeats float64) stats.Paired {
	p := stats.Paired{Scorer: stats.Averaged}
	for i := range before {
		p.Base, p.New = append(p.Base, stats.Value(before[i]/repeats)), append(p.New, stats.Value(after[i]/repeats))
	}
	return p
}

func rank(query gjson.Result, method Method) (float64, bool) {
	grades, _ := Grades(query.Get("grades").Raw)
	return Reader{Method: method}.Rank(query.Get("ranked").Raw, grades)
}

func classification(in gjson.Result) any {
	classes, predicted := texts(in.Get("classes")), texts(in.Get("predicted"))
	var all, answered [][]Trial
	confusion := stats.NewConfusion(len(classes), len(classes)+1)
	for i, truth := range texts(in.Get("truth")) {
		trial := []Trial{{Judged: true, Observed: []Observation{{Truth: truth, Predicted: predicted[i]}}}}
		if all = append(all, trial); predicted[i] != "unsure" {
			answered = append(answered, trial)
		}
	}
	measure := func(cases [][]Trial, kind Kind, positive string) Result {
		return (&Definition{Method: Method{Kind: kind, Positive: positive}}).Measure(cases, false)
	}
	figures := func(cases [][]Trial) object {
		perClass, macro := object{}, map[Kind]float64{}
		for _, class := range classes {
			own := object{"support": 0.0}
			for _, kind := range []Kind{Precision, Recall, F1} {
				own[string(kind)] = measure(cases, kind, class).Value
				macro[kind] += *measure(cases, kind, class).Value / float64(len(classes))
			}
			seen := measure(cases, F1, class).Confusion
			for _, count := range seen.Counts[slices.Index(seen.Classes, class)] {
				own["support"] = own["support"].(float64) + count
			}
			perClass[class] = own
		}
		// A run knows only of the classes that some case expects.
		if len(measure(cases, F1, "").Confusion.Classes) == len(classes) {
			for kind := range macro {
				macro[kind] = *measure(cases, kind, "").Value
			}
		}
		return object{"accuracy": measure(cases, Accuracy, "").Value, "per_class": perClass, "macro": macro}
	}
	for column, class := range classes {
		seen := measure(all, F1, class).Confusion
		for i, truth := range seen.Classes {
			confusion[slices.Index(classes, truth)][column] = seen.Counts[i][slices.Index(seen.Classes, class)]
		}
	}
	for i, truth := range texts(in.Get("truth")) {
		if predicted[i] == "unsure" {
			confusion[slices.Index(classes, truth)][len(classes)]++
		}
	}
	result := figures(all)
	result["confusion"], result["coverage"], result["answered_only"] = confusion, float64(len(answered))/float64(len(all)), nil
	if answered != nil {
		result["answered_only"] = figures(answered)
	}
	return result
}

// The section rrf is in the test of vulntriage's package fusion.
func TestCorpusReference(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder that holds stats/")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "stats", "reference.json"))
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for name, compute := range references {
		section := gjson.GetBytes(text, name)
		for _, c := range section.Get("cases").Array() {
			got, err := json.Marshal(compute(c.Get("input")))
			if checked++; err != nil {
				t.Fatal(err)
			}
			leaves(c.Get("expected"), "", func(path string, want gjson.Result) {
				value, accept := gjson.GetBytes(got, path), numbers(c.Get("accept."+path))
				matches := value.Raw == want.Raw
				if accept != nil {
					matches = value.Num >= accept[0] && value.Num <= accept[1]
				} else if want.Type == gjson.Number {
					matches = math.Abs(value.Num-want.Num) <= section.Get("abs_tol").Num+section.Get("rel_tol").Num*math.Abs(want.Num)
				}
				if !matches || value.Type != want.Type {
					t.Errorf("%s %s: %s is %s, want %s", name, c.Get("name"), path, value.Raw, want.Raw)
				}
			})
		}
	}
	if checked != 124 {
		t.Errorf("checked %d cases", checked)
	}
}

func leaves(value gjson.Result, path string, visit func(path string, leaf gjson.Result)) {
	if value.Type != gjson.JSON {
		visit(strings.TrimPrefix(path, "."), value)
		return
	}
	value.ForEach(func(key, item gjson.Result) bool {
		leaves(item, path+"."+key.String(), visit)
		return true
	})
}
