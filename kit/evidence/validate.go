package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// A Citation claims that a quote is in certain lines of a file.
type Citation struct {
	File    string `json:"file"`     // relative, with forward slashes
	Line    int    `json:"line"`     // the first line, counted from 1
	EndLine int    `json:"end_line"` // the last line; 0 means the same as Line
	Quote   string `json:"quote"`
}

// Every error from [Validate] wraps exactly one of these.
var (
	ErrPath       = errors.New("bad path")
	ErrOutside    = errors.New("a symbolic link may lead outside the source")
	ErrNoFile     = errors.New("no such file")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file too large")
	ErrUnreadable = errors.New("cannot be read") // also wraps the file system's error
	ErrLines      = errors.New("bad line range")
	ErrEmptyQuote = errors.New("empty quote")
	ErrNoMatch    = errors.New("quote not found")
)

// Validate returns nil if c's quote lies wholly within the lines that it cites.
// Otherwise the error's text is a reason to give to whoever made the citation.
// It holds nothing of the file's content.
//
// The file must be a regular one of at most 16 MiB. Lines end at LF or CRLF. A
// byte order mark is dropped, and UTF-16 that starts with one is decoded.
//
// Validate lists each folder on the way to the file, so it sees links, pipes and
// devices before it opens anything, and names must have the right case on every
// system. It follows a link only if that is relative and stays inside fsys,
// which must then be an [fs.ReadLinkFS]. If others can change the files during
// the call, pass [os.Root.FS], and not [os.DirFS], so that a link swapped in
// after the listing cannot lead outside either.
func Validate(fsys fs.FS, c Citation) error {
	if err := validate(fsys, c); err != nil {
		return fmt.Errorf("%.200q: %w", c.File, err)
	}
	return nil
}

func validate(fsys fs.FS, c Citation) error {
	first, last := c.Line, cmp.Or(c.EndLine, c.Line)
	if first < 1 {
		return fmt.Errorf("%w: it starts at line %d, but lines are counted from 1", ErrLines, first)
	}
	if last < first {
		return fmt.Errorf("%w: it ends at line %d, before it starts at line %d", ErrLines, last, first)
	}
	if strings.TrimSpace(c.Quote) == "" {
		return fmt.Errorf("%w: copy the text from the cited lines", ErrEmptyQuote)
	}
	text, err := read(fsys, c.File)
	if err != nil {
		return err
	}
	cited, count := cutLines(text, first, last)
	if count < last {
		return fmt.Errorf("%w: it ends at line %d, but the file ends at line %d", ErrLines, last, count)
	}
	if Contains(cited, c.Quote) {
		return nil
	}
	advice := "copy the text exactly, in whole words, with nothing left out"
	if start, end, ok := Find(text, c.Quote); ok {
		advice = "it is in " + lineRange(lineAt(text, start), lineAt(text, end))
	}
	return fmt.Errorf("%w in %s: %s", ErrNoMatch, lineRange(first, last), advice)
}

// cutLines returns lines first to last of text, and the number of lines in text.
func cutLines(text string, first, last int) (cut string, count int) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		count++
		if first <= count && count <= last {
			out.WriteString(line)
		}
	}
	return out.String(), count
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

func lineRange(first, last int) string {
	if first == last {
		return fmt.Sprintf("line %d", first)
	}
	return fmt.Sprintf("lines %d-%d", first, last)
}
