// Package fusion merges the rankings of several searches by reciprocal rank, which needs no common scale of scores.
package fusion

import (
	"cmp"
	"slices"
)

// Hit is an item with its fused score.
type Hit[ID cmp.Ordered] struct {
	ID    ID
	Score float64
}

// Fuse scores each item by the sum of 1/(k + rank), with ranks from 1. The best comes first, and of equals the least ID.
func Fuse[ID cmp.Ordered](k int, rankings ...[]ID) []Hit[ID] {
	ranks := map[ID][]int{}
	for _, ranking := range rankings {
		seen := map[ID]bool{}
		for i, id := range ranking {
			if !seen[id] {
				ranks[id], seen[id] = append(ranks[id], i+1), true
			}
		}
	}
	hits := make([]Hit[ID], 0, len(ranks))
	for id, own := range ranks {
		hit := Hit[ID]{ID: id}
		// In one order, so that the same ranks round to the same score.
		for _, rank := range slices.Sorted(slices.Values(own)) {
			hit.Score += 1 / float64(k+rank)
		}
		hits = append(hits, hit)
	}
	slices.SortFunc(hits, func(a, b Hit[ID]) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return hits
}
