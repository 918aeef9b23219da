package source

import (
	"fmt"
	"strings"
)

const mostListed = 20

// Suggest ends a message about an unknown word: with the known one that was
// probably meant, or else with the known ones.
func Suggest(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > mostListed:
		return "choose from " + strings.Join(known[:mostListed], ", ") + ", …"
	}
	return "choose from " + strings.Join(known, ", ")
}

// Nearest returns the known word that word is most likely a typo of.
func Nearest(word string, known []string) (nearest string, ok bool) {
	typed := []rune(strings.ToLower(word))
	best := max(1, min(len(typed)/3, 4)) + 1
	for _, candidate := range known {
		letters := []rune(strings.ToLower(candidate))
		if len(letters)-len(typed) >= best || len(typed)-len(letters) >= best {
			continue
		}
		if edits := editDistance(typed, letters); edits < best {
			best, nearest, ok = edits, candidate, true
		}
	}
	return nearest, ok
}

// OneEditApart reports whether adding, dropping or changing one letter, or swapping two, makes a into b.
func OneEditApart(a, b string) bool { return editDistance([]rune(a), []rune(b)) == 1 }

// editDistance counts a swap of neighbours as one edit, since that is the commonest typo.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
