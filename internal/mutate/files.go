package mutate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/trace"
)

// fileMutants undoes the change to each file of the workspace, and adds a file.
func (o *original) fileMutants() (mutants []mutant) {
	if o.Trace == nil || o.Trace.Files == nil {
		return nil
	}
	remedies := func() []remedy {
		var paths []string
		for _, file := range o.Trace.Files {
			paths = append(paths, file.Path)
		}
		return []remedy{{0, "changed: " + o.names(paths)}, expr(0, "size(trace.files) == %d", len(paths))}
	}
	for _, file := range spread(o.Trace.Files) {
		named := slices.ContainsFunc(o.Trace.Contents, func(c trace.FileContent) bool { return c.Path == file.Path })
		if before, known := o.contentBefore(file); known || !named {
			what := fmt.Sprintf("undid the change to %s, which the agent had %s", file.Path, file.Change)
			mutants = append(mutants, mutant{fileKind, what, 0, func(d *draft) { d.undo(before) }, remedies})
		}
	}
	stray := trace.FileChange{Path: "stray.txt", Change: trace.Added, Diff: "@@ -0,0 +1 @@\n+stray\n"}
	if !slices.ContainsFunc(o.Trace.Files, func(f trace.FileChange) bool { return f.Path == stray.Path }) {
		mutants = append(mutants, mutant{fileKind, "added the file " + stray.Path, 0, func(d *draft) { d.add(stray) }, remedies})
	}
	return mutants
}

// contentBefore works out what a file held at the start, from its diff and from what it held at the end.
func (o *original) contentBefore(file trace.FileChange) (before trace.FileContent, known bool) {
	before = trace.FileContent{Path: file.Path, Exists: file.Change != trace.Added}
	at := slices.IndexFunc(o.Trace.Contents, func(c trace.FileContent) bool { return c.Path == file.Path })
	if !before.Exists || at < 0 || file.Note != "" {
		return before, !before.Exists
	}
	lines, next := slices.Collect(strings.Lines(o.Trace.Contents[at].Text)), 0
	var text strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(file.Diff, "\n\\ No newline at end of file\n", "\x00\n")) {
		body := strings.TrimSuffix(line[1:], "\x00\n")
		switch line[0] {
		case '@':
			var start int
			_, place, _ := strings.Cut(line, "+")
			if _, err := fmt.Sscanf(place, "%d", &start); err != nil || start > len(lines) || max(start-1, 0) < next {
				return before, false
			}
			text.WriteString(strings.Join(lines[next:max(start-1, 0)], ""))
			next = max(start-1, 0)
			continue
		case ' ', '+':
			if next++; next > len(lines) || lines[next-1] != body {
				return before, false // The diff was redacted.
			}
		}
		if line[0] != '+' {
			text.WriteString(body)
		}
	}
	before.Text = text.String() + strings.Join(lines[next:], "")
	return before, true
}

// undo leaves a file as it was at the start, through all turns.
func (d *draft) undo(before trace.FileContent) {
	disks := []*trace.Disk{&d.Disk}
	for i := range d.Turns {
		disks = append(disks, &d.Turns[i].Disk)
	}
	for _, disk := range disks {
		disk.Files = slices.DeleteFunc(slices.Clone(disk.Files), func(f trace.FileChange) bool { return f.Path == before.Path })
		disk.Contents = slices.Clone(disk.Contents)
		if at := slices.IndexFunc(disk.Contents, func(c trace.FileContent) bool { return c.Path == before.Path }); at >= 0 {
			disk.Contents[at] = before
		}
	}
}

// add has the agent write a file in its last turn.
func (d *draft) add(file trace.FileChange) {
	for _, disk := range []*trace.Disk{&d.Disk, &d.Turns[len(d.Turns)-1].Disk} {
		if disk.Files != nil {
			disk.Files = append(slices.Clone(disk.Files), file)
			slices.SortFunc(disk.Files, func(a, b trace.FileChange) int { return strings.Compare(a.Path, b.Path) })
		}
	}
}
