package bless

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf8"
)

// The format that kit/policy reads. That package exports no type for it, so each artifact is verified before it is written.
const (
	schemaName    = "offbook.policy"
	formatVersion = 1
)

// Artifact is the whole file. No list in it may be nil.
type Artifact struct {
	Schema   string      `json:"schema"`
	Version  int         `json:"version"`
	Product  Product     `json:"product"`
	Holdout  *Evidence   `json:"holdout"`
	Datasets []*Evidence `json:"datasets"`
	Judges   []judge     `json:"judges"`
	Sources  []citation  `json:"sources"`
	Grants   []string    `json:"grants"`
}

// Product is one build.
type Product struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Revision string `json:"revision"`
}

// Evidence is a locked split, and how one run of it went.
type Evidence struct {
	Name     string   `json:"name"`
	SHA256   string   `json:"sha256"`
	Cases    int      `json:"cases"`
	Run      string   `json:"run"`
	Repeat   int      `json:"repeat"`
	Modes    []string `json:"modes"`
	Models   []string `json:"models"`
	Metrics  []score  `json:"metrics"`
	Canaries []canary `json:"canaries"`
}

type score struct {
	Name    string   `json:"name"`
	Value   float64  `json:"value"`
	Low     *float64 `json:"low,omitempty"`
	High    *float64 `json:"high,omitempty"`
	Floor   *float64 `json:"floor,omitempty"`
	Ceiling *float64 `json:"ceiling,omitempty"`
}

type canary struct {
	Case     string   `json:"case"`
	CaughtBy []string `json:"caught_by"`
}

type judge struct {
	ID     string   `json:"id"`
	Models []string `json:"models"`
}

type citation struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Modes returns those of all the evidence.
func (a *Artifact) Modes() []string {
	modes := a.Holdout.Modes
	for _, e := range a.Datasets {
		modes = union(modes, e.Modes...)
	}
	return modes
}

// union is sorted, never nil, and holds no empty word.
func union(words []string, more ...string) []string {
	all := append(append([]string{}, words...), more...)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(word string) bool { return word == "" })
}

const mostSourceBytes = 64 << 20

// cite hashes a source as kit/policy does, so that a checkout on Windows agrees.
func cite(files fs.FS, path string) (citation, error) {
	info, err := fs.Stat(files, path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > mostSourceBytes) {
		return citation{}, fmt.Errorf("the source %s must be a file of at most 64 MiB", path)
	}
	data, err := fs.ReadFile(files, path)
	if err != nil {
		return citation{}, fmt.Errorf("the source %s cannot be read (its path starts at --root, and must stay inside it): %w", path, err)
	}
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	}
	return citation{path, digestOf(data)}, nil
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
