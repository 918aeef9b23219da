// Package bless turns passing runs of locked splits into a policy artifact, which kit/policy verifies.
package bless

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/atomicfile"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/kit/policy"
)

// Request is what to bless.
type Request struct {
	Runs             []string
	Product, Version string
	// Holdout is SUITE/SPLIT. It may be empty if the first run has only one.
	Holdout string
	Grants  []string
	// Sources are paths in Files.
	Sources []string
	Files   fs.FS
	// Out is the artifact's path. If it is empty, the artifact goes under the holdout's .offbook.
	Out string
}

// Blessing is an artifact that has been written.
type Blessing struct {
	Path       string    `json:"path"`
	DigestPath string    `json:"sha256_path"`
	SHA256     string    `json:"sha256"`
	Artifact   *Artifact `json:"artifact"`
	Notes      []string  `json:"notes,omitempty"`
}

// Refusal says that the evidence does not support a policy. Other errors are of usage, or of a file that cannot be used.
type Refusal struct{ error }

func refuse(path, format string, args ...any) error {
	return Refusal{source.Pos{File: path}.Errorf(format, args...)}
}

const digestExtension = ".sha256"

// Bless writes nothing unless all of the evidence holds.
func Bless(r Request) (*Blessing, error) {
	var outputs []string
	if r.Out != "" {
		outputs = []string{r.Out, r.Out + digestExtension}
	}
	var all []*trial
	for _, path := range r.Runs {
		trials, err := readRun(path, outputs)
		if err != nil {
			return nil, err
		}
		all = append(all, trials...)
	}
	holdout, err := r.chooseHoldout(all)
	if err != nil {
		return nil, err
	}
	b := &Blessing{Path: r.Out}
	if b.Artifact, err = r.assemble(holdout, all); err != nil {
		return nil, err
	}
	for _, t := range all {
		b.Notes = append(b.Notes, t.notes...)
	}
	if b.Path == "" {
		b.Path = filepath.Join(holdout.suite.Dir, ".offbook", holdout.suite.Name+".policy.json")
	}
	return b, b.write(r.Files)
}

func (r *Request) chooseHoldout(all []*trial) (*trial, error) {
	names := make([]string, len(all))
	for i, t := range all {
		if earlier := slices.IndexFunc(all[:i], func(other *trial) bool { return other.Name == t.Name || other.SHA256 == t.SHA256 }); earlier >= 0 {
			return nil, fmt.Errorf("%s in %s has the name or the cases of %s in %s; give one run of each split, and use --repeat for several trials",
				t.Name, t.runPath, all[earlier].Name, all[earlier].runPath)
		}
		names[i] = t.Name
	}
	switch named := slices.Index(names, r.Holdout); {
	case named >= 0:
		return all[named], nil
	case r.Holdout != "":
		return nil, fmt.Errorf("the runs have no locked split %q; %s", r.Holdout, source.Suggest(r.Holdout, names))
	case len(all) > 1 && all[1].runPath == all[0].runPath:
		return nil, fmt.Errorf("%s holds several locked splits; name the holdout, as in --holdout %s", all[0].runPath, names[0])
	}
	return all[0], nil
}

func (r *Request) assemble(holdout *trial, all []*trial) (*Artifact, error) {
	if len(holdout.Canaries) == 0 {
		return nil, refuse(holdout.suite.Path, "the holdout has no canary, so nothing shows that its checks can fail; "+
			"add a bad case with `expect: fail` to the split %q, accept it with `offbook lock`, and run it again", holdout.stamp.Split)
	}
	a := &Artifact{
		Schema: schemaName, Version: formatVersion, Product: Product{r.Product, r.Version, holdout.stamp.Revision},
		Holdout: &holdout.Evidence, Datasets: []*Evidence{}, Judges: []judge{}, Sources: []citation{}, Grants: union(r.Grants),
	}
	judges := map[string][]string{}
	for _, t := range all {
		if t.stamp.Revision != a.Product.Revision {
			return nil, refuse(t.runPath, "%s ran at the revision %s, and the holdout at %s; all must be suites of one repository", t.Name, t.stamp.Revision, a.Product.Revision)
		}
		if maps.Copy(judges, t.judges); t != holdout {
			a.Datasets = append(a.Datasets, &t.Evidence)
		}
	}
	slices.SortFunc(a.Datasets, func(x, y *Evidence) int { return strings.Compare(x.Name, y.Name) })
	for _, id := range slices.Sorted(maps.Keys(judges)) {
		a.Judges = append(a.Judges, judge{id, judges[id]})
	}
	for _, path := range union(r.Sources) {
		cited, err := cite(r.Files, path)
		if err != nil {
			return nil, err
		}
		a.Sources = append(a.Sources, cited)
	}
	return a, nil
}

func (b *Blessing) write(files fs.FS) error {
	data, err := json.MarshalIndent(b.Artifact, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	b.SHA256, b.DigestPath = digestOf(data), b.Path+digestExtension
	product := b.Artifact.Product
	want := policy.Expect{Product: product.Name, Version: product.Version, Revision: product.Revision, Modes: b.Artifact.Modes(), Files: files}
	if _, err := policy.Verify(data, b.SHA256, want); err != nil {
		return errors.Unwrap(err)
	}
	if _, err := os.Stat(b.Path); err == nil && !isArtifact(b.Path) {
		return fmt.Errorf("%s is not a policy artifact, so it was left alone; name another file with --out", b.Path)
	}
	// If the second write fails, the two files disagree, which grants nothing.
	if err := atomicfile.Write(b.Path, data); err != nil {
		return err
	}
	return atomicfile.Write(b.DigestPath, []byte(b.SHA256+"  "+filepath.Base(b.Path)+"\n"))
}

func isArtifact(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := source.ReadText(path)
	return err == nil && (len(text) == 0 || gjson.GetBytes(text, "schema").Str == schemaName)
}
