package upgrade

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const pinAlias = "vulntriage-pin"

// yarnEntry is a heading and the indented lines below it.
var yarnEntry = regexp.MustCompile(`(?m)^([^\s#].*):\n((?:[ \t].*\n?)+)`)

// relockYarn works around yarn, which resolves a range that it has not seen to the latest version, and never moves one that it has.
// It has yarn lock the new version under an alias, points the ranges that allow it at that entry, and lets yarn tidy up.
func (j *job) relockYarn(ctx context.Context) error {
	root, err := j.rootManifest()
	if err != nil {
		return err
	}
	declarations, original := j.declarations(), j.read(root)
	var moved []string
	for _, d := range declarations {
		if j.project.Tool == "yarn-berry" && !strings.HasPrefix(d.raised, "npm:") {
			d.raised = "npm:" + d.raised
		}
		moved = append(moved, d.as+"@"+d.raised)
	}
	if j.pkg.File == j.project.File {
		heading := strings.Split(j.text(j.project.File), "\n")[j.pkg.Line-1]
		moved = append(moved, slices.DeleteFunc(descriptors(heading), func(d string) bool { return !j.allows(d[strings.LastIndexAny(d, "@:")+1:], j.To) })...)
	}
	if len(moved) == 0 {
		return nil
	}
	j.edit(root, func(text string) string { return setJSON(text, "npm:"+j.Name+"@"+j.To, "devDependencies", pinAlias) })
	if err := j.install(ctx); err != nil {
		return err
	}
	lock, ok := j.repoint(j.text(j.project.File), moved)
	if !ok {
		return fmt.Errorf("yarn did not lock %s %s", j.Name, j.To)
	}
	j.write(j.project.File, []byte(lock))
	j.write(root, original)
	for _, d := range declarations {
		j.declare(d, d.raised)
	}
	return j.install(ctx)
}

func descriptors(heading string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSuffix(heading, ":"), `"`, ""), ", ")
}

func (j *job) repoint(lock string, moved []string) (_ string, found bool) {
	isPin := func(descriptor string) bool { return strings.HasPrefix(descriptor, pinAlias+"@") }
	lock = yarnEntry.ReplaceAllStringFunc(lock, func(entry string) string {
		heading, body, _ := strings.Cut(entry, ":\n")
		had := descriptors(heading)
		kept := slices.DeleteFunc(slices.Clone(had), func(d string) bool { return isPin(d) || slices.Contains(moved, d) })
		switch {
		case len(kept) == len(had):
			return entry
		case slices.ContainsFunc(had, isPin):
			kept, found = slices.Compact(slices.Sorted(slices.Values(append(kept, moved...)))), true
		case len(kept) == 0:
			return ""
		}
		separator := `", "`
		if j.project.Tool == "yarn-berry" {
			separator = ", "
		}
		return strings.ReplaceAll(strconv.Quote(strings.Join(kept, "\x00")), `\x00`, separator) + ":\n" + body
	})
	return lock, found
}
