// Package redact keeps credentials, and what a suite asks to hide, out of all that Offbook writes.
package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Placeholder stands where something was taken out.
const Placeholder = "[REDACTED]"

// shortestSecret spares placeholders such as "ollama", which would corrupt a body if replaced.
const shortestSecret = 16

// Redactor knows secrets and patterns. It is safe for concurrent use.
type Redactor struct {
	patterns []*regexp.Regexp

	mu      sync.RWMutex
	secrets []string
}

// New returns a redactor of the given patterns.
func New(patterns []*regexp.Regexp) *Redactor { return &Redactor{patterns: patterns} }

// Clone returns a redactor that knows what r does, and learns apart from it.
func (r *Redactor) Clone() *Redactor {
	return &Redactor{patterns: r.patterns, secrets: slices.Clip(r.known())}
}

// Learn adds a credential, unless it is too short to be one.
func (r *Redactor) Learn(secret string) {
	if len(secret) < shortestSecret || slices.Contains(r.known(), secret) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	quoted := jsontext.Quote(secret)
	escaped := quoted[1 : len(quoted)-1]
	for _, form := range [...]string{secret, url.QueryEscape(secret), escaped, strings.ReplaceAll(escaped, "/", `\/`)} {
		if !slices.Contains(r.secrets, form) {
			r.secrets = append(r.secrets, form)
		}
	}
}

func (r *Redactor) known() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.secrets
}

// Text returns plain text without secrets or matches of the patterns.
func (r *Redactor) Text(text string) string { return cut(text, r.find(text, r.patterns)) }

// Secrets returns text without secrets. It is for names and addresses, which patterns must not change.
func (r *Redactor) Secrets(text string) string { return cut(text, r.find(text, nil)) }

type span struct{ start, end int }

// find returns what must go, in order, with overlaps joined.
func (r *Redactor) find(text string, patterns []*regexp.Regexp) []span {
	var spans []span
	for _, secret := range r.known() {
		for at := 0; ; {
			index := strings.Index(text[at:], secret)
			if index < 0 {
				break
			}
			at += index + len(secret)
			spans = append(spans, span{at - len(secret), at})
		}
	}
	if len(spans) == 0 && len(patterns) == 0 {
		return nil
	}
	// A pattern may match inside a placeholder, and redacting twice must equal redacting once.
	for _, pattern := range patterns {
		at := 0
		for piece := range strings.SplitSeq(text, Placeholder) {
			for _, found := range pattern.FindAllStringIndex(piece, -1) {
				if found[0] < found[1] {
					spans = append(spans, span{at + found[0], at + found[1]})
				}
			}
			at += len(piece) + len(Placeholder)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func cut(text string, spans []span) string { return cutPiece(text, 0, spans) }

// cutPiece cuts spans from a piece that stands at offset in a longer text. The
// placeholder goes into the piece in which a span starts.
func cutPiece(piece string, offset int, spans []span) string {
	if len(spans) == 0 {
		return piece
	}
	var out strings.Builder
	at := 0
	for _, s := range spans {
		start, end := s.start-offset, min(s.end-offset, len(piece))
		if start >= len(piece) {
			break
		}
		if start >= 0 {
			out.WriteString(piece[at:start])
			out.WriteString(Placeholder)
		}
		at = max(at, end)
	}
	out.WriteString(piece[at:])
	return out.String()
}
