package upgrade

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
)

var (
	indexOption = regexp.MustCompile(`(?m)^[ \t]*(?:-i|--index-url|--extra-index-url)[= ]+https?://[^\s$]+[ \t]*$`)
	hashOption  = regexp.MustCompile(`--hash=sha256:[0-9a-f]{64}`)
	noWheel     = regexp.MustCompile(`No matching distribution found for ([\w.-]+)`)
)

const mostWithoutWheel = 20

// pip edits the files, as pip has no command for that, and then has it resolve them.
func (j *job) pip(ctx context.Context) error {
	var indexes []string
	isHashed := false
	for _, list := range j.project.Lists {
		indexes = append(indexes, indexOption.FindAllString(j.text(list), -1)...)
		isHashed = isHashed || j.raiseInList(j.text(list), "") != j.raiseInList(j.text(list), " ")
	}
	hashes := ""
	if isHashed {
		var err error
		if hashes, err = j.hashes(ctx, indexes); err != nil {
			return err
		}
	}
	j.raiseInManifests()
	for _, file := range outputs(j.Tree, j.project) {
		if file != j.project.Members[0].Manifest {
			j.edit(file, func(text string) string { return j.raiseInList(text, hashes) })
		}
	}
	edited, _, err := j.discover(j.Project)
	if err != nil {
		return err
	}
	needed, err := j.resolve(ctx, indexes, j.wanted(edited))
	for _, name := range needed {
		if isHashed && !slices.ContainsFunc(edited.Packages, func(p *deps.Package) bool { return p.Name == name }) {
			return fmt.Errorf("%s is needed too, and has no hash in %s; compile the file again", name, j.Project)
		}
	}
	return err
}

// wanted returns requirements by name. pip is not given the files, where a line can make it build a folder.
// A name with several versions has them for different machines, and is left free.
func (j *job) wanted(project *deps.Project) map[string]string {
	wanted := map[string]string{}
	for _, p := range project.Packages {
		switch _, twice := wanted[p.Name]; {
		case p.Source != "":
		case twice:
			wanted[p.Name] = p.Name
		case p.Version != "":
			wanted[p.Name] = p.Name + "==" + p.Version
		default:
			wanted[p.Name] = p.Name + strings.TrimPrefix(p.Range, "*")
		}
	}
	wanted[j.Name] = j.Name + "==" + j.To
	return wanted
}

// resolve returns the names of all that pip would install. It leaves out, one by one, the packages that have no wheel for this machine.
func (j *job) resolve(ctx context.Context, indexes []string, wanted map[string]string) ([]string, error) {
	python := "python3"
	if _, err := exec.LookPath(python); err != nil {
		python = "python"
	}
	list, report := path.Join(j.home, "wanted.txt"), path.Join(j.home, "report.json")
	for {
		if err := os.WriteFile(list, []byte(strings.Join(slices.Concat(indexes, slices.Sorted(maps.Values(wanted))), "\n")), 0o600); err != nil {
			return nil, err
		}
		output, err := j.runIn(ctx, outside, python, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--only-binary=:all:",
			"--disable-pip-version-check", "--no-input", "--progress-bar=off", "--report", report, "--requirement", list)
		if err == nil {
			break
		}
		m := noWheel.FindStringSubmatch(output)
		if m == nil || len(j.result.Unchecked) == mostWithoutWheel {
			return nil, err
		}
		name := deps.NormalizePyPI(m[1])
		if name == j.Name || wanted[name] == "" {
			return nil, err
		}
		delete(wanted, name)
		j.result.Unchecked = append(j.result.Unchecked, name)
	}
	slices.Sort(j.result.Unchecked)
	data, err := os.ReadFile(report)
	var names []string
	for _, name := range gjson.GetBytes(data, "install.#.metadata.name").Array() {
		names = append(names, deps.NormalizePyPI(name.Str))
	}
	return names, err
}

// hashes asks uv, since pip tells only the hash of the file for this machine.
func (j *job) hashes(ctx context.Context, indexes []string) (string, error) {
	list := path.Join(j.home, "pin.in")
	if err := os.WriteFile(list, []byte(strings.Join(append(slices.Clip(indexes), j.Name+"=="+j.To), "\n")), 0o600); err != nil {
		return "", err
	}
	output, err := j.runIn(ctx, outside, "uv", "pip", "compile", "--no-config", "--no-build", "--no-python-downloads", "--no-deps", "--generate-hashes", list)
	hashes := hashOption.FindAllString(output, -1)
	if err == nil && len(hashes) == 0 {
		err = fmt.Errorf("uv found no hash of %s %s", j.Name, j.To)
	}
	return strings.Join(append([]string{""}, hashes...), " \\\n    "), err
}
