package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/kit/evidence"
)

// Source is a quote, as its help page has it.
type Source struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Quote string `json:"quote"`
}

var (
	citedQuote = regexp.MustCompile(`["“]([^"“”]+)["”][.,]? ?\[([^\[\]\n]+)\]`)
	// One or two words in quotation marks are a name, unless they cite a page.
	quotedName = regexp.MustCompile(`["“][\w.,-]{1,11}(?: [\w.,-]{1,11})?["”]`)
	quoting    = regexp.MustCompile(`(?m)["“”„«»「」]|^ *>`)
)

// Sources returns the quotes of a reply that are in the pages that they cite. It is ok only if the
// reply quotes nothing else.
func Sources(text string, pages map[string]broadband.Page) (sources []Source, ok bool) {
	ok = true
	for _, match := range citedQuote.FindAllStringSubmatch(text, -1) {
		page := pages[match[2]]
		start, end, found := evidence.Find(page.Text, strings.TrimRight(match[1], ".,"))
		ok = ok && found
		if source := (Source{page.ID, page.Title, page.Text[start:end]}); found && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	rest := quotedName.ReplaceAllString(citedQuote.ReplaceAllString(text, ""), "")
	return sources, ok && !quoting.MatchString(rest)
}
