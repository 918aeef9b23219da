package upgrade

import (
	"regexp"
	"strings"
)

// anySpelling matches the package's name in any case, and with any of the separators that PEP 503 takes for one.
func (j *job) anySpelling() string { return `(?i:` + strings.ReplaceAll(j.Name, "-", `[-_.]+`) + `)` }

const (
	extras     = `[ \t]*(?:\[[^\]\n]*\])?[ \t]*`
	specifiers = `((?:[=<>!~]=*[ \t]*\d[\w.*+!-]*(?:[ \t]*,[ \t]*)?)*)`
)

// raiseInList rewrites the lines of a requirements file. hashes, if not empty, take the place of a pin's own.
func (j *job) raiseInList(text, hashes string) string {
	line := regexp.MustCompile(`(?m)^([ \t]*` + j.anySpelling() + extras + `\(?)` + specifiers + `(\)?(?:[ \t]*;[^#\\\n]*?)?)((?:(?:[ \t]|\\\n)+--hash[= ]\S+)*)([ \t]*(?:#.*)?)$`)
	return line.ReplaceAllStringFunc(text, func(match string) string {
		m := line.FindStringSubmatch(match)
		raised := j.raise(m[2])
		if raised == m[2] {
			return match
		}
		if m[4] != "" {
			m[4] = hashes
		}
		if name := strings.TrimRight(m[1], " \t"); m[2] == "" {
			m[1], m[5] = name, m[1][len(name):]+m[5]
		}
		return m[1] + raised + m[3] + m[4] + m[5]
	})
}

var (
	tomlHeading = regexp.MustCompile(`^\s*\[+([^\]]*)\]`)
	tomlKey     = regexp.MustCompile(`^\s*([\w-]+)\s*=`)
	// Other places hold the same words, such as the keywords and the build's own requirements.
	listsRequirements = regexp.MustCompile(`^(?:project dependencies|(?:project\.optional-dependencies|dependency-groups|tool\.pdm\.dev-dependencies) .*|tool\.uv (?:dev|constraint|override)-dependencies)$`)
	listsConstraints  = regexp.MustCompile(`^tool\.poetry\..*dependencies$|packages$`)
)

// raiseInManifest rewrites a pyproject.toml or a Pipfile as text, which keeps its comments and its layout.
func (j *job) raiseInManifest(text string) string {
	requirement := regexp.MustCompile(`(["']` + j.anySpelling() + extras + `\(?)` + specifiers + `(\)?[ \t]*["';])`)
	constraint := regexp.MustCompile(`^(\s*["']?` + j.anySpelling() + `["']?\s*=\s*(?:\{.*?\bversion\s*=\s*)?["'])([^"']*)(["'])`)
	lines := strings.Split(text, "\n")
	table, key := "", ""
	for i, line := range lines {
		if m := tomlHeading.FindStringSubmatch(line); m != nil {
			table, key = strings.TrimSpace(m[1]), ""
		} else if m := tomlKey.FindStringSubmatch(line); m != nil {
			key = m[1]
		}
		pattern := requirement
		if listsConstraints.MatchString(table) {
			pattern = constraint
		} else if !listsRequirements.MatchString(table + " " + key) {
			continue
		}
		lines[i] = pattern.ReplaceAllStringFunc(line, func(match string) string {
			m := pattern.FindStringSubmatch(match)
			return m[1] + j.raise(m[2]) + m[3]
		})
	}
	return strings.Join(lines, "\n")
}

var singleClause = regexp.MustCompile(`^(===?|\^|~=?|)[ \t]*(\d[\w.+!-]*)$`)

// raise returns a constraint of the same kind whose least version is the new one. One that is about another version stays.
func (j *job) raise(constraint string) string {
	if constraint == "" || constraint == "*" {
		if j.pkg.Version != "" {
			return constraint // a lock or a pin elsewhere decides
		}
		return ">=" + j.To
	}
	if j.pkg.Version != "" && !j.allows(constraint, j.From) {
		return constraint
	}
	if m := singleClause.FindStringSubmatch(constraint); m != nil {
		isPin := m[1] == "" || m[1][0] == '='
		if isPin && j.pkg.Version == "" {
			return constraint
		}
		return strings.TrimSuffix(constraint, m[2]) + j.To
	}
	clauses := []string{">=" + j.To}
	for clause := range strings.SplitSeq(constraint, ",") {
		if clause = strings.TrimSpace(clause); strings.IndexAny(clause, "<!") == 0 && !strings.ContainsAny(clause, ">|") && j.allows(clause, j.To) {
			clauses = append(clauses, clause)
		}
	}
	return strings.Join(clauses, ",")
}

func (j *job) raiseInManifests() {
	for _, m := range j.project.Members {
		if m.Manifest != "" {
			j.edit(m.Manifest, j.raiseInManifest)
		}
	}
}
