package reach

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

const largestSetting = 1 << 20

// alias gives a module another name for the files under dir. A * in pattern goes into the * of target.
type alias struct{ dir, pattern, target string }

var typescriptConfig = regexp.MustCompile(`^[jt]sconfig.*\.json$`)

// readJSON allows comments and trailing commas, as TypeScript does.
func (c *codebase) readJSON(file string) gjson.Result {
	text, err := c.tree.ReadText(file, largestSetting)
	// Unlike gjson, Valid bounds the nesting.
	if text = pretty.Spec(text); err != nil || !json.Valid(text) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(text)
}

// leaves lists the strings of a value, however it is nested.
func leaves(value gjson.Result) (all []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(_, inner gjson.Result) bool {
			all = append(all, leaves(inner)...)
			return true
		})
	}
	return all
}

func (c *codebase) readAliases() {
	if c.language != syntax.JavaScript {
		return
	}
	for _, file := range c.tree.Files {
		dir := path.Dir(file)
		add := func(table gjson.Result, locate func(string) string) {
			table.ForEach(func(pattern, targets gjson.Result) bool {
				for _, target := range leaves(targets) {
					// A configuration may be extended from anywhere in its package.
					c.aliases = append(c.aliases, alias{c.home(file), pattern.Str, locate(target)})
					if strings.Contains(locate(target), "node_modules") || unshippedBy(path.Join(target, "_.js")) != "" || unshippedBy(target) != "" {
						c.triggers[longestWord(pattern.Str)], c.thorough = true, c.thorough || longestWord(pattern.Str) == ""
					}
				}
				return true
			})
		}
		if path.Base(file) == "package.json" {
			manifest := c.readJSON(file)
			for _, key := range []string{"imports", "browser", "alias", "_moduleAliases"} {
				add(manifest.Get(key), func(target string) string {
					if isRelative(target) || key == "_moduleAliases" {
						return path.Join(dir, target)
					}
					return "node_modules/" + target
				})
			}
		} else if typescriptConfig.MatchString(path.Base(file)) {
			options := c.readJSON(file).Get("compilerOptions")
			base := options.Get("baseUrl")
			add(options.Get("paths"), func(target string) string { return path.Join(dir, base.Str, target) })
			if base.Exists() {
				c.aliases = append(c.aliases, alias{dir, "*", path.Join(dir, base.Str, "*")})
			}
		}
	}
}

// unalias returns the paths that a module's name may stand for.
func (c *codebase) unalias(from, module string) (targets []string) {
	for _, a := range c.aliases {
		if target, ok := substitute(a.pattern, module, a.target); ok && under(from, a.dir) {
			targets = append(targets, target)
		}
	}
	return targets
}

func substitute(pattern, name, target string) (string, bool) {
	before, after, wild := strings.Cut(pattern, "*")
	middle, starts := strings.CutPrefix(name, before)
	if !wild {
		return target + middle, starts && (middle == "" || middle[0] == '/')
	}
	middle, ends := strings.CutSuffix(middle, after)
	return strings.ReplaceAll(target, "*", middle), starts && ends
}

// entryFiles lists what importing a path of the package in dir may load, under any condition.
func (c *codebase) entryFiles(dir, subpath string, exists func(string) bool) (files []string) {
	manifest := c.readJSON(path.Join(dir, "package.json"))
	targets := []string{subpath}
	if subpath == "" {
		targets = append(targets, "src", manifest.Get("main").Str, manifest.Get("module").Str, manifest.Get("browser").Str)
	}
	for _, table := range []string{"exports", "imports"} {
		manifest.Get(table).ForEach(func(key, value gjson.Result) bool {
			pattern := key.Str
			if !strings.HasPrefix(pattern, ".") && !strings.HasPrefix(pattern, "#") {
				pattern = "."
			}
			for _, leaf := range leaves(value) {
				if target, ok := substitute(path.Clean(pattern), path.Clean(subpath), leaf); ok {
					targets = append(targets, target)
				}
			}
			return true
		})
	}
	seen := map[string]bool{}
	for _, target := range targets {
		for _, file := range c.javascriptFiles(path.Join(dir, target), exists) {
			if !seen[file] && !strings.Contains(path.Base(file), ".d.") {
				seen[file], files = true, append(files, file)
			}
		}
	}
	return files
}
