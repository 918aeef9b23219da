package deps

import (
	"strconv"
	"strings"
)

// parseClassic reads yarn 1's own format, which looks like YAML and is not.
func parseClassic(doc *document) ([]*yarnEntry, error) {
	var entries []*yarnEntry
	number, fieldIndent, section := 0, 0, ""
	for line := range strings.Lines(string(doc.data)) {
		number++
		text := strings.TrimSpace(line)
		if version, ok := strings.CutPrefix(text, "# yarn lockfile v"); ok && version != "1" {
			return nil, doc.problem(number, "lockfile version %.20q is not read; 1 is", version)
		}
		if text == "" || text[0] == '#' {
			continue
		}
		words, ok := classicWords(strings.TrimSuffix(text, ":"))
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		opens := strings.HasSuffix(text, ":")
		switch {
		case !ok || len(words) == 0:
			return nil, doc.problem(number, "has a quote that is not closed, or no name")
		case indent == 0 && opens && strings.Contains(text, "@"):
			entries = append(entries, &yarnEntry{line: number, descriptors: words, needs: map[string]string{}})
			fieldIndent, section = 0, ""
		case indent == 0 || len(entries) == 0:
			return nil, doc.problem(number, "expected an entry such as `name@range:`")
		case opens:
			fieldIndent, section = indent, words[0]
		case len(words) < 2:
			return nil, doc.problem(number, "%.40q has no value", words[0])
		case section == "" || indent <= fieldIndent:
			if section = ""; words[0] == "version" {
				entries[len(entries)-1].version = words[1]
			}
		case section == "dependencies" || section == "optionalDependencies":
			entries[len(entries)-1].needs[words[0]] = words[1]
		}
	}
	return entries, nil
}

// classicWords splits at spaces and commas outside quotes. npm, when it keeps a yarn.lock, quotes every word.
func classicWords(text string) (words []string, ok bool) {
	for {
		if text = strings.TrimLeft(text, " \t,"); text == "" {
			return words, true
		}
		word := text
		if text[0] == '"' {
			quoted, err := strconv.QuotedPrefix(text)
			if err != nil {
				return nil, false
			}
			word, _ = strconv.Unquote(quoted)
			text = text[len(quoted):]
		} else {
			if end := strings.IndexAny(text, " \t,"); end >= 0 {
				word = text[:end]
			}
			text = text[len(word):]
		}
		words = append(words, word)
	}
}
