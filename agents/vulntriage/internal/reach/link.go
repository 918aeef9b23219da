package reach

import (
	"path"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// link is a package that an import may lead to.
type link struct {
	*node
	// entry is the path inside an npm package, and the whole name of a Python module.
	entry string
	// sure is set if it can lead nowhere else.
	sure bool
}

// packages resolves the name of a module that s imports.
func (v *view) packages(s *source, module string) []link {
	key := [2]string{path.Dir(s.name), module}
	links, known := v.links[key]
	if !known {
		if v.language == syntax.Python {
			links = v.pythonPackages(s, module)
		} else {
			links = v.npmPackages(s, plainModule(module))
		}
		v.links[key] = links
	}
	return links
}

func (v *view) npmPackages(s *source, module string) (links []link) {
	if isRelative(module) {
		return nil
	}
	links = v.npmPackage(s, module)
	shadowed := s.within == nil && len(v.moduleFiles(s, module)) > 0
	for i := range links {
		links[i].sure = links[i].sure && !shadowed
	}
	if s.within == nil {
		for _, target := range v.unalias(s.name, module) {
			if strings.Contains(target, "node_modules/") {
				links = append(links, v.npmPackage(s, plainModule(target))...)
			}
		}
	}
	return links
}

// npmPackage picks the version that the importer's own manifest asks for. Without one, it may be any that is hoisted.
func (v *view) npmPackage(s *source, module string) (links []link) {
	name, subpath := splitModule(module)
	follow := func(edges []deps.Edge) (found bool) {
		for _, edge := range edges {
			if edge.As == name || edge.As == "" && edge.To.Name == name {
				if found = true; v.nodes[edge.To] != nil {
					links = append(links, link{v.nodes[edge.To], subpath, true})
				}
			}
		}
		return found
	}
	if s.within != nil && (name == s.within.pkg.Name && len(v.moduleFiles(s, module)) > 0 || follow(s.within.pkg.Deps)) {
		return links
	}
	for dir := range upward(path.Dir(s.name)) {
		found := false
		for _, m := range v.members[dir] {
			found = s.within == nil && follow(m.Deps) || found
		}
		if found && (len(links) > 0 || under(dir, v.project.Dir) && !slices.Contains(v.owners[dir], v.project)) {
			return links
		}
	}
	candidates := v.byName[strings.ToLower(name)]
	for _, n := range candidates {
		links = append(links, link{n, subpath, len(candidates) == 1 && (s.within != nil || under(s.name, v.project.Dir))})
	}
	return links
}

func (v *view) pythonPackages(s *source, module string) (links []link) {
	top := topName(syntax.Python, module)
	ours := s.within != nil || v.owns(s.name) || v.owners[v.home(s.name)] == nil
	shadowed := s.within == nil && (v.isOwnModule(s.name, top) || pythonStandard[top])
	distributions := map[string]bool{}
	for _, n := range v.byName[top] {
		if (s.within == nil || s.within.pkg != n.Package) && slices.ContainsFunc(n.names, func(name string) bool {
			name, module := strings.ToLower(name)+".", strings.ToLower(module)+"."
			return strings.HasPrefix(module, name) || strings.HasPrefix(name, module)
		}) {
			links, distributions[n.Name] = append(links, link{n, module, false}), true
		}
	}
	for i := range links {
		links[i].sure = ours && !shadowed && len(distributions) == 1
	}
	return links
}
