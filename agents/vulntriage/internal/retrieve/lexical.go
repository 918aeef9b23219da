package retrieve

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/repo"
)

const (
	chunkLines = 25
	// BM25's usual constants.
	saturation, lengthWeight = 1.2, 0.75
)

// Lexical ranks windows of the repository's own code by BM25. It reads the code when it is first asked.
type Lexical struct {
	tree *repo.Tree

	once     sync.Once
	err      error
	chunks   []Chunk
	lengths  []int
	words    int
	postings map[string][]posting
}

type posting struct{ chunk, count int32 }

// NewLexical returns a retriever of the tree.
func NewLexical(tree *repo.Tree) *Lexical {
	return &Lexical{tree: tree, postings: map[string][]posting{}}
}

var (
	identifier = regexp.MustCompile(`[\pL\pN_]{2,}`)
	wordPart   = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
)

// terms counts each identifier whole, and the words that it is made of.
func terms(text string) map[string]int32 {
	counts := map[string]int32{}
	for _, name := range identifier.FindAllString(text, -1) {
		lower := strings.ToLower(name)
		if counts[lower]++; lower == name && !strings.Contains(name, "_") {
			continue
		}
		for _, part := range wordPart.FindAllString(name, -1) {
			if len(part) > 1 && len(part) < len(name) {
				counts[strings.ToLower(part)]++
			}
		}
	}
	return counts
}

func (l *Lexical) index(ctx context.Context) error {
	for _, name := range l.tree.Files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !IsCode(name) {
			continue
		}
		lines, err := readLines(l.tree, name)
		for first := 0; err == nil && first < len(lines); first += chunkLines {
			chunk, length := Chunk{name, first + 1, lines[first:min(len(lines), first+chunkLines)]}, 0
			for term, count := range terms(strings.Join(chunk.Lines, "\n")) {
				l.postings[term], length = append(l.postings[term], posting{int32(len(l.chunks)), count}), length+int(count)
			}
			l.chunks, l.lengths, l.words = append(l.chunks, chunk), append(l.lengths, length), l.words+length
		}
	}
	return nil
}

// Retrieve takes the query as plain words.
func (l *Lexical) Retrieve(ctx context.Context, query string, most int) ([]Chunk, error) {
	if l.once.Do(func() { l.err = l.index(ctx) }); l.err != nil {
		return nil, l.err
	}
	scores, total := map[int32]float64{}, float64(len(l.chunks))
	for _, term := range slices.Sorted(maps.Keys(terms(query))) {
		holders := float64(len(l.postings[term]))
		rarity := math.Log(1 + (total-holders+0.5)/(holders+0.5))
		for _, p := range l.postings[term] {
			count, length := float64(p.count), float64(l.lengths[p.chunk])*total/float64(l.words)
			scores[p.chunk] += rarity * count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*length))
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	var found []Chunk
	for _, place := range best[:min(most, len(best))] {
		found = append(found, l.chunks[place])
	}
	return found, nil
}
