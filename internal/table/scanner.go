package table

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

const (
	// mostColumns is Excel's own limit.
	mostColumns = 16384
	// mostSearches keeps a row of brackets that never close from taking quadratic time.
	mostSearches = 256
)

// scanner reads rows. A copy of it reads on from the same place.
type scanner struct {
	text      []byte
	at        int
	pos       source.Pos
	separator byte
	// width is the number of cells in the header, once that is known.
	width int
	// padded is true if the spaces around a cell are layout, not data.
	padded bool

	// splitBrackets reads brackets as ordinary text, unless they are JSON with a string in it.
	splitBrackets bool
	// joined is a cell of this row that only such brackets held together.
	joined string
	// searches counts this row's searches for a closing bracket.
	searches int
}

func (s *scanner) done() bool { return s.at >= len(s.text) }

func (s *scanner) row() (Row, error) {
	if err := source.StrayMarker(s.pos, s.text[s.at:]); err != nil {
		return Row{}, err
	}
	split := *s
	row, err := s.cells()
	if err != nil || s.joined == "" || len(row.Cells) == s.width {
		return row, err
	}
	split.splitBrackets = true
	if other, err := split.cells(); err == nil && len(other.Cells) == s.width {
		return row, row.Pos.Errorf("%s could be one cell or several; put each cell in double quotes", excerpt(s.joined))
	}
	return row, nil
}

func (s *scanner) cells() (Row, error) {
	row := Row{Pos: s.pos, Cells: make([]string, 0, s.width)}
	s.joined, s.searches = "", 0
	for len(row.Cells) < mostColumns {
		cell, err := s.cell()
		if err != nil {
			return row, err
		}
		row.Cells = append(row.Cells, cell)
		if s.done() || s.text[s.at] != s.separator {
			s.endLine()
			return row, nil
		}
		s.at++
	}
	return row, row.Pos.Errorf("this row has more than %d cells; is a line break or a quote missing?", mostColumns)
}

func (s *scanner) endLine() {
	if bytes.HasPrefix(s.text[s.at:], []byte("\r\n")) {
		s.at++
	}
	s.at++
	s.pos.Line++
}

// cell reads up to the next separator or line end.
func (s *scanner) cell() (string, error) {
	first := s.skipSpaces(s.at)
	end := s.plainEnd(first)
	switch {
	case first == end:
	case s.text[first] == '"':
		if cell, ok, err := s.quoted(first); ok || err != nil {
			return cell, err
		}
	case s.text[first] == '{' || s.text[first] == '[':
		end = max(end, s.bracketedEnd(first, end))
	}
	cell := string(s.text[s.at:end])
	s.at = end
	if s.padded {
		cell = strings.Trim(cell, " ")
	}
	return cell, nil
}

// quoted reads a cell in quotes. It is not ok if the quotes are part of a plain cell.
func (s *scanner) quoted(open int) (cell string, ok bool, err error) {
	closing := s.closingQuote(open + 1)
	if closing >= 0 && s.endsCell(closing+1) {
		return strings.ReplaceAll(s.take(open, closing), `""`, `"`), true, nil
	}
	// Quotes were put around JSON without doubling the ones in it.
	if end := s.closingBracket(open + 1); end > 0 && bytes.HasPrefix(s.text[end:], []byte(`"`)) &&
		s.endsCell(end+1) && json.Valid(s.text[open+1:end]) {
		return s.take(open, end), true, nil
	}
	switch {
	case closing < 0:
		return "", false, s.pos.Errorf(`a quote opens a cell and is never closed; close it, and double each quote inside ("")`)
	case closing < s.plainEnd(open):
		return "", false, nil // as in: "Hello" she said
	}
	return "", false, s.pos.Errorf(`text follows the quote that closes the cell %q; double each quote inside a quoted cell ("")`,
		excerpt(string(s.text[open+1:closing])))
}

// take returns what is between two quotes, and moves to the end of the cell.
func (s *scanner) take(open, closing int) string {
	cell := strings.ReplaceAll(strings.ReplaceAll(string(s.text[open+1:closing]), "\r\n", "\n"), "\r", "\n")
	s.pos.Line += strings.Count(cell, "\n")
	s.at = s.skipSpaces(closing + 1)
	return cell
}

func (s *scanner) closingQuote(at int) int {
	for {
		skip := bytes.IndexByte(s.text[at:], '"')
		if skip < 0 {
			return -1
		}
		if at += skip; !bytes.HasPrefix(s.text[at:], []byte(`""`)) {
			return at
		}
		at += len(`""`)
	}
}

// bracketedEnd returns the end of a cell that is all one list or mapping, or else 0.
func (s *scanner) bracketedEnd(open, plainEnd int) int {
	end := s.closingBracket(open)
	if end <= plainEnd || !s.endsCell(end) {
		return 0
	}
	if span := s.text[open:end]; !bytes.Contains(span, []byte(`"`)) || !json.Valid(span) {
		if s.splitBrackets {
			return 0
		}
		s.joined = string(span)
	}
	return s.skipSpaces(end)
}

// closingBracket returns the offset after the bracket, on the same line, that closes the one at open, or else 0.
func (s *scanner) closingBracket(open int) int {
	if s.searches++; s.searches > mostSearches || open >= len(s.text) || s.text[open] != '{' && s.text[open] != '[' {
		return 0
	}
	depth, inString := 0, false
	for at := open; at < len(s.text) && !isLineEnd(s.text[at]); at++ {
		switch b := s.text[at]; {
		case b == '"':
			inString = !inString
		case inString && b == '\\' && at+1 < len(s.text) && !isLineEnd(s.text[at+1]):
			at++
		case inString:
		case b == '\t' && s.separator == '\t':
			return 0
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

func (s *scanner) plainEnd(at int) int {
	for at < len(s.text) && s.text[at] != s.separator && !isLineEnd(s.text[at]) {
		at++
	}
	return at
}

func (s *scanner) endsCell(at int) bool {
	at = s.skipSpaces(at)
	return at == len(s.text) || s.text[at] == s.separator || isLineEnd(s.text[at])
}

func (s *scanner) skipSpaces(at int) int {
	for at < len(s.text) && s.text[at] == ' ' {
		at++
	}
	return at
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }
