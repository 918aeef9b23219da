package upgrade

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
)

func (j *job) uv(ctx context.Context) error {
	j.raiseInManifests()
	_, err := j.run(ctx, "uv", "lock", "--no-build", "--no-python-downloads", "--upgrade-package", j.Name+"=="+j.To)
	return err
}

// poetry pins the version in a group of its own and then drops the group, and the lock keeps what still fits.
func (j *job) poetry(ctx context.Context) error {
	if !j.isLocked() {
		return j.pip(ctx)
	}
	manifest := path.Join(j.project.Dir, "pyproject.toml")
	if !j.Tree.Has(manifest) {
		return fmt.Errorf("%s has no pyproject.toml beside it", j.project.File)
	}
	// Poetry has no switch against building a source distribution to learn its needs. It builds in a
	// new virtual environment, and with an unknown way to find Python there can be none.
	poetry := []string{"VIRTUALENV_DISCOVERY=source-builds-are-off", "POETRY_VIRTUALENVS_CREATE=false", "POETRY_KEYRING_ENABLED=false", "poetry", "--no-plugins", "--no-interaction"}
	version, err := j.run(ctx, append(poetry, "--version")...)
	if err != nil {
		return err
	}
	lock := append(slices.Clip(poetry), "lock")
	if strings.Contains(version, "version 1.") {
		lock = append(lock, "--no-update")
	}
	j.raiseInManifests()
	raised := j.text(manifest)
	for _, text := range []string{fmt.Sprintf("%s\n[tool.poetry.group.%s.dependencies]\n%q = %q\n", raised, pinAlias, j.Name, j.To), raised} {
		j.write(manifest, []byte(text))
		if _, err := j.run(ctx, lock...); err != nil {
			return err
		}
	}
	return nil
}

// pipenv leaves the version pinned in the Pipfile, as that is the only way to ask it for one.
func (j *job) pipenv(ctx context.Context) error {
	if !j.isLocked() {
		return j.pip(ctx)
	}
	if j.project.Members[0].Manifest == "" {
		return fmt.Errorf("%s has no Pipfile beside it", j.project.File)
	}
	if pipenvBuilds.MatchString(j.text(j.project.Members[0].Manifest)) {
		return fmt.Errorf("%s has a dependency from git, a URL or a path, or asks for source builds, which pipenv would run", j.project.Members[0].Manifest)
	}
	j.raiseInManifests()
	j.edit(j.project.File, func(text string) string { return text })
	var categories []string
	for category, entries := range gjson.Parse(j.text(j.project.File)).ForEach {
		for name := range entries.ForEach {
			if category.Str != "_meta" && deps.NormalizePyPI(name.Str) == j.Name {
				categories = append(categories, strings.NewReplacer("default", "packages", "develop", "dev-packages").Replace(category.Str))
			}
		}
	}
	_, err := j.run(ctx, "PIP_ONLY_BINARY=:all:", "PIPENV_IGNORE_VIRTUALENVS=1", "PIPENV_DONT_LOAD_ENV=1", "PIPENV_NOSPIN=1", "WORKON_HOME="+j.home,
		"pipenv", "upgrade", "--categories="+strings.Join(categories, ","), j.Name+"=="+j.To)
	return err
}

var pipenvBuilds = regexp.MustCompile(`\b(?:git|hg|svn|bzr|path|file)["']?\s*=|no[-_]binary|=\s*["'][^"'\n]*(?:@|git\+)`)
