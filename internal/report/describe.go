package report

import (
	"bufio"
	"strings"

	"github.com/offbook-dev/offbook/internal/run"
)

// Describe returns the plain report of one case, for another test runner to show.
func Describe(result *run.Case) string {
	var text strings.Builder
	t := &Terminal{out: bufio.NewWriter(&text)}
	t.printDetail(result)
	_ = t.out.Flush() // A Builder cannot fail.
	return strings.TrimSpace(strings.ReplaceAll(text.String(), "\n"+margin, "\n"))
}
