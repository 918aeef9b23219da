package reach

import (
	"path"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

var javascriptEndings = []string{"", ".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue", ".svelte"}

// moduleFiles returns the files that a module may be, among those of s's own package: all of them, where that depends
// on how the code is built or started.
func (c *codebase) moduleFiles(s *source, module string) []string {
	key := [2]string{path.Dir(s.name), module}
	files, known := c.local[key]
	if !known {
		if c.language == syntax.Python {
			files = c.pythonModule(s, module)
		} else {
			files = c.javascriptModule(s, module)
		}
		c.local[key] = files
	}
	return files
}

// loadedFiles is moduleFiles with the Python packages that run on the way.
func (c *codebase) loadedFiles(s *source, module string) []string {
	files := slices.Clone(c.moduleFiles(s, module))
	for c.language == syntax.Python && strings.Trim(module, ".") != "" && strings.Contains(module, ".") {
		end := strings.LastIndex(module, ".")
		if strings.Trim(module[:end], ".") == "" {
			end++
		}
		module = module[:end]
		files = append(files, c.moduleFiles(s, module)...)
	}
	return files
}

func (c *codebase) exists(s *source) func(string) bool {
	if s.within != nil {
		return s.within.has
	}
	return c.isOwn
}

func isRelative(module string) bool {
	return module == "." || module == ".." || strings.HasPrefix(module, "./") || strings.HasPrefix(module, "../")
}

func (c *codebase) javascriptModule(s *source, module string) (files []string) {
	module, dir := plainModule(module), path.Dir(s.name)
	if isRelative(module) {
		target := path.Join(dir, module)
		if files = c.javascriptFiles(target, c.exists(s)); s.within == nil && c.members[target] != nil {
			files = append(files, c.entryFiles(target, "", c.isOwn)...)
		}
		return files
	}
	name, subpath := splitModule(module)
	if s.within != nil {
		if name == s.within.pkg.Name || strings.HasPrefix(module, "#") {
			return c.entryFiles(s.within.dir, strings.TrimPrefix(module, name+"/"), s.within.has)
		}
		return nil
	}
	for _, target := range c.unalias(s.name, module) {
		files = append(files, c.javascriptFiles(target, c.isOwn)...)
	}
	for _, p := range c.projects {
		for _, m := range p.Members {
			if m.Name == name {
				files = append(files, c.entryFiles(m.Dir, subpath, c.isOwn)...)
			}
		}
	}
	if len(files) > 0 || c.known[strings.ToLower(name)] {
		return files
	}
	// A bundler's alias or a base folder may make any tail of a path into a module's name.
	tail := strings.TrimLeft(module, "@~#$/")
	for _, file := range slices.Concat(c.byStem[path.Base(tail)], c.byStem[stem(tail)]) {
		for _, form := range []string{file, strings.TrimSuffix(file, path.Ext(file)), path.Dir(file)} {
			if strings.HasSuffix("/"+form, "/"+tail) && (tail != module || strings.Contains(tail, "/")) {
				files = append(files, file)
				break
			}
		}
	}
	return files
}

func (c *codebase) javascriptFiles(target string, exists func(string) bool) (files []string) {
	// TypeScript imports a file by the name that it has once it is compiled.
	compiled := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(target, ".js"), ".mjs"), ".cjs")
	for _, base := range slices.Compact([]string{target, compiled, path.Join(target, "index")}) {
		for _, ending := range javascriptEndings {
			if exists(base+ending) && !slices.Contains(files, base+ending) {
				files = append(files, base+ending)
			}
		}
	}
	return files
}

// plainModule drops what bundlers and runtimes allow around a module's name.
func plainModule(module string) string {
	module = module[strings.LastIndex(module, "!")+1:]
	module, _, _ = strings.Cut(strings.TrimPrefix(module, "npm:"), "?")
	if at := strings.LastIndex(module, "node_modules/"); at >= 0 {
		return module[at+len("node_modules/"):]
	}
	return module
}

// splitModule parts a package's name from the path inside it.
func splitModule(module string) (name, subpath string) {
	name, subpath, _ = strings.Cut(module, "/")
	if strings.HasPrefix(name, "@") && subpath != "" {
		second, rest, _ := strings.Cut(subpath, "/")
		name, subpath = name+"/"+second, rest
	}
	if at := strings.LastIndex(name, "@"); at > 0 {
		name = name[:at]
	}
	return name, subpath
}

func submodule(module, name string) string {
	if strings.HasSuffix(module, ".") {
		return module + name
	}
	return module + "." + name
}

// pythonPath turns a module's name into a path: from the top of the tree if the name is relative.
func pythonPath(from, module string) (target string, relative bool) {
	name := strings.TrimLeft(module, ".")
	target = strings.ReplaceAll(name, ".", "/")
	if dots := len(module) - len(name); dots > 0 {
		return path.Join(path.Dir(from), strings.Repeat("../", dots-1), target), true
	}
	return target, false
}

func (c *codebase) pythonModule(s *source, module string) (files []string) {
	target, relative := pythonPath(s.name, module)
	if s.within != nil && !relative {
		target, relative = path.Join(s.within.dir, target), true
	}
	if relative {
		return slices.DeleteFunc([]string{target + ".py", path.Join(target, "__init__.py")}, func(file string) bool { return !c.exists(s)(file) })
	}
	// Code may have put any folder on the path, to import what is found nowhere else.
	top := topName(c.language, module)
	stray := !pythonStandard[top] && !c.known[top] && !c.isOwnModule(s.name, top)
	for _, file := range c.byStem[path.Base(target)] {
		for _, ending := range []string{".py", "/__init__.py"} {
			root, found := strings.CutSuffix("/"+file, "/"+target+ending)
			if root = path.Clean("." + root); found && (stray || root == path.Dir(s.name) || under(s.name, root) && root == c.home(s.name) ||
				!c.isOwn(path.Join(root, "__init__.py")) && (under(s.name, root) || !inTestFolder(root))) {
				files = append(files, file)
			}
		}
	}
	return files
}

// isOwnModule reports whether a top-level name is the repository's own, in a folder that is likely on Python's path.
func (c *codebase) isOwnModule(from, top string) bool {
	for dir := range upward(path.Dir(from)) {
		if dir != c.home(from) && c.isOwn(path.Join(dir, "__init__.py")) {
			continue
		}
		for _, root := range []string{dir, path.Join(dir, "src")} {
			if c.isOwn(path.Join(root, top+".py")) || len(withPrefix(c.files, path.Join(root, top)+"/")) > 0 {
				return true
			}
		}
	}
	return false
}

// filesWithPrefix lists what a dynamic import may load of the repository's own. Where it may load any file at all,
// tests are left out.
func (c *codebase) filesWithPrefix(from, prefix string) (files []string) {
	var starts []string
	switch target, relative := pythonPath(from, prefix); {
	case prefix == "":
	case c.language == syntax.JavaScript && isRelative(prefix):
		starts = []string{path.Join(path.Dir(from), prefix+"_")}
	case c.language == syntax.JavaScript:
		starts = append(c.unalias(from, prefix+"_"), path.Join(c.home(from), prefix+"_"))
	case relative:
		target, _ = pythonPath(from, prefix+"_")
		starts = []string{target}
	default:
		for dir := range upward(path.Dir(from)) {
			starts = append(starts, path.Join(dir, target+"_"), path.Join(dir, "src", target+"_"))
		}
	}
	for _, start := range starts {
		start = strings.TrimSuffix(start, "_")
		for _, file := range withPrefix(c.files, start) {
			if whole := start == "" || start == c.home(from)+"/"; !whole || !c.unshipped[file] {
				files = append(files, file)
			}
		}
	}
	return files
}
