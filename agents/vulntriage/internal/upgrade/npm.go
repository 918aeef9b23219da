package upgrade

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
)

var installs = map[string][]string{
	"npm": {"npm", "install", "--package-lock-only", "--package-lock=true", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"},
	"pnpm": {
		"pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts", "--ignore-pnpmfile",
		"--config.manage-package-manager-versions=false", "--config.update-notifier=false",
	},
	// Both yarns build a dependency from git whatever they are told, so git may fetch nothing.
	"yarn": {"GIT_ALLOW_PROTOCOL=none", "YARN_IGNORE_PATH=1", "yarn", "install", "--ignore-scripts", "--ignore-engines", "--ignore-platform", "--non-interactive", "--production=false"},
	"yarn-berry": {
		"GIT_ALLOW_PROTOCOL=none", "YARN_IGNORE_PATH=1", "YARN_ENABLE_SCRIPTS=0", "YARN_ENABLE_IMMUTABLE_INSTALLS=0", "YARN_ENABLE_TELEMETRY=0",
		"yarn", "install", "--mode=update-lockfile",
	},
}

var (
	lockFormat = regexp.MustCompile(`(?m)^(?:lockfileVersion: .*|# yarn lockfile v1|__metadata:\n +version: \d+)$`)
	pnpmHooks  = regexp.MustCompile(`(?m)^(?:pnpmfileChecksum| +configDependencies):`)
)

// install has the tool bring the lockfile in line with the manifests, and undoes its reformatting of those.
func (j *job) install(ctx context.Context) error {
	lock := j.text(j.project.File)
	if j.project.Tool == "pnpm" && pnpmHooks.MatchString(lock) {
		return fmt.Errorf("%s is shaped by a pnpmfile or by config dependencies, which are code and are not run", j.project.File)
	}
	if strings.HasPrefix(j.project.Tool, "yarn") {
		version, err := j.run(ctx, "YARN_IGNORE_PATH=1", "yarn", "--version")
		if err != nil {
			return err
		}
		if isClassic := strings.Contains("\n"+version, "\n1."); isClassic != (j.project.Tool == "yarn") {
			return fmt.Errorf("the yarn on PATH is not the kind that wrote %s; `corepack enable` provides the right one", j.project.File)
		}
	}
	manifests := map[string]string{}
	for _, m := range j.project.Members {
		if m.Manifest != "" {
			manifests[m.Manifest] = j.text(m.Manifest)
			j.write(m.Manifest, []byte(manifests[m.Manifest]))
		}
	}
	j.write(j.project.File, []byte(lock))
	command := slices.Clone(installs[j.project.Tool])
	if j.project.Tool == "npm" {
		// The user's own setting would otherwise add or drop an address in every entry.
		command = append(command, fmt.Sprint("--omit-lockfile-registry-resolved=", !strings.Contains(lock, `"resolved": "http`)))
	}
	if _, err := j.run(ctx, command...); err != nil {
		return err
	}
	for file, text := range manifests {
		j.write(file, []byte(text))
	}
	if !j.isLocked() {
		return j.root.RemoveAll(path.Join(j.project.Dir, "package-lock.json"))
	}
	if was := lockFormat.FindString(lock); was != "" && was != lockFormat.FindString(j.text(j.project.File)) {
		return fmt.Errorf("this %s writes another format than %s has; put the project's own version on PATH", j.project.Tool, j.project.File)
	}
	return nil
}

func (j *job) rootManifest() (string, error) {
	for _, m := range j.project.Members {
		if m.Dir == j.project.Dir && m.Manifest != "" {
			return m.Manifest, nil
		}
	}
	return "", fmt.Errorf("%s has no package.json beside it", j.project.File)
}

// relock gets the least version and not the latest: it pins that, and then frees it, and the lock keeps what still fits.
func (j *job) relock(ctx context.Context) error {
	root, err := j.rootManifest()
	if err != nil {
		return err
	}
	declarations, original := j.declarations(), j.read(root)
	if j.isLocked() {
		for _, d := range declarations {
			j.declare(d, d.pinned)
		}
		j.addOverrides(root)
		if err := j.install(ctx); err != nil {
			return err
		}
		j.write(root, original)
	}
	for _, d := range declarations {
		j.declare(d, d.raised)
	}
	return j.install(ctx)
}

// override is for a version that the range of another package does not allow.
func (j *job) override(ctx context.Context) error {
	root, err := j.rootManifest()
	if err != nil {
		return err
	}
	if len(j.dependants()) == 0 {
		return errors.New("it is asked for as a peer, by a catalog or by an override, which only you can move")
	}
	for _, d := range j.declarations() {
		j.declare(d, d.pinned)
	}
	j.addOverrides(root)
	j.result.Forced = true
	return j.install(ctx)
}

func (j *job) dependants() []*deps.Package {
	return slices.DeleteFunc(slices.Clone(j.project.Packages), func(p *deps.Package) bool {
		return !slices.ContainsFunc(p.Deps, func(e deps.Edge) bool { return e.To == j.pkg })
	})
}

// addOverrides names the old version or its dependants, so that other versions of the package stay as they are.
func (j *job) addOverrides(root string) {
	set := func(keys ...string) { j.edit(root, func(text string) string { return setJSON(text, j.To, keys...) }) }
	dependants := j.dependants()
	if len(dependants) == 0 {
		return
	}
	switch j.project.Tool {
	case "npm":
		set("overrides", j.Name+"@"+j.From)
	case "pnpm":
		for _, p := range dependants {
			set("pnpm", "overrides", p.Name+"@"+p.Version+">"+j.Name)
		}
	case "yarn":
		for _, p := range dependants {
			set("resolutions", "**/"+p.Name+"/"+j.Name)
		}
	default:
		for _, p := range dependants {
			set("resolutions", p.Name+"@npm:"+p.Version+"/"+j.Name)
		}
	}
}
