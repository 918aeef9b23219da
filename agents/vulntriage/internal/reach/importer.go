package reach

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

func (in *inquiry) indirect(importer *node, fault string) {
	why := fmt.Sprintf("%s may import it, and was not analysed because it %s.", importer.Name, fault)
	in.unseen = append(in.unseen, doubt{Indirect, why, in.firstSpot(importer)})
}

// usesBy reads an installed importer as if all of it ran.
func (in *inquiry) usesBy(importer *node) []touch {
	source := in.installs.list(in.installedAs(importer))
	if source == nil || source.opaque || len(source.files) > mostParsed {
		in.indirect(importer, "has too much code, or code that cannot be read")
		return nil
	}
	sources := in.importingFiles(source)
	for _, s := range sources {
		names := slices.ContainsFunc(s.named, func(name syntax.String) bool { return in.leadsHere(s, name.Text) }) ||
			slices.ContainsFunc(s.facts.Strings, func(text syntax.String) bool { return in.leadsHere(s, text.Text) })
		if names || s.open || slices.ContainsFunc(s.facts.Imports, func(i syntax.Import) bool { return i.Dynamic && !strings.HasPrefix(i.Module, ".") }) {
			in.indirect(importer, "may load it in a way that cannot be followed, in "+s.name)
			return nil
		}
	}
	t := in.trace(sources, false)
	if t.overrun {
		in.indirect(importer, "has too much code")
		return nil
	}
	touches := t.touches[in.n]
	if len(touches) == 0 {
		return nil
	}
	// The importer may call any method of what the package gives it.
	onResult := func(steps ...string) touch {
		return touch{entry: touches[0].entry, path: slices.Concat([]string{"_", syntax.Call}, steps), trail: touches[0].trail}
	}
	touches = append(touches, onResult(syntax.Computed, syntax.Call))
	for _, s := range sources {
		for _, u := range s.facts.Uses {
			if (u.Root == syntax.Unknown || u.Root == syntax.Local && len(u.Path) > 1) && in.watches(u.Path) {
				to := onResult(u.Path...)
				to.trail = []spot{{s.name, u.Place}}
				touches = append(touches, to)
			}
		}
	}
	return touches
}

// importingFiles parses the files of an importer that can bear on the package. In JavaScript a value that leaves a
// file has escaped, so that those which name neither the package nor a symbol cannot.
func (in *inquiry) importingFiles(importer *installed) []*source {
	sources := in.parse(importer.files, importer, func(_ string, text []byte) bool {
		return in.language == syntax.Python || in.loadsAnything(text) || slices.ContainsFunc(slices.Concat(in.n.names, in.symbols), func(name string) bool {
			return bytes.Contains(text, []byte(longestWord(lastName(name))))
		})
	})
	return slices.DeleteFunc(sources, func(s *source) bool { return s.facts == nil })
}

func (in *inquiry) leadsHere(s *source, module string) bool {
	return in.known[topName(in.language, module)] && slices.ContainsFunc(in.packages(s, module), func(l link) bool { return l.node == in.n })
}
