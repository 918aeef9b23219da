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
	if placeholder > 0 && !isProgram || !looksLikePath || filepath.IsAbs(path) || filepath.Clean(path) == "." {
		return text, nil
	}
	beside := filepath.Join(f.SuiteDir, path)
	if !exists(beside) {
		return text, nil
	}
	if relative, inside := within(f.original, resolveExisting(filepath.Dir(beside))+string(filepath.Separator)+filepath.Base(beside)); inside {
		return flag + filepath.Join(f.Workspace, relative), nil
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
