package evidence

import "strings"

// Contains reports whether quote is in source.
func Contains(source, quote string) bool {
	_, count := search(source, quote)
	return count > 0
}

// Find returns the first place where quote is in source, as source[start:end].
// That text has no white space at either end.
func Find(source, quote string) (start, end int, ok bool) {
	first, count := search(source, quote)
	if count == 0 {
		return 0, 0, false
	}
	index := 0
	scan(source, func(from, to int) {
		if index == first {
			start = from
		}
		index++
		if index == first+count {
			end = to
		}
	})
	return start, end, true
}

// search returns the index of the first of source's tokens that quote matches,
// and how many it matches.
func search(source, quote string) (first, count int) {
	needle := canonical(quote)
	before, _, found := strings.Cut(canonical(source), needle)
	if !found {
		return 0, 0
	}
	return strings.Count(before, "\n"), strings.Count(needle, "\n") - 1
}

// canonical puts a newline on both sides of every token, so that one search for
// a substring finds whole tokens only.
func canonical(text string) string {
	var out strings.Builder
	out.WriteByte('\n')
	scan(text, func(start, end int) {
		out.WriteString(text[start:end])
		out.WriteByte('\n')
	})
	return out.String()
}
