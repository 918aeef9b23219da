package version

import (
	"cmp"
	"regexp"
	"strings"
)

var pep440Form = regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
	`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?` +
	`(?:[-_.]?(dev)[-_.]?(\d*))?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

// These sort below and above everything else that can stand at their place in a key.
const (
	least    = "\x00"
	greatest = "\xff"
)

// pep440 is a version of Python's. Its last four fields are parts of its key, and empty if it lacks them.
type pep440 struct {
	epoch                 number
	release               []number
	pre, post, dev, local string
}

func parsePEP440(text string) (p pep440, ok bool) {
	m := pep440Form.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return p, false
	}
	p.epoch = number(m[1])
	for part := range strings.SplitSeq(m[2], ".") {
		p.release = append(p.release, number(part))
	}
	if phase := m[3]; phase != "" {
		p.pre = phases[phase] + number(m[4]).key()
	}
	if m[5] != "" || m[6] != "" {
		p.post = number(m[5] + m[7]).key()
	}
	if m[8] != "" {
		p.dev = number(m[9]).key()
	}
	for _, part := range strings.FieldsFunc(m[10], func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		if isDigits(part) {
			p.local += "\x02" + number(part).key()
		} else {
			p.local += "\x01" + part + least
		}
	}
	return p, true
}

var phases = map[string]string{"a": "a", "alpha": "a", "b": "b", "beta": "b", "c": "c", "rc": "c", "pre": "c", "preview": "c"}

// key puts the length first, so that 10 sorts after 9.
func (n number) key() string {
	digits := n.String()
	return string([]byte{byte(len(digits))}) + digits
}

func (p pep440) key() string {
	release := p.release
	for len(release) != 0 && release[len(release)-1].isZero() {
		release = release[:len(release)-1]
	}
	parts := []string{p.epoch.key()}
	for _, n := range release {
		parts = append(parts, n.key())
	}
	noPre := greatest
	if p.post == "" && p.dev != "" {
		noPre = least // 1.0.dev0 comes before 1.0a0
	}
	return strings.Join(append(parts, least, cmp.Or(p.pre, noPre), cmp.Or(p.post, least), cmp.Or(p.dev, greatest), p.local), "")
}

func (p pep440) version() Version { return Version{key: p.key()} }

// firstOf returns the earliest version whose release begins so.
func firstOf(epoch number, release []number) Version {
	return pep440{epoch: epoch, release: release, dev: number("0").key()}.version()
}
