package deps

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	pythonName      = regexp.MustCompile(`^([A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?)\s*(?:\[[^\]]*\])?\s*`)
	pythonSpecifier = regexp.MustCompile(`^(?:===[^,\s]+|(?:==|!=|<=|>=|~=|<|>)[vV]?\d[A-Za-z0-9.*+!_-]*)$`)
	nameSeparators  = regexp.MustCompile(`[-_.]+`)
)

// NormalizePyPI spells a distribution's name as PEP 503 does.
func NormalizePyPI(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

// parseRequirement reads PEP 508. It drops the marker, since the machine that scans is not the one that installs.
func parseRequirement(text string) (Package, error) {
	text = strings.TrimSpace(text)
	m := pythonName.FindStringSubmatch(text)
	if m == nil {
		return Package{}, fmt.Errorf("%.80q is not a requirement such as name==1.0", withoutAddress(text))
	}
	p := Package{Name: NormalizePyPI(m[1])}
	rest := text[len(m[0]):]
	if address, ok := strings.CutPrefix(rest, "@"); ok {
		p.Source = pythonSource(strings.TrimSpace(address))
		return p, nil
	}
	rest, _, _ = strings.Cut(rest, ";")
	var ok bool
	if p.Version, p.Range, ok = parseSpecifiers(strings.Trim(rest, "() \t")); !ok {
		return p, fmt.Errorf("%.80q is not a requirement such as name==1.0", withoutAddress(text))
	}
	return p, nil
}

// withoutAddress keeps a password in a URL out of a message.
func withoutAddress(text string) string {
	if before, _, found := strings.Cut(text, "://"); found {
		return before + "://..."
	}
	return text
}

// parseSpecifiers returns the version that they pin, or else their range.
func parseSpecifiers(text string) (version, allowed string, ok bool) {
	var clauses []string
	for clause := range strings.SplitSeq(text, ",") {
		words := strings.Fields(clause)
		if len(words) == 0 {
			continue
		}
		if clause = strings.Join(words, ""); !pythonSpecifier.MatchString(clause) || len(words) > 1 && strings.Trim(words[0], "=!<>~") != "" || len(words) > 2 {
			return "", "", false
		}
		if strings.HasPrefix(clause, "==") && !strings.HasSuffix(clause, "*") {
			version = strings.TrimLeft(clause, "=")
		}
		clauses = append(clauses, clause)
	}
	if version != "" {
		return version, "", true
	}
	return "", strings.Join(clauses, ","), true
}

func pythonSource(address string) string {
	switch {
	case strings.HasPrefix(address, "git+"), strings.HasPrefix(address, "git:"):
		return "git"
	case strings.Contains(address, "://") && !strings.HasPrefix(address, "file:"):
		return "url"
	}
	return "path"
}
