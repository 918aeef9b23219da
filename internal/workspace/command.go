package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/template"
)

// Command fills in a command, to run in the workspace if there is one, and else in suiteDir.
// A path that the suite wrote keeps its meaning in either. f may be nil.
func (f *Folders) Command(suiteDir string, words []template.Template, scope template.Scope, environ []string) (process.Spec, error) {
	if f == nil {
		f = &Folders{}
	}
	spec := process.Spec{Dir: suiteDir, Env: slices.Concat(environ, f.Environ())}
	if f.Workspace != "" {
		spec.Dir = f.Workspace
	}
	for i, word := range words {
		text, err := word.Render(scope)
		if err == nil && f.Workspace != "" {
			text, err = f.anchor(word, text, i == 0)
		}
		if err != nil {
			return spec, err
		}
		spec.Argv = append(spec.Argv, text)
	}
	return spec, nil
}

// anchor makes a word absolute if it is the path of something beside the suite.
// It asks the original and not the copy, so that no file of the agent's can take a script's place.
func (f *Folders) anchor(word template.Template, text string, isProgram bool) (string, error) {
	flag, path, written := "", text, word.String()
	if name, value, ok := strings.Cut(written, "="); ok && strings.HasPrefix(name, "-") && strings.HasPrefix(text, name+"=") {
		flag, path, written = name+"=", text[len(name)+1:], value
	}
	// A case's text is no path, and neither is a bare word such as `test`, or a program on the PATH.
	_, placeholder := template.Leading(written)
	hasSlash := strings.Contains(filepath.ToSlash(path), "/")
	looksLikePath := hasSlash || !isProgram && strings.Contains(path, ".")
	if placeholder > 0 && !isProgram || !looksLikePath || filepath.IsAbs(path) || strings.Trim(path, `./\`) == "" {
		return text, nil
	}
	beside := filepath.Join(f.SuiteDir, path)
	// The last link is left alone, since an interpreter finds its virtual environment by it.
	relative, inside := within(f.original, filepath.Join(resolveExisting(filepath.Dir(beside)), filepath.Base(beside)))
	switch _, suiteIsCopied := within(f.original, f.SuiteDir); {
	case inside && (exists(filepath.Join(f.Workspace, relative)) && exists(beside) || !suiteIsCopied):
		return flag + filepath.Join(f.Workspace, relative), nil
	case !exists(beside):
		return text, nil
	case inside: // It was left out of the copy, as what setup builds in .offbook is.
		return flag + beside, nil
	}
	if filepath.IsLocal(path) && exists(filepath.Join(f.original, path)) {
		return "", fmt.Errorf(`%s is both beside the suite and in the workspace; write "%s{{suite_dir}}/%[1]s" or "%[2]s{{workspace}}/%[1]s"`, path, flag)
	}
	return flag + beside, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
