package reach

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

const (
	deepestInstall = 40
	// mostParsed is the number of files above which an installed package counts as not analysed.
	mostParsed = 2000
)

// installs finds the source of dependencies inside the tree.
type installs struct {
	*codebase
	any bool
	// places are folders by the name that they have: of packages for npm, and of metadata for Python.
	places map[string][]string
}

// installed is the source of exactly the version that is locked.
type installed struct {
	pkg *deps.Package
	// dir is the package's folder for npm, and site-packages for Python.
	dir string
	// files are its code, sorted. They are listed on first need.
	files  []string
	listed bool
	// opaque is set if some of its code cannot be read, as a native extension's cannot.
	opaque bool
	// tops are a Python package's import names, and programs the commands that it installs.
	tops, programs []string
	// plugin is set if it registers entry points.
	plugin bool

	// The text search goes on from searched whenever a name is not found yet.
	searched int
	names    map[string]bool
	open     bool
}

func (in *installed) has(file string) bool {
	_, found := slices.BinarySearch(in.files, file)
	return found
}

func newInstalls(c *codebase) *installs {
	in := &installs{codebase: c, places: map[string][]string{}}
	for _, dir := range c.tree.Installed {
		if isNode := path.Base(dir) == "node_modules"; isNode && c.language == syntax.JavaScript {
			in.listModules(dir, "", 0)
		} else if !isNode && c.language == syntax.Python {
			in.listSitePackages(dir, 0)
		}
	}
	in.any = len(in.places) > 0
	return in
}

func (c *codebase) folders(dir string) (names []string) {
	entries, _ := fs.ReadDir(c.tree.FS(), dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// listModules passes over links: pnpm's lead to folders that are listed where they really are.
func (in *installs) listModules(dir, scope string, depth int) {
	if depth > deepestInstall {
		return
	}
	for _, name := range in.folders(dir) {
		switch folder := path.Join(dir, name); {
		case name == ".pnpm" || name == ".store":
			for _, release := range in.folders(folder) {
				in.listModules(path.Join(folder, release, "node_modules"), "", depth+1)
			}
		case strings.HasPrefix(name, "@") && scope == "":
			in.listModules(folder, name, depth+1)
		default:
			in.places[path.Join(scope, name)] = append(in.places[path.Join(scope, name)], folder)
			in.listModules(path.Join(folder, "node_modules"), "", depth+1)
		}
	}
}

func (in *installs) listSitePackages(dir string, depth int) {
	for _, name := range in.folders(dir) {
		if release, ok := strings.CutSuffix(name, ".dist-info"); ok {
			project, _, _ := strings.Cut(release, "-")
			in.places[deps.NormalizePyPI(project)] = append(in.places[deps.NormalizePyPI(project)], path.Join(dir, name))
		} else if lower := strings.ToLower(name); depth < 3 && path.Base(dir) != "site-packages" &&
			(strings.HasPrefix(lower, "lib") || strings.HasPrefix(lower, "py") || lower == "site-packages") {
			in.listSitePackages(path.Join(dir, name), depth+1)
		}
	}
}

// find prefers a copy in the project's own folder. It returns nil if the version is not there.
func (in *installs) find(p *deps.Package, names []string, dir string) *installed {
	var places []string
	for _, name := range names {
		places = append(places, in.places[name]...)
	}
	for _, near := range []bool{true, false} {
		for _, place := range places {
			if under(place, dir) != near || p.Version == "" {
				continue
			}
			if in.language == syntax.Python {
				if strings.HasSuffix(place, "-"+p.Version+".dist-info") {
					return in.readRecord(p, place)
				}
			} else if manifest := in.readJSON(path.Join(place, "package.json")); manifest.Get("version").Str == p.Version && manifest.Get("name").Str == p.Name {
				found := &installed{pkg: p, dir: place}
				if bin := manifest.Get("bin"); bin.Exists() {
					found.programs = append(tokens(bin.Get("@keys").Raw), path.Base(p.Name))
				}
				// A map in the manifest lets it import a package by another name.
				renamed := slices.Concat(leaves(manifest.Get("imports")), leaves(manifest.Get("browser.@values")))
				found.opaque = slices.ContainsFunc(renamed, func(target string) bool { return !strings.HasPrefix(target, ".") && path.Ext(target) != ".js" })
				return found
			}
		}
	}
	return nil
}

func (in *installs) readRecord(p *deps.Package, metadata string) *installed {
	found := &installed{pkg: p, dir: path.Dir(metadata), listed: true}
	record, _ := in.tree.ReadText(path.Join(metadata, "RECORD"), largestText)
	for line := range strings.Lines(string(record)) {
		file, _, _ := strings.Cut(strings.TrimSpace(line), ",")
		top, _, _ := strings.Cut(file, "/")
		switch ext := path.Ext(file); {
		case top == "..":
			found.programs = append(found.programs, stem(file))
		case ext == ".pth":
			found.plugin = true
		case top != "__pycache__" && (ext == ".py" || ext == ".so" || ext == ".pyd"):
			top, _, _ = strings.Cut(top, ".")
			found.tops, found.opaque = append(found.tops, top), found.opaque || ext != ".py"
			if ext == ".py" {
				found.files = append(found.files, path.Join(found.dir, file))
			}
		}
	}
	if len(found.files) == 0 {
		listed, _ := in.tree.ReadText(path.Join(metadata, "top_level.txt"), largestSetting)
		for top := range strings.FieldsSeq(string(listed)) {
			if found.tops = append(found.tops, top); fs.ValidPath(top) {
				in.walk(found, path.Join(found.dir, top))
				in.walk(found, path.Join(found.dir, top+".py"))
			}
		}
	}
	points, _ := in.tree.ReadText(path.Join(metadata, "entry_points.txt"), largestSetting)
	found.plugin = found.plugin || bytes.Count(points, []byte("\n["))+bytes.Count(points[:min(1, len(points))], []byte("[")) > bytes.Count(points, []byte("[console_scripts]"))
	slices.Sort(found.files)
	slices.Sort(found.tops)
	found.tops, found.opaque = slices.Compact(found.tops), found.opaque || len(found.files) == 0
	return found
}

// list makes sure that the files of a package are known.
func (in *installs) list(found *installed) *installed {
	if found != nil && !found.listed {
		found.listed = true
		in.walk(found, found.dir)
		slices.Sort(found.files)
		found.opaque = found.opaque || len(found.files) == 0
	}
	return found
}

func (in *installs) walk(found *installed, dir string) {
	_ = fs.WalkDir(in.tree.FS(), dir, func(file string, entry fs.DirEntry, err error) error { // it returns no error of its own
		switch ext := path.Ext(file); {
		case err != nil:
			found.opaque = found.opaque || file != dir
		case entry.IsDir() && entry.Name() == "node_modules" && path.Dir(file) == dir:
			return fs.SkipDir
		case entry.IsDir() || strings.Contains(entry.Name(), ".d.") || ext == ".html":
		case ext == ".node" || ext == ".so" || ext == ".pyd" || !entry.Type().IsRegular():
			found.opaque = true
		case syntax.LanguageOf(file, in.firstLine(file)) == in.language:
			found.files = append(found.files, file)
		}
		return nil
	})
}

// mentions searches the text of a package for any of some import names, and reads no further than it must.
// It also reports whether the package may import what it does not name, which is certain only if none is found.
func (in *installs) mentions(found *installed, names []string) (named, open bool) {
	if in.list(found); found.names == nil {
		found.names = map[string]bool{}
	}
	for {
		if slices.ContainsFunc(names, func(name string) bool { return found.names[topName(in.language, name)] }) {
			return true, found.open
		}
		if found.searched == len(found.files) || in.ctx.Err() != nil {
			return false, found.open || found.opaque || in.ctx.Err() != nil
		}
		in.search(found, found.files[found.searched])
		found.searched++
	}
}

func (in *installs) search(found *installed, file string) {
	text, err := in.tree.ReadText(file, largestText)
	found.open = found.open || err != nil || in.loadsAnything(text)
	for _, name := range in.namesInText(text) {
		found.names[topName(in.language, name.Text)] = true
	}
}

// topName is the part of a module's name that picks the package, in lower case.
func topName(language syntax.Language, module string) string {
	if language == syntax.Python {
		return strings.ToLower(module[:strings.IndexAny(module+".", ".:")])
	}
	name, _ := splitModule(plainModule(module))
	return strings.ToLower(name)
}
