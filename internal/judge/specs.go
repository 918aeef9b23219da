package judge

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/offbook-dev/offbook/internal/source"
)

const (
	rubricFile = "scoring_rubric"
	safetyFile = "safety_constraints"
	// longestSpec is in bytes.
	longestSpec = 1 << 20
)

// specNames is in the order in which the judge reads them.
var specNames = []string{"concept_definition", "additional_context", "style_guidelines", "golden_dataset", safetyFile, rubricFile}

// Specs is a folder of Markdown that says how to grade.
type Specs struct {
	// Files holds those that exist and are not blank.
	Files   []Block  `json:"files"`
	Metrics []Metric `json:"metrics"`
}

func (s *Specs) hasSafety() bool {
	return slices.ContainsFunc(s.Files, func(file Block) bool { return file.Name == safetyFile })
}

// Find returns the place of a metric, in any spelling, or an error that lists them.
func (s *Specs) Find(name string) (int, error) {
	var names []string
	for i, m := range s.Metrics {
		if names = append(names, m.Name); Fold(m.Name) == Fold(name) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("the rubric has no metric %q; %s", name, source.Suggest(name, names))
}

// CanFail reports whether any answer could fail with these lowest passing scores.
func (s *Specs) CanFail(least []float64) bool {
	for i, m := range s.Metrics {
		if least[i] > m.Low {
			return true
		}
	}
	return s.hasSafety()
}

// LoadSpecs reads a folder. Any other Markdown in it but a README is an error, since it may be a spec that is misnamed.
func LoadSpecs(dir string) (*Specs, error) {
	paths, err := specPaths(dir)
	if err != nil {
		return nil, err
	}
	if paths[rubricFile] == "" {
		return nil, fmt.Errorf("%s has no %s.md; `offbook init --judge %[1]s` writes one", dir, rubricFile)
	}
	specs := &Specs{}
	for _, name := range specNames {
		if paths[name] == "" {
			continue
		}
		text, err := readSpec(paths[name])
		if err == nil && name == rubricFile {
			specs.Metrics, err = parseRubric(paths[name], text)
		}
		if err != nil {
			return nil, err
		}
		if text = strings.TrimSpace(text); text != "" {
			specs.Files = append(specs.Files, Block{name, text})
		}
	}
	return specs, nil
}

func specPaths(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s; `offbook init --judge %[1]s` writes one", dir)
	} else if err != nil {
		return nil, fmt.Errorf("specs must name a folder: %w", err)
	}
	paths := map[string]string{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		stem, extension, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		known := slices.IndexFunc(specNames, func(name string) bool { return Fold(name) == Fold(stem) })
		switch at := (source.Pos{File: path}); {
		case known < 0 && extension == "md" && stem != "readme":
			return nil, at.Errorf("the judge would not read this file; %s", source.Suggest(stem, specNames))
		case known < 0:
		case slices.Contains([]string{"txt", "md.txt", "markdown"}, extension):
			return nil, at.Errorf("the judge would not read this file; name it %s.md", specNames[known])
		case extension != "md":
		case paths[specNames[known]] != "":
			return nil, at.Errorf("this is the same spec as %s; remove one", paths[specNames[known]])
		default:
			paths[specNames[known]] = path
		}
	}
	return paths, nil
}

// readSpec gives the same text whichever editor saved it, so that recordings still match.
func readSpec(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > longestSpec {
		return "", source.Pos{File: path}.Errorf("a spec may have at most %d MiB", longestSpec>>20)
	}
	text, err := source.ReadText(path)
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(norm.NFC.String(string(text))), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.Join(lines, "\n"), err
}

//go:embed starter/*.md
var starter embed.FS

// Starter returns the files of a first folder of specs.
func Starter() []Block {
	var files []Block
	for _, name := range specNames {
		text, _ := starter.ReadFile("starter/" + name + ".md") // A test loads all six.
		files = append(files, Block{name + ".md", string(text)})
	}
	return files
}
