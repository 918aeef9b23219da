package chat

import (
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	openTag  = "<think>"
	closeTag = "</think>"
	spaces   = " \t\r\n"
	// maxLead is how much white space may stand before the opening tag.
	maxLead = 64
)

type thinkState int

const (
	atStart  thinkState = iota // the content may still open with the tag
	thinking                   // between the tags
	closed                     // in the white space after them
	speaking
)

// thinkSplitter separates the reasoning that open models write in think tags at
// the start of their content. A tag may be split over any number of deltas.
type thinkSplitter struct {
	state thinkState
	held  string // what may be the start of a tag
}

// split returns the reasoning and the text that are certain once content has arrived.
func (s *thinkSplitter) split(content string) (reasoning, text string) {
	content, s.held = s.held+content, ""
	if s.state == atStart {
		trimmed := strings.TrimLeft(content, spaces)
		switch rest, opens := strings.CutPrefix(trimmed, openTag); {
		case len(content)-len(trimmed) > maxLead:
			s.state = speaking
		case opens:
			s.state, content = thinking, rest
		case strings.HasPrefix(openTag, trimmed):
			s.held = content
			return "", ""
		default:
			s.state = speaking
		}
	}
	if s.state == thinking {
		var found bool
		if reasoning, content, found = strings.Cut(content, closeTag); !found {
			if i := strings.LastIndexByte(reasoning, '<'); i >= 0 && strings.HasPrefix(closeTag, reasoning[i:]) {
				reasoning, s.held = reasoning[:i], reasoning[i:]
			}
			return reasoning, ""
		}
		s.state = closed
	}
	if s.state == closed {
		if content = strings.TrimLeft(content, spaces); content != "" {
			s.state = speaking
		}
	}
	return reasoning, content
}

// flush gives up what was held, as no tag will complete it.
func (s *thinkSplitter) flush() (llm.PartKind, string) {
	held := s.held
	s.held = ""
	if s.state == thinking {
		return llm.PartReasoning, held
	}
	return llm.PartText, held
}
