package upgrade

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// setJSON sets the string at a path of keys, and leaves the rest of the text as it is.
func setJSON(text, value string, keys ...string) string {
	object := gjson.Parse(text)
	object.Index = len(text) - len(object.Raw)
	depth := 0
	for ; depth < len(keys) && object.IsObject(); depth++ {
		next := member(object, keys[depth])
		if !next.Exists() {
			break
		}
		object = next
	}
	indent, newline := "", ""
	if m := firstIndent.FindStringSubmatch(text); m != nil {
		indent, newline = m[1], "\n"
	}
	at := func(depth int) string { return newline + strings.Repeat(indent, depth) }
	added := strconv.Quote(value)
	for i := len(keys) - 1; i >= depth; i-- {
		if added = at(i+1) + strconv.Quote(keys[i]) + ": " + added; i > depth {
			added = "{" + added + at(i) + "}"
		}
	}
	raw := strings.TrimSpace(object.Raw)
	if depth < len(keys) {
		opening := "{"
		if kept := strings.TrimSpace(strings.TrimSuffix(raw, "}")); object.IsObject() && kept != "{" {
			opening = kept + ","
		}
		added = opening + added + at(depth) + "}"
	}
	return text[:object.Index] + added + text[object.Index+len(raw):]
}

// member needs no escapes for the dots and the @ of a package's name, unlike gjson's paths.
func member(object gjson.Result, key string) (found gjson.Result) {
	for name, value := range object.ForEach {
		if name.Str == key {
			found = value
		}
	}
	return found
}

var npmSpec = regexp.MustCompile(`^(npm:(?:@?[^@]+@)?)?\s*(\^|~|>=)?[^:/]*$`)

// declaration is a line of a package.json that asks for the package.
type declaration struct {
	manifest, section, as string
	// spec is as it is written, and pinned and raised ask for just the new version, and for it or a later one.
	spec, pinned, raised string
}

// declarations leaves out peers, whose range is a promise to others.
func (j *job) declarations() []declaration {
	var all []declaration
	for _, m := range j.project.Members {
		for _, edge := range m.Deps {
			if edge.To != j.pkg || m.Manifest == "" {
				continue
			}
			manifest := gjson.Parse(j.text(m.Manifest))
			for _, section := range []string{"dependencies", "optionalDependencies", "devDependencies"} {
				spec := member(member(manifest, section), edge.As)
				if parts := npmSpec.FindStringSubmatch(spec.Str); spec.Exists() && parts != nil {
					operator := cmp.Or(parts[2], "^")
					if strings.TrimLeft(spec.Str[len(parts[1]):], "=v ") == j.pkg.Version && j.pkg.Version != "" {
						operator = ""
					}
					all = append(all, declaration{m.Manifest, section, edge.As, spec.Str, parts[1] + j.To, parts[1] + operator + j.To})
				}
			}
		}
	}
	return all
}

func (j *job) declare(d declaration, spec string) {
	j.edit(d.manifest, func(text string) string { return setJSON(text, spec, d.section, d.as) })
}
