package fix

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// diff is in the form that `git apply` and `patch -p1` take.
func diff(before, after map[string][]byte) string {
	var all strings.Builder
	for _, file := range slices.Sorted(maps.Keys(before)) {
		from := label("a/" + file)
		if before[file] == nil {
			from = "/dev/null"
		}
		// The edits are made for this text, so they cannot fail to apply.
		text, _ := udiff.ToUnified(from, label("b/"+file), string(before[file]), udiff.Lines(string(before[file]), string(after[file])), udiff.DefaultContextLines)
		all.WriteString(text)
	}
	return all.String()
}

func label(file string) string {
	if quoted := strconv.Quote(file); quoted != `"`+file+`"` {
		return quoted
	}
	return file
}
