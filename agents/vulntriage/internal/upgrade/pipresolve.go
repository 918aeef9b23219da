package upgrade

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
)

// wanted returns requirements by name. pip is not given the files, where a line can make it build a folder.
// A name with several versions has them for different machines, and is left free.
func (j *job) wanted(project *deps.Project) map[string]string {
	wanted := map[string]string{}
	for _, p := range project.Packages {
		switch _, twice := wanted[p.Name]; {
		case p.Source != "":
		case twice:
			wanted[p.Name] = p.Name
		default:
			wanted[p.Name] = requirement(p)
		}
	}
	wanted[j.Name] = j.Name + "==" + j.To
	return wanted
}

func requirement(p *deps.Package) string {
	if p.Version != "" {
		return p.Name + "==" + p.Version
	}
	return p.Name + strings.TrimPrefix(p.Range, "*")
}

// resolve leaves out, one by one, the packages that have no wheel for this machine. It returns pip's output.
func (p *pipRun) resolve(ctx context.Context) (string, error) {
	edited, _, err := p.discover(p.Project)
	if err != nil {
		return "", err
	}
	wanted := p.wanted(edited)
	for p.result.Unchecked = nil; ; {
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if name != p.Name && slices.Contains(p.wheelless, [2]string{p.Project, wanted[name]}) {
				delete(wanted, name)
				p.result.Unchecked = append(p.result.Unchecked, name)
			}
		}
		slices.Sort(p.result.Unchecked)
		report, output, err := p.dryRun(ctx, slices.Sorted(maps.Values(wanted)))
		if err == nil {
			return output, p.checkHashed(edited, report)
		}
		m := noWheel.FindStringSubmatch(output)
		if m == nil || len(p.result.Unchecked) >= mostWithoutWheel {
			return output, err
		}
		name := deps.NormalizePyPI(m[1])
		isUnchanged := func(old *deps.Package) bool { return old.Name == name && requirement(old) == wanted[name] }
		if name == p.Name || !slices.ContainsFunc(p.project.Packages, isUnchanged) {
			return output, err
		}
		p.wheelless = append(p.wheelless, [2]string{p.Project, wanted[name]})
	}
}

func (p *pipRun) checkHashed(edited *deps.Project, report gjson.Result) error {
	for _, needed := range report.Get("install.#.metadata.name").Array() {
		name := deps.NormalizePyPI(needed.Str)
		if p.isHashed && !slices.ContainsFunc(edited.Packages, func(pkg *deps.Package) bool { return pkg.Name == name }) {
			return fmt.Errorf("%s is needed too, and has no hash in %s; compile the file again", name, p.Project)
		}
	}
	return nil
}

func (p *pipRun) dryRun(ctx context.Context, requirements []string, options ...string) (report gjson.Result, output string, err error) {
	python := "python3"
	if _, err := exec.LookPath(python); err != nil {
		python = "python"
	}
	list, reportFile := path.Join(p.home, "wanted.txt"), path.Join(p.home, "report.json")
	if err := os.WriteFile(list, []byte(strings.Join(slices.Concat(p.indexes, requirements), "\n")), 0o600); err != nil {
		return report, "", err
	}
	output, err = p.runIn(ctx, outside, append([]string{
		python, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--only-binary=:all:",
		"--disable-pip-version-check", "--no-input", "--progress-bar=off", "--report", reportFile, "--requirement", list,
	}, options...)...)
	if err != nil {
		return report, output, err
	}
	data, err := os.ReadFile(reportFile)
	return gjson.ParseBytes(data), output, err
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
