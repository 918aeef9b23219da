package upgrade

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

func (j *job) goGet(ctx context.Context) error {
	j.edit(j.project.File, func(text string) string { return text }) // the go command refuses a byte order mark
	command := func(words ...string) error {
		_, err := j.run(ctx, append([]string{"GOTOOLCHAIN=local", "GOWORK=off", "go"}, words...)...)
		return err
	}
	if j.Name == "stdlib" {
		return command("mod", "edit", "-toolchain=go"+strings.Replace(j.To, ".0-rc.", "rc", 1))
	}
	if slices.Contains(j.Tree.Installed, path.Join(j.project.Dir, "vendor")) {
		return errors.New("the module is vendored; run `go get " + j.Name + "@v" + j.To + " && go mod vendor` yourself")
	}
	mod, err := modfile.Parse(j.project.File, j.read(j.project.File), nil)
	if err != nil {
		return err
	}
	move := []string{"get", j.Name + "@v" + j.To}
	for _, replace := range mod.Replace {
		if replace.New.Path == j.Name && replace.New.Version == "v"+j.From {
			move = []string{"mod", "edit", "-replace=" + replace.Old.String() + "=" + j.Name + "@v" + j.To}
		}
	}
	if err := command(move...); err != nil {
		return err
	}
	// Unlike `go mod tidy`, this adds only the sums that the packages now need. It fails if an import no longer resolves.
	return command("list", "-mod=mod", "-deps", "-test", "-f", "{{if false}}{{end}}", "./...")
}
