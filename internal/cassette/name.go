package cassette

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const longestStem = 80

// FileName returns the name of a case's cassette. Different cases get different
// names, also where a file system ignores letter case or reserves some words.
func FileName(caseName string) string {
	var stem []byte
	for _, c := range []byte(caseName) {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		switch {
		case len(stem) == longestStem:
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '_':
			stem = append(stem, c)
		case len(stem) > 0 && stem[len(stem)-1] != '-':
			stem = append(stem, '-')
		}
	}
	name := strings.TrimSuffix(string(stem), "-")
	if name == "" || isWindowsDevice(name) {
		name += "_"
	}
	if name == caseName {
		return name + ".json"
	}
	// No plain name holds a dot, so none can equal this one.
	digest := sha256.Sum256([]byte(caseName))
	return name + "." + hex.EncodeToString(digest[:6]) + ".json"
}

func isWindowsDevice(name string) bool {
	switch name {
	case "con", "prn", "aux", "nul":
		return true
	}
	return len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && name[3] >= '0' && name[3] <= '9'
}
