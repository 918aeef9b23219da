// Package table reads CSV and TSV as people and spreadsheets write them.
//
// It has a scanner of its own because encoding/csv splits unquoted JSON at its
// commas and does not end a row at a lone CR.
package table

import (
	"iter"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

// Table is a header and the rows under it.
type Table struct {
	// Header holds the names of the columns, without padding or unnamed columns.
	Header    []string
	HeaderPos source.Pos

	columns []string // with the unnamed ones
	body    scanner
}

// Row has a cell for each name in the header.
type Row struct {
	Pos   source.Pos
	Cells []string
	// Missing counts the empty cells at the end that the file left out.
	Missing int
}

// Parse finds the separator and the header of UTF-8 text. known says whether a
// cell is a name that the caller expects, which tells the header from a title.
func Parse(file string, text []byte, known func(name string) bool) (*Table, error) {
	found, err := findHeader(file, text, known)
	if err != nil {
		return nil, err
	}
	t := &Table{HeaderPos: found.row.Pos, body: found.after}
	t.body.width = len(found.row.Cells)
	t.body.padded = isPadded(found.row.Cells)
	for _, cell := range found.row.Cells {
		name := trimName(cell)
		t.columns = append(t.columns, name)
		if name != "" {
			t.Header = append(t.Header, name)
		}
	}
	return t, nil
}

// Rows yields each row that is not empty, and stops after an error. Line breaks in a cell are LF.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for body := t.body; !body.done(); {
			row, err := body.row()
			if err == nil && (filled(row.Cells) == 0 || t.repeatsHeader(row)) {
				continue
			}
			if err == nil {
				row, err = t.fit(row)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// repeatsHeader is true where two files were joined.
func (t *Table) repeatsHeader(row Row) bool {
	return len(t.Header) > 1 && slices.EqualFunc(row.Cells, t.columns, func(cell, name string) bool { return trimName(cell) == name })
}

func (t *Table) fit(row Row) (Row, error) {
	cells := make([]string, 0, len(t.Header))
	for i, cell := range row.Cells {
		switch {
		case i < len(t.columns) && t.columns[i] != "":
			cells = append(cells, cell)
		case isEmpty(cell):
		case i < len(t.columns):
			return row, row.Pos.Errorf("column %d holds %q but has no name on line %d; name the column or remove it, "+
				"or put a cell that holds %s in double quotes", i+1, excerpt(cell), t.HeaderPos.Line, separatorName(t.body.separator))
		default:
			return row, row.Pos.Errorf("this row has %d cells and the header on line %d has %d; put a cell that holds %s in double quotes",
				len(row.Cells), t.HeaderPos.Line, len(t.columns), separatorName(t.body.separator))
		}
	}
	return Row{row.Pos, cells[:len(t.Header)], len(t.Header) - len(cells)}, nil
}

// isPadded reports whether the header has a space after each separator, so that the rows will too.
func isPadded(header []string) bool {
	return filled(header) > 1 && !slices.ContainsFunc(header[1:], func(cell string) bool { return cell != "" && cell[0] != ' ' })
}

func trimName(cell string) string {
	return strings.TrimSpace(strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b"))
}

func isEmpty(cell string) bool { return strings.TrimSpace(cell) == "" }

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if !isEmpty(cell) {
			count++
		}
	}
	return count
}

func excerpt(cell string) string {
	const longest = 40
	if len(cell) <= longest {
		return cell
	}
	return strings.ToValidUTF8(cell[:longest], "") + "…"
}

func separatorName(separator byte) string {
	switch separator {
	case ',':
		return "a comma"
	case ';':
		return "a semicolon"
	case '\t':
		return "a tab"
	}
	return `"` + string(separator) + `"`
}
