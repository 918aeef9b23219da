// Package lock pins the splits of a suite, and its baseline runs, by digest.
package lock

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/atomicfile"
	"github.com/offbook-dev/offbook/internal/source"
)

// formatVersion is the newest format that this build reads, and the one that it writes.
const formatVersion = 1

const extension = ".offbook.lock"

// file is a lock file.
type file struct {
	Version int              `json:"version"`
	Splits  map[string]split `json:"splits,omitempty"`
	// Baselines holds the digests of runs, by their paths from the lock's folder.
	Baselines map[string]string `json:"baselines,omitempty"`

	path string
}

type split struct {
	SHA256 string `json:"sha256"`
	// Cases holds digests by name. The names only serve to say what changed.
	Cases map[string]string `json:"cases"`

	places map[string]source.Pos
}

// pathFor returns NAME.offbook.lock for NAME.offbook.yaml.
func pathFor(suitePath string) string {
	stem := strings.TrimSuffix(suitePath, filepath.Ext(suitePath))
	if strings.EqualFold(filepath.Ext(stem), ".offbook") {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	}
	return stem + extension
}

// digestOf returns the digest of a split, which does not depend on the order of its cases.
func digestOf(cases map[string]string) string {
	lines := make([]string, 0, len(cases))
	for _, digest := range cases {
		lines = append(lines, digest+"\n")
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	return hex.EncodeToString(sum[:])
}

// read returns an empty lock if there is no file.
func read(path string) (*file, error) {
	f := &file{Version: formatVersion, Splits: map[string]split{}, Baselines: map[string]string{}, path: path}
	// A link that leads nowhere is a lock that cannot be read, and not the lack of one.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	text, err := source.ReadText(path)
	if err != nil {
		return nil, err
	}
	root, err := source.ParseJSON(path, text)
	if err != nil {
		return nil, damaged(err)
	}
	if version := root.Get("version"); version != nil {
		if number, _ := strconv.ParseFloat(version.Raw, 64); number > formatVersion {
			return nil, version.Pos.Errorf("the lock is of version %s, and this Offbook reads up to version %d; upgrade Offbook", version.Raw, formatVersion)
		}
	}
	if err := f.decode(root); err != nil {
		return nil, damaged(err)
	}
	return f, nil
}

func damaged(err error) error {
	return errors.Join(err, errors.New("only `offbook lock` should write that file; restore it, or delete it and lock again"))
}

func (f *file) decode(root *source.Node) error {
	if err := root.Only("a lock", "version", "splits", "baselines"); err != nil {
		return err
	}
	if version := root.Get("version"); version == nil || version.Raw != strconv.Itoa(formatVersion) {
		return root.Pos.Errorf("a lock needs `version`, which is %d", formatVersion)
	}
	splits, baselines := root.Get("splits"), root.Get("baselines")
	if splits == nil && baselines == nil {
		return root.Pos.Errorf("the lock has neither `splits` nor `baselines`")
	}
	if baselines != nil {
		if err := readDigests(baselines, "baselines", f.Baselines); err != nil {
			return err
		}
	}
	if splits == nil {
		return nil
	}
	if len(splits.Fields) == 0 {
		return splits.Pos.Errorf("splits must be a mapping that is not empty")
	}
	for _, field := range splits.Fields {
		if field.Key == "" || f.splitNamed(field.Key) != "" {
			return field.Pos.Errorf("the split %q needs a name of its own", field.Key)
		}
		pinned, err := decodeSplit(field.Value)
		if err != nil {
			return err
		}
		f.Splits[field.Key] = pinned
	}
	return nil
}

func decodeSplit(n *source.Node) (split, error) {
	pinned := split{Cases: map[string]string{}, places: map[string]source.Pos{}}
	if err := n.Only("a split", "sha256", "cases"); err != nil {
		return pinned, err
	}
	digest, cases := n.Get("sha256"), n.Get("cases")
	if digest == nil || cases == nil {
		return pinned, n.Pos.Errorf("a split needs `sha256` and `cases`")
	}
	if err := readDigests(cases, "cases", pinned.Cases); err != nil {
		return pinned, err
	}
	for _, field := range cases.Fields {
		pinned.places[field.Key] = field.Pos
	}
	if pinned.SHA256 = digestOf(pinned.Cases); !strings.EqualFold(digest.Raw, pinned.SHA256) {
		return pinned, digest.Pos.Errorf("this is not the digest of the split's cases")
	}
	return pinned, nil
}

var hexDigest = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func readDigests(n *source.Node, what string, into map[string]string) error {
	if len(n.Fields) == 0 {
		return n.Pos.Errorf("%s must be a mapping that is not empty", what)
	}
	for _, field := range n.Fields {
		if !hexDigest.MatchString(field.Value.Raw) {
			return field.Pos.Errorf("the digest of %q must be 64 hexadecimal digits", field.Key)
		}
		into[field.Key] = strings.ToLower(field.Value.Raw)
	}
	return nil
}

// splitNamed returns the lock's spelling of a split's name, or "" if that is not locked.
func (f *file) splitNamed(name string) string {
	for locked := range f.Splits {
		if strings.EqualFold(locked, name) {
			return locked
		}
	}
	return ""
}

// write removes a lock that pins nothing.
func (f *file) write() error {
	if len(f.Splits)+len(f.Baselines) == 0 {
		return os.Remove(f.path)
	}
	text, _ := json.MarshalIndent(f, "", "  ") // It holds only text and a number.
	return atomicfile.Write(f.path, append(text, '\n'))
}
