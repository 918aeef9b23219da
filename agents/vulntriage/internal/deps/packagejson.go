package deps

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// packageJSON is a manifest of the repository's own. One that is absent has only dir.
type packageJSON struct {
	file, dir, name string
	deps            []declared
	workspaces      []string
	resolutions     map[string]bool
}

var npmSections = []string{"dependencies", "optionalDependencies", "peerDependencies", "devDependencies"}

// packageJSON reports a manifest that cannot be read, and goes on as if it were absent, since a lock is of use without it.
func (r *reader) packageJSON(dir string) *packageJSON {
	if file := r.find(dir, "package.json"); file != "" {
		manifest, err := r.parsePackageJSON(file)
		if err == nil {
			return manifest
		}
		r.report(file, err)
	}
	return &packageJSON{dir: dir}
}

func (r *reader) parsePackageJSON(file string) (*packageJSON, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	root, err := doc.json()
	if err != nil {
		return nil, err
	}
	m := &packageJSON{file: file, dir: path.Dir(file), name: root.Get("name").Str}
	globs := root.Get("workspaces")
	if globs.IsObject() {
		globs = globs.Get("packages")
	}
	for _, glob := range globs.Array() {
		m.workspaces = append(m.workspaces, glob.Str)
	}
	m.resolutions = map[string]bool{}
	for selector := range root.Get("resolutions").ForEach {
		m.resolutions[resolutionTarget.FindStringSubmatch(selector.Str)[1]] = true
	}
	m.deps, err = npmDeclarations(doc, root)
	return m, err
}

// resolutionTarget finds the last name in a selector such as **/parent/@scope/name@^1. It matches any text.
var resolutionTarget = regexp.MustCompile(`((?:@[^/@]+/)?[^/@]*)(?:@[^/]*)?$`)

func npmDeclarations(doc *document, manifest gjson.Result) ([]declared, error) {
	var all []declared
	for section, listed := range manifest.ForEach {
		if !slices.Contains(npmSections, section.Str) {
			continue
		}
		if err := doc.object(section.Str, listed); err != nil {
			return nil, err
		}
		for name, spec := range listed.ForEach {
			switch line := doc.lineAt(name.Index); {
			case strings.HasPrefix(name.Str, "//"): // a comment, by custom
			case spec.Type != gjson.String:
				return nil, doc.problem(line, "the version of %q is not a string", name.Str)
			default:
				d := npmDeclaration(name.Str, spec.Str, section.Str)
				d.File, d.Line = doc.file, line
				all = append(all, d)
			}
		}
	}
	return all, nil
}

var (
	exactSemver = regexp.MustCompile(`^[=v ]*(\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?)$`)
	distTag     = regexp.MustCompile(`^(?:[A-UWYZa-uwyz]|[vVxX][A-Za-z-])[\w.-]*$`)
)

func npmDeclaration(as, spec, section string) declared {
	d := declared{as: as, spec: spec, dev: section == "devDependencies", mayBeAbsent: section == "peerDependencies" || section == "optionalDependencies"}
	d.Name, spec = unalias(as, strings.TrimSpace(spec))
	if exact := exactSemver.FindStringSubmatch(spec); exact != nil {
		d.Version = exact[1]
	} else if d.Source = npmSource(spec); d.Source == "" && !distTag.MatchString(spec) && !strings.HasPrefix(spec, "catalog:") {
		d.Range = spec
	}
	return d
}

// unalias reads npm:name@range, npm:name and yarn's npm:range.
func unalias(as, spec string) (name, rest string) {
	target, aliased := strings.CutPrefix(spec, "npm:")
	if !aliased {
		return as, spec
	}
	if name, rest = splitDescriptor(target); rest != "" || strings.HasPrefix(name, "@") || distTag.MatchString(name) {
		return name, rest
	}
	return as, target
}

// splitDescriptor cuts name@rest, where the name may have a scope.
func splitDescriptor(descriptor string) (name, rest string) {
	if at := strings.IndexByte(descriptor[min(1, len(descriptor)):], '@'); at >= 0 {
		return descriptor[:at+1], descriptor[at+2:]
	}
	return descriptor, ""
}

// npmSource says where a specifier leads, and "" for the registry.
func npmSource(spec string) string {
	scheme, _, hasScheme := strings.Cut(spec, ":")
	switch {
	case !hasScheme && !strings.Contains(spec, "/") && !strings.HasPrefix(spec, "."), scheme == "npm", scheme == "catalog":
		return ""
	case slices.Contains([]string{"file", "link", "portal", "workspace", "patch"}, scheme), strings.IndexAny(spec, "./~") == 0:
		return "path"
	case !hasScheme, strings.HasPrefix(scheme, "git"), scheme == "ssh", scheme == "bitbucket", scheme == "gist", strings.Contains(spec, ".git#"):
		return "git"
	}
	return "url"
}

// workspace returns the manifest of dir, and then those that its globs name, however deeply.
func (r *reader) workspace(dir string) []*packageJSON {
	all := []*packageJSON{r.packageJSON(dir)}
	seen := map[string]bool{dir: true}
	for i := 0; i < len(all); i++ {
		root := all[i]
		if len(root.workspaces) == 0 {
			continue
		}
		for _, file := range r.tree.Files {
			if lowerBase(file) != "package.json" {
				continue
			}
			if member := path.Dir(file); !seen[member] && inWorkspace(root.dir, root.workspaces, member) {
				seen[member] = true
				all = append(all, r.packageJSON(member))
			}
		}
	}
	return all
}

func readUnlockedPackageJSON(r *reader, file string) (*graph, error) {
	g := newGraph(finding.NPM, "npm", file)
	g.HasEdges = false
	members := r.workspace(g.Dir)
	own := ownNames(members)
	for _, manifest := range members {
		m := g.addMember(manifest.name, manifest.dir, manifest.file)
		for _, d := range manifest.deps {
			if !isOwn(d, own) {
				g.addUnlocked(m, d)
			}
		}
	}
	if len(g.Packages)+len(g.Notes) == 0 {
		return nil, nil
	}
	return g, nil
}

// ownNames leaves out the root, which is not linked into node_modules.
func ownNames(members []*packageJSON) map[string]bool {
	own := map[string]bool{}
	for _, m := range members[1:] {
		own[m.name] = true
	}
	return own
}

func isOwn(d declared, own map[string]bool) bool {
	return own[d.Name] || strings.HasPrefix(d.spec, "workspace:")
}

// linkManifest gives a member its edges. locked returns what the lock holds for a declaration: no package but true for a link.
func (g *graph) linkManifest(m *Member, manifest *packageJSON, locked func(declared) ([]*Package, bool)) {
	for _, d := range manifest.deps {
		found, ok := locked(d)
		for _, p := range found {
			m.Deps = append(m.Deps, Edge{As: d.as, To: p, Dev: d.dev})
		}
		if !ok && !d.mayBeAbsent && !strings.HasPrefix(d.spec, "workspace:") {
			g.addMissing(m, d)
		}
	}
}
