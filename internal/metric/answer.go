package metric

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/stats"
)

// LongestClass is in bytes. Anything longer is prose.
const LongestClass = 200

// highestGrade keeps an exponential gain finite.
const highestGrade = 100

// Class returns the name of a class without its letter case, spacing, quotes and full stop.
func Class(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if bare := strings.Trim(strings.TrimRight(text, "."), "\"'`*"); bare != "" {
		text = strings.TrimRight(bare, ".")
	}
	return strings.ToLower(text)
}

// Reader finds the class or the ranking in an answer.
type Reader struct {
	Method
	// Compiled is the Pattern, or nil.
	Compiled *regexp.Regexp
}

// find returns the texts that the path and the pattern pick.
func (r Reader) find(answer string) []string {
	found := []string{answer}
	if r.Path != "" {
		found = nil
		if document := unfenced(answer); jsontext.IsDocument(document) {
			found = texts(gjson.Get(document, r.Path))
		}
	}
	if r.Compiled == nil {
		return found
	}
	var matches []string
	for _, text := range found {
		for _, groups := range r.Compiled.FindAllStringSubmatch(text, -1) {
			matches = append(matches, groups[min(1, len(groups)-1)])
		}
	}
	return matches
}

var codeFence = regexp.MustCompile("(?s)^```\\w*\\s*\\n(.*)```$")

// unfenced returns what is inside a text that is one code fence, or else the text.
func unfenced(text string) string {
	return strings.TrimSpace(codeFence.ReplaceAllString(strings.TrimSpace(text), "$1"))
}

func texts(value gjson.Result) (found []string) {
	for _, item := range value.Array() {
		if item.Type == gjson.String {
			found = append(found, strings.TrimSpace(item.Str))
		} else {
			found = append(found, item.Raw)
		}
	}
	return found
}

// Predicted returns the class that an answer names. One that names none, or two, gives "".
func (r Reader) Predicted(answer string) (class string) {
	for i, text := range r.find(answer) {
		if i > 0 && Class(text) != class {
			return ""
		}
		class = Class(text)
	}
	if len(class) > LongestClass {
		return ""
	}
	return class
}

var listMark = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+`)

// items reads a JSON list, or else lines, or else one line with commas, semicolons or bars.
// Bullets or numbers are not part of the items if all have them.
func items(text string) (found []string) {
	text = unfenced(text)
	if strings.HasPrefix(text, "[") && jsontext.IsDocument(text) {
		return texts(gjson.Parse(text))
	}
	breaks := ",;|"
	if strings.Contains(text, "\n") {
		breaks = "\n"
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(breaks, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
	}
	if !slices.ContainsFunc(found, func(item string) bool { return !listMark.MatchString(item) }) {
		for i, item := range found {
			found[i] = listMark.ReplaceAllString(item, "")
		}
	}
	return found
}

// Grades reads `expected` as the relevant items, or as a mapping from items to their grades.
func Grades(expected string) (map[string]float64, error) {
	grades := map[string]float64{}
	if expected = strings.TrimSpace(expected); !strings.HasPrefix(expected, "{") || !jsontext.IsDocument(expected) {
		for _, item := range items(expected) {
			grades[item] = 1
		}
		return grades, nil
	}
	for item, grade := range gjson.Parse(expected).Map() {
		if grade.Type != gjson.Number || grade.Num < 0 || grade.Num > highestGrade {
			return nil, errors.New("`expected` must list the relevant items, or map each to a grade from 0 to 100")
		}
		grades[strings.TrimSpace(item)] = grade.Num
	}
	return grades, nil
}

// Rank scores an answer as a ranking. There is no score if nothing is relevant.
func (r Reader) Rank(answer string, grades map[string]float64) (score float64, defined bool) {
	ranking := stats.Ranking{Ranked: r.find(answer), Grades: grades}
	if r.Path == "" && r.Compiled == nil {
		ranking.Ranked = items(answer)
	}
	score, defined = ranking.Recall(r.K)
	switch r.Kind {
	case MRR:
		score = ranking.ReciprocalRank(r.K)
	case NDCG:
		score = ranking.NDCG(r.K, r.Exponential)
	}
	return score, defined
}
