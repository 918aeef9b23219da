package deps

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// longestGlob and mostWildcards bound the work of matching a pattern that someone else wrote.
const (
	longestGlob   = 256
	mostWildcards = 8
)

// inWorkspace reports whether the globs of the folder root name dir. A later glob that starts with ! takes it out again.
// A folder that is missed is still read, as a project of its own.
func inWorkspace(root string, globs []string, dir string) bool {
	relative, inside := strings.CutPrefix(dir, root+"/")
	if !inside && root != "." {
		return false
	}
	named := false
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		if len(glob) <= longestGlob && strings.Count(glob, "*")+strings.Count(glob, "{") <= mostWildcards && doublestar.MatchUnvalidated(path.Clean(glob), relative) {
			named = !negated
		}
	}
	return named
}
