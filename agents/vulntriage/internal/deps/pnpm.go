package deps

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// pnpmLock reads one YAML document. Newer pnpm puts one for its own tools before the project's.
type pnpmLock struct {
	*graph
	doc *document
	// byKey holds nil for a folder of the repository's own.
	byKey map[string]*Package
}

// pnpmImporter is what the documents record of one member.
type pnpmImporter struct {
	edges []Edge
	specs map[string]string
}

func readPnpmLock(r *reader, file string) (*graph, error) {
	doc, err := r.open(file)
	if err != nil {
		return nil, err
	}
	roots, err := doc.yaml()
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, doc.problem(1, "is empty; make it again with `pnpm install --lockfile-only`")
	}
	g := newGraph(finding.NPM, "pnpm", file)
	importers := map[string]*pnpmImporter{}
	for _, root := range roots {
		l := &pnpmLock{g, doc, map[string]*Package{}}
		if err := l.read(root, importers); err != nil {
			return nil, err
		}
	}
	for _, folder := range sortedKeys(importers) {
		importer, manifest := importers[folder], r.packageJSON(path.Join(g.Dir, folder))
		m := g.addMember(manifest.name, manifest.dir, manifest.file)
		m.Deps = importer.edges
		byName := map[string][]*Package{}
		for _, edge := range importer.edges {
			byName[edge.As] = append(byName[edge.As], edge.To)
		}
		overridden := field(roots[len(roots)-1], "overrides").Kind != 0
		g.linkManifest(m, manifest, func(d declared) ([]*Package, bool) {
			spec, ok := importer.specs[d.as]
			return byName[d.as], ok && (spec == d.spec || overridden || len(byName[d.as]) == 0 || g.fits(d, byName[d.as]))
		})
	}
	return g, nil
}

func (l *pnpmLock) read(root *yaml.Node, importers map[string]*pnpmImporter) error {
	version := field(root, "lockfileVersion")
	major, _, _ := strings.Cut(version.Value, ".")
	if major != "6" && major != "9" {
		return l.doc.problem(max(version.Line, root.Line), "lockfileVersion %.20q is not read; 6 and 9 are, which pnpm 8 and later write", version.Value)
	}
	packages, snapshots := field(root, "packages"), field(root, "snapshots")
	if major == "6" {
		snapshots = packages
	}
	if packages.Kind != yaml.MappingNode && packages.Kind != 0 && packages.Tag != "!!null" {
		return l.doc.problem(packages.Line, "packages is not a mapping")
	}
	for key, entry := range pairs(packages) {
		if err := l.addPackage(key, entry); err != nil {
			return err
		}
	}
	if len(packages.Content) > 0 && len(snapshots.Content) == 0 {
		return l.doc.problem(packages.Line, "has packages but no snapshots; it may have been cut short")
	}
	for key, snapshot := range pairs(snapshots) {
		from := l.byKey[pnpmKey(key.Value)]
		for _, section := range []string{"dependencies", "optionalDependencies"} {
			for name, reference := range pairs(field(snapshot, section)) {
				to, err := l.resolve(name, reference.Value)
				if err != nil {
					return err
				}
				if from != nil && to != nil {
					from.Deps = append(from.Deps, Edge{As: name.Value, To: to})
				} else if to != nil {
					to.stated = forProduction // a folder needs it, and who needs the folder is not kept
				}
			}
		}
	}
	if field(root, "importers").Kind == 0 {
		return l.addImporter(importers, ".", root)
	}
	for folder, importer := range pairs(field(root, "importers")) {
		if err := l.addImporter(importers, folder.Value, importer); err != nil {
			return err
		}
	}
	return nil
}

// pnpmKey drops version 6's leading slash, and the peers and patch that follow in brackets.
func pnpmKey(key string) string {
	key, _, _ = strings.Cut(strings.TrimPrefix(key, "/"), "(")
	return key
}

func (l *pnpmLock) addPackage(key, entry *yaml.Node) error {
	id := pnpmKey(key.Value)
	name, spec := splitDescriptor(id)
	p := Package{Name: cmp.Or(field(entry, "name").Value, name), Version: field(entry, "version").Value, File: l.File, Line: key.Line}
	switch resolution := field(entry, "resolution"); {
	case field(resolution, "directory").Value != "":
		p.Source, l.byKey[id] = "path", nil
		l.noteUnversioned(p)
		return nil
	case exactSemver.MatchString(spec):
		p.Version = spec
	case field(resolution, "repo").Value != "":
		p.Source = "git"
	case strings.HasPrefix(spec, "runtime:"): // Node itself, which is no npm package
		l.byKey[id] = nil
		return nil
	case p.Version != "" || field(resolution, "tarball").Value != "":
		p.Source = cmp.Or(npmSource(field(resolution, "tarball").Value), "url")
	default:
		return l.doc.problem(key.Line, "the entry %.80q has no version", key.Value)
	}
	if field(entry, "dev").Value == "false" {
		p.stated = forProduction
	}
	if bundled := field(entry, "bundledDependencies"); bundled.Kind != 0 {
		l.note(l.File, key.Line, "%s bundles packages whose versions pnpm does not record, so no advisory is matched to them", p.Name)
	}
	l.byKey[id] = l.add(p)
	return nil
}

// resolve reads a reference, which is a version, or for an alias a whole key.
func (l *pnpmLock) resolve(name *yaml.Node, reference string) (*Package, error) {
	for _, key := range []string{name.Value + "@" + reference, reference} {
		if p, ok := l.byKey[pnpmKey(key)]; ok {
			return p, nil
		}
	}
	if strings.HasPrefix(reference, "link:") {
		return nil, nil
	}
	return nil, l.doc.problem(name.Line, "%.80q at %.80q is not among the packages; make the lockfile again", name.Value, reference)
}

func (l *pnpmLock) addImporter(importers map[string]*pnpmImporter, folder string, node *yaml.Node) error {
	if importers[folder] == nil {
		importers[folder] = &pnpmImporter{specs: map[string]string{}}
	}
	importer := importers[folder]
	for _, section := range []string{"dependencies", "optionalDependencies", "devDependencies", "configDependencies", "packageManagerDependencies"} {
		for name, value := range pairs(field(node, section)) {
			to, err := l.resolve(name, cmp.Or(field(value, "version").Value, value.Value))
			if err != nil {
				return err
			}
			importer.specs[name.Value] = field(value, "specifier").Value
			if to != nil {
				importer.edges = append(importer.edges, Edge{As: name.Value, To: to, Dev: section != "dependencies" && section != "optionalDependencies"})
			}
		}
	}
	return nil
}
