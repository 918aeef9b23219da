package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const mostArtifactBytes = 1 << 20

// Policy is what a verified artifact grants. The zero value, which comes with every error, grants nothing.
type Policy struct{ grants []string }

// Allows reports whether the policy grants exactly this name.
func (p Policy) Allows(name string) bool { return slices.Contains(p.grants, name) }

// Grants returns every name that the policy grants.
func (p Policy) Grants() []string { return slices.Clone(p.grants) }

// Load is [Verify] on the file at path.
func Load(path, digest string, want Expect) (Policy, error) {
	if path == "" {
		return Policy{}, refusal(errors.New("no artifact was named"))
	}
	info, err := os.Stat(path)
	var data []byte
	if err == nil {
		data, err = readAtMost(info, mostArtifactBytes, func() (fs.File, error) { return os.Open(path) })
	}
	if err != nil {
		return Policy{}, refusal(fmt.Errorf("the artifact cannot be read: %w", err))
	}
	return Verify(data, digest, want)
}

// Verify checks an artifact against the SHA-256 that the caller trusts, and against what the caller expects.
// The digest is in hexadecimal, alone, after "sha256:", or as a line of sha256sum.
func Verify(data []byte, digest string, want Expect) (Policy, error) {
	if err := checkDigest(data, digest); err != nil {
		return Policy{}, refusal(err)
	}
	a, err := decode(data)
	if err != nil {
		return Policy{}, refusal(err)
	}
	var found faults
	if a.validate(&found); len(found) == 0 {
		want.compare(a, &found)
	}
	if len(found) > 0 {
		return Policy{}, refusal(errors.Join(found...))
	}
	return Policy{a.Grants}, nil
}

func refusal(why error) error { return fmt.Errorf("nothing is granted: %w", why) }

// checkDigest never shows the artifact's own digest, which a hurried reader would paste in as the trusted one.
func checkDigest(data []byte, digest string) error {
	trusted := plainDigest(digest)
	switch {
	case len(data) > mostArtifactBytes:
		return errors.New("the artifact is larger than 1 MiB")
	case trusted == "":
		return errors.New("no digest to trust was given")
	case !sha256Hex.MatchString(trusted):
		return errors.New("the digest to trust must be 64 hexadecimal digits")
	case digestOf(data) == trusted:
		return nil
	case digestOf(plainText(data)) == trusted:
		return errors.New("the artifact gained CRLF line ends or a byte order mark after it was blessed; copy it byte for byte")
	}
	return errors.New("the artifact is not the one that the trusted digest names")
}

func plainDigest(text string) string {
	text = strings.ToLower(strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)))
	if words := strings.Fields(text); len(words) > 0 && !strings.Contains(text, "\n") {
		return strings.TrimPrefix(words[0], "sha256:")
	}
	return text
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

const byteOrderMark = "\uFEFF"

// plainText undoes what a checkout or an editor on Windows does to a text file.
func plainText(data []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(byteOrderMark)), []byte("\r\n"), []byte("\n"))
}

// readAtMost opens only a regular file, since opening a pipe may wait for ever.
func readAtMost(info fs.FileInfo, most int, open func() (fs.File, error)) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is not a regular file", info.Name())
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if len(data) > most {
		return nil, fmt.Errorf("%q is larger than %d MiB", info.Name(), most>>20)
	}
	return data, err
}
