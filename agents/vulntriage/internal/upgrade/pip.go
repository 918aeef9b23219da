package upgrade

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/deps"
)

var (
	indexOption = regexp.MustCompile(`(?m)^[ \t]*(?:-i|--index-url|--extra-index-url)[= ]+https?://[^\s$]+[ \t]*$`)
	hashOption  = regexp.MustCompile(`--hash=sha256:[0-9a-f]{64}`)
	// leastNeeded takes a requirement that has a floor and no marker.
	leastNeeded = regexp.MustCompile(`^([\w.-]+)[^;]*?[>~=]=\s*(\d[\w.!]*\w|\d)(?:[,)\s][^;]*)?$`)
	noWheel     = regexp.MustCompile(`No matching distribution found for ([\w.-]+)`)
)

const (
	mostWithoutWheel = 20
	mostRaised       = 20
)

// pipRun is a job on requirements files, or on a Python manifest with no lock.
type pipRun struct {
	*job
	indexes  []string
	isHashed bool
}

// pip edits the files, as pip has no command for that, and then has it resolve them.
func (j *job) pip(ctx context.Context) error {
	p := &pipRun{job: j}
	for _, list := range j.project.Lists {
		p.indexes = append(p.indexes, indexOption.FindAllString(j.text(list), -1)...)
	}
	if err := p.repin(ctx, j); err != nil {
		return err
	}
	output, err := p.resolve(ctx)
	if err == nil || !strings.Contains(output, "ResolutionImpossible") {
		return err
	}
	if moved, moveErr := p.raiseNeeds(ctx); moveErr != nil || !moved {
		return cmp.Or(moveErr, err)
	}
	_, err = p.resolve(ctx)
	return err
}

// repin writes one package's new version wherever the project names it.
func (p *pipRun) repin(ctx context.Context, one *job) (err error) {
	hashes := ""
	if slices.ContainsFunc(p.project.Lists, func(list string) bool { return one.raiseInList(p.text(list), "") != one.raiseInList(p.text(list), " ") }) {
		p.isHashed = true
		if hashes, err = one.hashes(ctx, p.indexes); err != nil {
			return err
		}
	}
	one.raiseInManifests()
	for _, file := range outputs(p.Tree, p.project) {
		if file != p.project.Members[0].Manifest {
			p.edit(file, func(text string) string { return one.raiseInList(text, hashes) })
		}
	}
	return nil
}

// raiseNeeds is for a file that pins everything. It lifts each pin that is below what the new version asks for to just that.
func (p *pipRun) raiseNeeds(ctx context.Context) (moved bool, _ error) {
	floors := map[string]string{}
	for queue, steps := []*job{p.job}, 0; len(queue) > 0 && steps < mostRaised; queue, steps = queue[1:], steps+1 {
		one := queue[0]
		report, _, err := p.dryRun(ctx, []string{one.Name + "==" + one.To}, "--no-deps")
		if err != nil {
			return false, err
		}
		for _, need := range report.Get("install.0.metadata.requires_dist").Array() {
			m := leastNeeded.FindStringSubmatch(need.Str)
			if m == nil {
				continue
			}
			name, floor := deps.NormalizePyPI(m[1]), m[2]
			for _, pkg := range p.project.Packages {
				at := *pkg
				if at.Version = cmp.Or(floors[name], pkg.Version); pkg.Name != name || name == p.Name || !p.allows("<"+floor, at.Version) {
					continue
				}
				next := &job{Request: Request{Ecosystem: p.Ecosystem, Name: name, From: at.Version, To: floor}, scratch: p.scratch, project: p.project, pkg: &at}
				if err := p.repin(ctx, next); err != nil {
					return false, err
				}
				floors[name], queue = floor, append(queue, next)
			}
		}
	}
	return len(floors) > 0, nil
}
