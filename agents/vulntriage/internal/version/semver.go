package version

import (
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

var (
	loose     = regexp.MustCompile(`^[=v\s]*(\d+)(?:\.(\d+)(?:\.(\d+)(?:-([0-9A-Za-z.-]+)|([A-Za-z][0-9A-Za-z.-]*))?)?)?(?:\+[0-9A-Za-z.-]+)?$`)
	goRelease = regexp.MustCompile(`^(?:go)?(\d+\.\d+)(\.\d+)?(alpha|beta|rc)(\d+)$`)
)

// looseSemver also takes what old npm packages were published as, such as 1.0.0beta and 1.02.3.
// It returns "" for what is no version.
func looseSemver(text string) string {
	m := loose.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	canonical := "v" + number(m[1]).String() + "." + number(m[2]).String() + "." + number(m[3]).String()
	if prerelease := m[4] + m[5]; prerelease != "" {
		parts := strings.Split(prerelease, ".")
		for i, part := range parts {
			if isDigits(part) {
				parts[i] = number(part).String()
			}
		}
		canonical += "-" + strings.Join(parts, ".")
	}
	return semver.Canonical(canonical)
}

// goSemver maps Go's own releases as its vulnerability database does: go1.21rc2 is 1.21.0-rc.2.
func goSemver(text string) string {
	if release, ok := strings.CutPrefix(text, "go"); ok {
		// A vendor's suffix, as in go1.22.1-microsoft or "go1.22.1 X:boringcrypto", is no prerelease.
		text, _, _ = strings.Cut(strings.ReplaceAll(release, " ", "-"), "-")
	}
	if m := goRelease.FindStringSubmatch(text); m != nil {
		text = m[1] + "." + number(strings.TrimPrefix(m[2], ".")).String() + "-" + m[3] + "." + m[4]
	}
	return looseSemver(text)
}
