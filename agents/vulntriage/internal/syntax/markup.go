package syntax

import (
	"bytes"
	"regexp"
)

var (
	scriptTag   = regexp.MustCompile(`(?is)<script(\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>`)
	scriptEnd   = regexp.MustCompile(`(?i)</script`)
	notCode     = regexp.MustCompile(`(?i)\stype\s*=\s*["']?[^"'\s]*(json|template|html|importmap)`)
	frontMatter = regexp.MustCompile(`(?s)^\s*---(.*?\n)\s*---`)
	// loadsInMarkup finds what only a parser of the template could follow.
	loadsInMarkup = regexp.MustCompile(`\b(require|import)\s*\(`)
	sourceInTag   = regexp.MustCompile(`(?i)\b(?:src|href)\s*=\s*["']?([^"'\s>]+)`)
)

// scripts splits a page or a component into its code and the rest. Both keep their offsets, with blanks for the other.
func scripts(text []byte, hasFrontMatter bool) (code, around []byte) {
	code, around = bytes.Repeat([]byte(" "), len(text)), bytes.Clone(text)
	take := func(start, end int) {
		for i := start; i < end; i++ {
			code[i], around[i] = text[i], ' '
		}
		// One block must not run on into the next.
		if end+1 < len(code) {
			code[end], code[end+1] = '\n', ';'
		}
	}
	at := 0
	if found := frontMatter.FindSubmatchIndex(text); hasFrontMatter && found != nil {
		take(found[2], found[3])
		at = found[1]
	}
	for {
		tag := scriptTag.FindIndex(text[at:])
		if tag == nil {
			return code, around
		}
		opening, start, end := text[at+tag[0]:at+tag[1]], at+tag[1], len(text)
		if at = start; bytes.HasSuffix(opening, []byte("/>")) {
			continue
		}
		if closing := scriptEnd.FindIndex(text[start:]); closing != nil {
			end = start + closing[0]
		}
		if at = end; !notCode.Match(opening) {
			take(start, end)
		}
		copy(around[start:end], bytes.Repeat([]byte(" "), end-start))
	}
}

// markup records what a template can do with the variables of its scripts.
func (j *javascript) markup(around []byte) {
	seen := map[string]bool{}
	Words(around, func(word []byte, offset int) {
		if j.scope.variables[string(word)] != nil && !seen[string(word)] {
			seen[string(word)] = true
			j.use(j.variable(string(word)), Exposed, offset+len(word))
		}
	})
	if found := loadsInMarkup.FindIndex(around); found != nil {
		j.gap(found[0], found[1], "its template loads a module")
	}
	for _, found := range sourceInTag.FindAllSubmatchIndex(around, -1) {
		j.literal(string(around[found[2]:found[3]]), found[3])
	}
}

// Words visits each run of the characters that a name can hold.
func Words(text []byte, visit func(word []byte, offset int)) {
	start := 0
	for i, c := range text {
		if !InWord(c) {
			if start < i {
				visit(text[start:i], start)
			}
			start = i + 1
		}
	}
	if start < len(text) {
		visit(text[start:], start)
	}
}

// InWord reports whether c is an ASCII character of a name.
func InWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}
