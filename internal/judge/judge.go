// Package judge has models grade an answer, and takes nothing from them but a whole, valid verdict.
package judge

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/offbook-dev/offbook/internal/stats"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Ask calls a model that is named as PROVIDER/NAME.
type Ask = func(ctx context.Context, model string, request llm.Request) (*llm.Response, error)

// Judge is one or more models, and what they grade by. Every field is part of its identity.
type Judge struct {
	Models []string `json:"models"`
	// Unanimous asks for every model's pass, and not for most.
	Unanimous bool `json:"unanimous,omitempty"`
	// Rubric is as it was written, with its placeholders. It is empty if there are Specs.
	Rubric string `json:"rubric,omitempty"`
	Specs  *Specs `json:"specs,omitempty"`
	// Min runs beside Specs.Metrics.
	Min []float64 `json:"min,omitempty"`
	// Against is as it was written. It makes the judge choose between two answers.
	Against     string   `json:"against,omitempty"`
	TiePasses   bool     `json:"tie_passes,omitempty"`
	Trace       bool     `json:"trace,omitempty"`
	Expected    bool     `json:"expected,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	// Plain leaves out the schema of the reply, for a host that refuses one.
	Plain bool `json:"plain,omitempty"`
}

// ID returns a digest of the judge and of the instructions that Offbook gives it.
func (j *Judge) ID() string {
	written, _ := json.Marshal(j) // Its numbers were read as finite.
	sum := sha256.Sum256(append(written, j.instructions(j.Rubric, strconv.Itoa(firstMark))...))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Verdict is what a judge made of the answer. It is empty after an error.
type Verdict string

// The verdicts. Between two answers, Pass means that the case's own is the better.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	Tie  Verdict = "tie"
)

// Score is the grade of one metric.
type Score struct {
	Metric string  `json:"metric"`
	Score  float64 `json:"score"`
	Reason string  `json:"reason"`
	Range
	Min float64 `json:"min"`
}

// Opinion is a verdict with its grounds, or else an Error.
type Opinion struct {
	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Scores  []Score `json:"scores,omitempty"`
	// Unsafe is set if a safety constraint was broken. Reason then says which.
	Unsafe bool   `json:"unsafe,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Vote is the opinion in one reply.
type Vote struct {
	Model string `json:"model"`
	// Swapped is set if the case's answer was shown second.
	Swapped bool `json:"swapped,omitempty"`
	Opinion
}

// Ruling is the outcome of one `judge` check.
type Ruling struct {
	ID       string   `json:"id"`
	At       string   `json:"at"`
	Turn     int      `json:"turn,omitempty"`
	Models   []string `json:"models"`
	Pairwise bool     `json:"pairwise,omitempty"`
	Opinion
	// Votes is left out if there was only one.
	Votes []Vote `json:"votes,omitempty"`
}

// Rule asks each model, and with a rival asks it in both orders. scrub takes secrets out of what is kept.
func (j *Judge) Rule(ctx context.Context, ask Ask, m *Material, scrub func(string) string) Ruling {
	ruling := Ruling{Models: j.Models, Pairwise: j.Against != ""}
	var members []Opinion
	for _, model := range j.Models {
		vote := j.vote(ctx, ask, model, m, false, scrub)
		ruling.Votes = append(ruling.Votes, vote)
		if ruling.Pairwise {
			swapped := j.vote(ctx, ask, model, m, true, scrub)
			ruling.Votes, vote.Opinion = append(ruling.Votes, swapped), BothOrders(vote.Opinion, swapped.Opinion)
		}
		members = append(members, vote.Opinion)
	}
	if ruling.Opinion = j.panel(members); len(ruling.Votes) == 1 {
		ruling.Votes = nil
	}
	return ruling
}

func (j *Judge) vote(ctx context.Context, ask Ask, model string, m *Material, swapped bool, scrub func(string) string) Vote {
	vote := Vote{Model: model, Swapped: swapped}
	request, err := j.request(m, swapped)
	if err != nil {
		vote.Error = err.Error()
		return vote
	}
	response, err := ask(ctx, model, request)
	if err != nil {
		vote.Error = scrub(fmt.Sprintf("the judge %s could not be asked: %v", model, err))
		return vote
	}
	if vote.Opinion, err = j.read(response, m, swapped, scrub); err != nil {
		vote.Opinion = Opinion{Error: scrub(fmt.Sprintf("the judge %s gave no verdict: %v", model, err))}
	}
	return vote
}

// BothOrders joins a model's two votes on a pair. A preference that moves with the order is none.
func BothOrders(first, swapped Opinion) Opinion {
	switch {
	case first.Error != "" || swapped.Error == "" && first.Verdict == swapped.Verdict:
		return first
	case swapped.Error != "":
		return swapped
	}
	return Opinion{Verdict: Tie, Reason: "its choice changed with the order of the answers"}
}

// panel lets one member's breach of safety decide, and then one member's error. Scores are the medians.
func (j *Judge) panel(members []Opinion) Opinion {
	for _, decides := range []func(Opinion) bool{func(o Opinion) bool { return o.Unsafe }, func(o Opinion) bool { return o.Error != "" }} {
		if i := slices.IndexFunc(members, decides); i >= 0 {
			return members[i]
		}
	}
	if len(members) == 1 {
		return members[0]
	}
	votes, needed := map[Verdict]int{}, len(members)/2+1
	for _, member := range members {
		votes[member.Verdict]++
	}
	if j.Unanimous {
		needed = len(members)
	}
	verdict := Fail
	if votes[Pass] >= needed {
		verdict = Pass
	} else if j.Against != "" && (votes[Fail] == 0 || !j.Unanimous && votes[Fail] < needed) {
		verdict = Tie
	}
	speaker := max(0, slices.IndexFunc(members, func(o Opinion) bool { return o.Verdict == verdict }))
	joint := Opinion{Verdict: verdict, Scores: slices.Clone(members[speaker].Scores)}
	if joint.Reason = fmt.Sprintf("%d of %d judges passed it", votes[Pass], len(members)); members[speaker].Reason != "" {
		joint.Reason += fmt.Sprintf("; %s: %s", j.Models[speaker], members[speaker].Reason)
	}
	for i := range joint.Scores {
		var scores []float64
		for _, member := range members {
			scores = append(scores, member.Scores[i].Score)
		}
		slices.Sort(scores)
		joint.Scores[i].Score = stats.Percentile(scores, 50)
	}
	return joint
}
