package workspace

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Glob matches paths from the top of a workspace, and all that is in a folder that it matches.
// `**` stands for any number of folders, and a lone name with a wildcard, such as *.log, matches in any folder.
type Glob []string

// CleanPath returns a path from the top of the workspace in the form that the trace has.
func CleanPath(text string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(text, `\`, "/"))
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") || strings.HasPrefix(clean[1:], ":/") {
		return "", fmt.Errorf("%q is not inside the workspace; write a path from its top, such as src/calc.py", text)
	}
	if clean == "." {
		return "", fmt.Errorf("%q names no file; write a path from the top of the workspace, such as src/calc.py", text)
	}
	return clean, nil
}

// ParseGlob reads a pattern.
func ParseGlob(text string) (Glob, error) {
	clean, err := CleanPath(text)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(clean, "!") || strings.Contains(clean, "{") && strings.Contains(clean, ",") {
		return nil, fmt.Errorf("the pattern %q uses ! or {a,b}, and a pattern has only *, **, ? and [a-z]; list each path that you mean", text)
	}
	glob := Glob(strings.Split(clean, "/"))
	for _, part := range glob {
		if _, err := path.Match(part, ""); err != nil {
			return nil, fmt.Errorf("the pattern %q has a [ that is not closed; write [[] for that character", text)
		}
	}
	if !strings.Contains(strings.TrimRight(text, `/\`), "/") && len(glob) == 1 && strings.ContainsAny(clean, "*?") {
		glob = Glob{"**", clean}
	}
	return glob, nil
}

// Match reports whether the pattern covers a path.
func (g Glob) Match(name string) bool {
	parts := strings.Split(name, "/")
	// Only the latest ** need be tried again, one folder further on.
	at, star, resume := 0, -1, 0
	for i := 0; i < len(g); {
		switch {
		case g[i] == "**":
			star, resume = i, at
			i++
		case at < len(parts) && matchName(g[i], parts[at]):
			i, at = i+1, at+1
		case star >= 0 && resume < len(parts):
			resume++
			i, at = star+1, resume
		default:
			return false
		}
	}
	return true
}

// matchName takes a name such as [id].tsx for itself too.
func matchName(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched || pattern == name
}

// MatchAny reports whether one of the patterns covers a path.
func MatchAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Match(name) })
}
