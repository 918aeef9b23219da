// Package imports holds the module to its import rules.
package imports

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/offbook-dev/offbook/"

func under(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

// broken returns the rule that an import breaks, or "". Paths in this module are relative to it.
func broken(file, imported string) string {
	pkg, isTest := path.Dir(file), strings.HasSuffix(file, "_test.go")
	target, ours := strings.CutPrefix(imported, module)
	agent := strings.Join(strings.SplitN(pkg+"/", "/", 3)[:2], "/")
	switch {
	case under(imported, "github.com/openai", "github.com/anthropics", "google.golang.org/genai"):
		return "the providers' SDKs stay in test/interop"
	case !ours:
	case under(target, "agents") && !under(pkg, "agents"):
		return "the harness never imports agents/"
	case isTest:
	case pkg == "kit/llm":
		return "kit/llm imports nothing of this module"
	case pkg == "kit/llm/provider" && !under(target, "kit", "internal"), under(pkg, "kit") && pkg != "kit/llm/provider" && !under(target, "kit"):
		return "kit/ imports only kit/, and its provider package also internal/"
	case under(pkg, "agents") && !under(target, "kit", agent):
		return "an agent imports only kit/ and itself"
	}
	return ""
}

func TestTheModuleKeepsTheRules(t *testing.T) {
	root, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == "." {
			return err
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || entry.Name() == "testdata" || file == "test/interop") {
			return fs.SkipDir
		}
		if entry.IsDir() || path.Ext(file) != ".go" {
			return nil
		}
		source, err := fs.ReadFile(root, file)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
		for _, spec := range parsed.Imports {
			checked++
			if rule := broken(file, strings.Trim(spec.Path.Value, `"`)); rule != "" {
				t.Errorf("%s imports %s: %s", file, spec.Path.Value, rule)
			}
		}
		return err
	})
	if err != nil || checked == 0 {
		t.Errorf("checked %d imports: %v", checked, err)
	}
}

func TestTheRulesCanFail(t *testing.T) {
	for _, row := range []struct {
		file, imported string
		allowed        bool
	}{
		{"kit/llm/a.go", module + "kit/evidence", false},
		{"kit/loop/a.go", module + "kit/llm", true},
		{"kit/loop/a.go", module + "internal/wire", false},
		{"kit/llm/provider/a.go", module + "internal/wire", true},
		{"kit/llm/provider/a.go", module + "offbooktest", false},
		{"agents/support/a.go", module + "agents/support/internal/guard", true},
		{"agents/support/internal/guard/a.go", module + "agents/vulntriage", false},
		{"agents/support/a.go", module + "internal/wire", false},
		{"agents/support/a_test.go", module + "offbooktest", true},
		{"internal/cli/a_test.go", module + "agents/support", false},
		{"internal/wire/a.go", "github.com/openai/openai-go", false},
	} {
		if rule := broken(row.file, row.imported); (rule == "") != row.allowed {
			t.Errorf("%+v: %q", row, rule)
		}
	}
}
