package match

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Path leads to values in a JSON body: keys, indexes, and * for any.
type Path []string

const wildcard = "*"

var pathStep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.([^.\[\]\s]+)|\[(\d+|\*|)\]|\["([^"]+)"\])`)
})

// ParsePath reads a path such as metadata.request_id, messages[*].name or tags["a.b"].
func ParsePath(text string) (Path, error) {
	rest := text
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	} else if !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	var path Path
	named := false
	for rest != "" {
		found := pathStep().FindStringSubmatch(rest)
		if found == nil {
			return nil, fmt.Errorf("%q is not a JSON path; write it like metadata.request_id or messages[*].name", text)
		}
		step := found[1] + found[2] + found[3]
		if step == "" || step == "#" {
			step = wildcard
		}
		named = named || step != wildcard
		path, rest = append(path, step), rest[len(found[0]):]
	}
	if !named {
		return nil, fmt.Errorf("the path %q would ignore the whole request; name a field", text)
	}
	return path, nil
}

// String is the inverse of ParsePath.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch {
		case step == wildcard || strings.Trim(step, "0123456789") == "":
			text.WriteString("[" + step + "]")
		case strings.ContainsAny(step, ".[]$ \t\n"):
			text.WriteString(`["` + step + `"]`)
		default:
			text.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// descend follows one step of each path. ignored is set if one of them ends there.
func descend(paths []Path, step string) (below []Path, ignored bool) {
	for _, path := range paths {
		if path[0] != wildcard && path[0] != step {
			continue
		}
		if len(path) == 1 {
			return nil, true
		}
		below = append(below, path[1:])
	}
	return below, false
}

func descendIndex(paths []Path, index int) (below []Path, ignored bool) {
	if len(paths) == 0 {
		return nil, false
	}
	return descend(paths, strconv.Itoa(index))
}
