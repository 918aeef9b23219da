package fake

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

const mostPages = 3

var stopWords = strings.Fields("a an and are can do for how i if in is it my of on or the to we what you your")

// Search ranks the pages by the words of the query that they hold. A word in the title counts more.
func (*Company) Search(_ context.Context, query string) ([]broadband.Page, error) {
	wanted, scores := words(query), map[string]int{}
	found := []broadband.Page{}
	for _, page := range pages {
		scores[page.ID] = 2*shared(wanted, words(page.Title)) + shared(wanted, words(page.Text))
		if scores[page.ID] > 0 {
			found = append(found, page)
		}
	}
	slices.SortStableFunc(found, func(a, b broadband.Page) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return found[:min(len(found), mostPages)], nil
}

func words(text string) map[string]bool {
	text = strings.ReplaceAll(strings.ToLower(text), "wi-fi", "wifi")
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !slices.Contains(stopWords, word) {
			set[strings.TrimSuffix(word, "s")] = true
		}
	}
	return set
}

func shared(a, b map[string]bool) (count int) {
	for word := range a {
		if b[word] {
			count++
		}
	}
	return count
}
