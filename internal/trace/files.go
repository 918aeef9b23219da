package trace

import (
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/term"
)

// Disk is what became of the workspace, in a case or in one turn.
type Disk struct {
	// Files is sorted by path. It is nil if there is no workspace, and empty if nothing changed.
	Files []FileChange `json:"files,omitzero"`
	// Contents holds the files that checks name, as the agent left them.
	Contents []FileContent `json:"contents,omitempty"`
}

// The ways in which a file changes.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// FileChange is a file or link that the agent added, modified or deleted.
type FileChange struct {
	// Path is from the top of the workspace, with forward slashes.
	Path   string `json:"path"`
	Change string `json:"change"`
	// Diff holds the hunks of a unified diff.
	Diff string `json:"diff"`
	// Note says what Diff cannot, such as that the file is binary.
	Note string `json:"note,omitempty"`
}

// FileContent is what a path held.
type FileContent struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
	Text   string `json:"text,omitempty"`
	// Unread says why there is no Text, and reads on from the path.
	Unread string `json:"unread,omitempty"`
}

// ShowFiles returns the changes for a person. Unless whole is set, long lists and diffs are cut.
func (d *Disk) ShowFiles(whole bool) string {
	const mostFiles, mostLines, longestLine = 10, 20, 200
	var lines []string
	for i, file := range d.Files {
		if i == mostFiles && !whole {
			lines = append(lines, fmt.Sprintf("… %s; --verbose shows all", term.Count(len(d.Files)-i, "more file")))
			break
		}
		heading := fmt.Sprintf("%-*s%s", labelWidth, file.Change, file.Path)
		if file.Note != "" {
			heading += " (" + file.Note + ")"
		}
		lines = append(lines, term.Line(heading))
		shown := 0
		for line := range strings.Lines(file.Diff) {
			if shown++; shown > mostLines && !whole {
				lines = append(lines, "  … --verbose shows the rest")
				break
			}
			if line = strings.TrimRight(line, "\r\n"); !whole {
				line = term.Clip(line, longestLine)
			}
			lines = append(lines, term.Indent("  | ", term.Safe(line)))
		}
	}
	return strings.Join(lines, "\n")
}
