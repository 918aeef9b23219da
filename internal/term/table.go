package term

import (
	"strings"
	"text/tabwriter"
)

// Table lines up rows of cells, each of which it makes one safe line.
func Table(rows ...[]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = columns.Write([]byte(strings.ReplaceAll(Line(cell), "\t", " ") + "\t")) // A Builder cannot fail.
		}
		_, _ = columns.Write([]byte("\n"))
	}
	_ = columns.Flush()
	lines := strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// Few returns at most that many of the items, and how many it left out.
func Few[T any](items []T, most int) (few []T, more int) {
	return items[:min(most, len(items))], max(0, len(items)-most)
}
