package workspace

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/offbook-dev/offbook/internal/trace"
)

// Bounds on the diff of one file, and of all together.
const (
	longestDiff = 64 << 10
	mostDiff    = 1 << 20
)

// Changes lists what differs between two snapshots. The texts pass through scrub before
// they are compared, since a secret that a diff had cut or marked would no longer be recognised.
func (f *Folders) Changes(before, after Snapshot, scrub func(string) string) []trace.FileChange {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	changes, room := []trace.FileChange{}, mostDiff
	for _, name := range slices.Compact(names) {
		old, now := before[name], after[name]
		change := trace.FileChange{Path: name, Change: trace.Modified}
		var notes []string
		switch {
		case old == nil:
			change.Change = trace.Added
		case now == nil:
			change.Change = trace.Deleted
		case old.mode == now.mode && old.sum == now.sum:
			continue
		case old.mode != now.mode:
			notes = append(notes, fmt.Sprintf("mode %s to %s", old.mode, now.mode))
		}
		if change.Change != trace.Modified || old.sum != now.sum {
			var note string
			if change.Diff, note = f.diff(name, old, now, min(room, longestDiff), scrub); note != "" {
				notes = append(notes, note)
			}
			room -= len(change.Diff)
		}
		change.Note = strings.Join(notes, "; ")
		changes = append(changes, change)
	}
	return changes
}

func (f *Folders) diff(name string, old, now *state, room int, scrub func(string) string) (diff, note string) {
	const leastRoom = 1 << 10
	if room < leastRoom {
		return "", tooMuch
	}
	after, note := f.text(name, now)
	if note != "" {
		return "", note
	}
	before, note := f.text(name, old)
	switch {
	case note != "":
		return "", note
	case before == after:
		return "", "empty"
	}
	if before, after = scrub(before), scrub(after); before == after {
		return "", "changed only in a part that is redacted"
	}
	_, diff, _ = strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n")
	if len(diff) > room {
		return strings.Clone(diff[:strings.LastIndexByte(diff[:room], '\n')+1]), "the diff is cut short"
	}
	return diff, ""
}

const tooMuch = "no diff, as so much changed"

// text returns one side of a diff, or else why there is none.
func (f *Folders) text(name string, s *state) (text, note string) {
	switch {
	case s == nil:
		return "", ""
	case s.unreadable:
		return "", "unreadable"
	case s.mode&fs.ModeSymlink != 0:
		return "link to " + string(s.data) + "\n", ""
	case !s.mode.IsRegular():
		return "", "not a file"
	case s.size > longestText:
		return "", fmt.Sprintf("%d bytes, too long for a diff", s.size)
	}
	data := s.data
	if data == nil {
		if data = f.originalData(name); sha256.Sum256(data) != s.sum {
			return "", tooMuch
		}
	}
	if !isText(data) {
		return "", fmt.Sprintf("binary, %d bytes", s.size)
	}
	return string(data), ""
}

// originalData spares the memory that a copy of every file would take. The caller checks the digest.
func (f *Folders) originalData(name string) []byte {
	root, err := os.OpenRoot(f.original)
	if err != nil {
		return nil
	}
	defer root.Close()
	data, _ := readText(root, name)
	return data
}
