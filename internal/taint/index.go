package taint

import "math/bits"

const (
	// anchor is the length in bytes from which a piece is found anywhere, and not only as whole words.
	anchor     = 12
	longestKey = anchor + 63
)

// index finds pieces by their squashed text. The work at each place in a text has a fixed bound.
type index struct {
	pieces map[string]*piece
	// lengths has, for the start of each long key, a bit for each length past anchor that such a key has.
	lengths map[string]uint64
}

func newIndex() index { return index{map[string]*piece{}, map[string]uint64{}} }

// add returns the new piece, or nil if the key has one.
func (x index) add(key, text string) *piece {
	key = key[:min(len(key), longestKey)]
	if x.pieces[key] != nil {
		return nil
	}
	if len(key) >= anchor {
		x.lengths[key[:anchor]] |= 1 << (len(key) - anchor)
	}
	x.pieces[key] = &piece{text: text}
	return x.pieces[key]
}

func (x index) search(s squashed, found func(*piece)) {
	try := func(start, end int) {
		if p := x.pieces[s.text[start:end]]; p != nil {
			found(p)
		}
	}
	edge := s.edges()
	for start := range len(s.text) {
		for end := start + shortest; edge[start] && end < start+anchor && end <= len(s.text); end++ {
			if edge[end] {
				try(start, end)
			}
		}
		if start+anchor > len(s.text) {
			continue
		}
		for lengths := x.lengths[s.text[start:start+anchor]]; lengths != 0; lengths &= lengths - 1 {
			if end := start + anchor + bits.TrailingZeros64(lengths); end <= len(s.text) {
				try(start, end)
			}
		}
	}
}
