package gateway

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

var idStandIn = regexp.MustCompile(`<id (last|[1-9]\d{0,3})>`)

// withIDs returns a step in which <id N> is the Nth of the ids that match.bind finds in the request.
func withIDs(step suite.Step, bind []*regexp.Regexp, messages []llm.Message) (_ *suite.Step, err error) {
	if len(bind) == 0 {
		return &step, nil
	}
	ids := distinctIDs(bind, allText(messages))
	fill := func(text string, spell func(id string) string) string {
		return idStandIn.ReplaceAllStringFunc(text, func(standIn string) string {
			place, _ := strconv.Atoi(idStandIn.FindStringSubmatch(standIn)[1])
			if place = cmp.Or(place, len(ids)); place == 0 || place > len(ids) {
				err = step.Pos.Errorf("this step uses %s, but match.bind finds %s in the request", standIn, term.Count(len(ids), "id"))
				return standIn
			}
			return spell(ids[place-1])
		})
	}
	step.Say, step.Calls = fill(step.Say, func(id string) string { return id }), slices.Clone(step.Calls)
	for i := range step.Calls {
		step.Calls[i].Args = []byte(fill(string(step.Calls[i].Args), func(id string) string {
			quoted, _ := jsontext.Marshal(id) // Text always can be.
			return string(quoted[1 : len(quoted)-1])
		}))
	}
	return &step, err
}

func distinctIDs(bind []*regexp.Regexp, body string) (ids []string) {
	var places [][]int
	for _, pattern := range bind {
		places = append(places, pattern.FindAllStringIndex(body, -1)...)
	}
	slices.SortStableFunc(places, func(a, b []int) int { return a[0] - b[0] })
	seen := map[string]bool{}
	for _, place := range places {
		if id := body[place[0]:place[1]]; !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

func allText(messages []llm.Message) string {
	var texts []string
	for _, message := range messages {
		for _, part := range message.Parts {
			if texts = append(texts, part.Text); part.Result != nil {
				texts = append(texts, part.Result.Text)
			}
		}
	}
	return strings.Join(texts, "\n")
}
