package deps

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// declarations collects the dependencies of a manifest in TOML, and keeps the first error.
type declarations struct {
	doc *document
	all []declared
	err error
	// lines holds the first line of each quoted string, and of each key before " =". The decoder keeps no positions.
	lines map[string]int
}

var tomlWord = regexp.MustCompile(`^\s*["']?([\w.-]+)["']?\s*=|"((?:[^"\\]|\\.)*)"|'([^']*)'`)

func newDeclarations(doc *document) *declarations {
	l := &declarations{doc: doc, lines: map[string]int{}}
	for i, line := range strings.Split(string(doc.data), "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, m := range tomlWord.FindAllStringSubmatch(line, -1) {
			word := strings.ReplaceAll(m[2], `\"`, `"`) + m[3]
			if m[1] != "" {
				word = m[1] + " ="
			}
			if l.lines[word] == 0 {
				l.lines[word] = i + 1
			}
		}
	}
	return l
}

func (l *declarations) add(p Package, spec string, line int, dev bool, err error) {
	p.File, p.Line = l.doc.file, max(line, 1)
	if err != nil && l.err == nil {
		l.err = l.doc.problem(p.Line, "%v", err)
	}
	l.all = append(l.all, declared{Package: p, as: p.Name, spec: spec, dev: dev})
}

// addTexts adds requirements in PEP 508.
func (l *declarations) addTexts(texts []string, dev bool) {
	for _, text := range texts {
		if !strings.HasPrefix(text, "-e ") { // PDM's editable folders
			p, err := parseRequirement(text)
			l.add(p, text, l.lines[text], dev, err)
		}
	}
}

// addTable adds a table of Poetry's or Pipenv's, whose values are a constraint, a table, or a list of tables.
func (l *declarations) addTable(table map[string]any, dev bool) {
	for _, name := range sortedKeys(table) {
		choices, ok := table[name].([]any)
		if !ok {
			choices = []any{table[name]}
		}
		for _, choice := range choices {
			if strings.EqualFold(name, "python") {
				break
			}
			p, spec := Package{Name: NormalizePyPI(name)}, ""
			if details, ok := choice.(map[string]any); ok {
				if p.Source, choice = tableSource(details), details["version"]; choice == nil {
					choice = "*"
				}
				if details["markers"] != nil || details["python"] != nil || details["platform"] != nil || details["sys_platform"] != nil {
					spec = "; marker"
				}
			}
			var err error
			constraint, isText := choice.(string)
			if p.Version, p.Range, ok = parseConstraint(constraint); !ok || !isText {
				err = fmt.Errorf("the version of %s, %.40q, is not a constraint such as >=1.0", p.Name, withoutAddress(fmt.Sprint(choice)))
			}
			l.add(p, constraint+spec, l.lines[name+" ="], dev, err)
		}
	}
}

func tableSource(table map[string]any) string {
	switch {
	case table["git"] != nil:
		return "git"
	case table["url"] != nil:
		return "url"
	case table["path"] != nil || table["file"] != nil || table["workspace"] != nil:
		return "path"
	}
	return ""
}

var (
	poetryClause = regexp.MustCompile(`^[\s,]*(\^|~=?|[<>!=]=?=?)?\s*(v?\d[\w.*+!-]*|\*)[\s,]*`)
	releasePart  = regexp.MustCompile(`^\d{1,9}(?:\.\d{1,9})*`)
)

// parseConstraint turns Poetry's constraints into PEP 440's. That has no "or", so alternatives allow any version.
func parseConstraint(text string) (version, allowed string, ok bool) {
	if strings.Contains(text, "|") {
		return "", "", true
	}
	var clauses []string
	for text = strings.TrimSpace(text); text != ""; {
		m := poetryClause.FindStringSubmatch(text)
		if m == nil {
			return "", "", false
		}
		text = text[len(m[0]):]
		switch operator, v := m[1], strings.Replace(strings.TrimPrefix(m[2], "v"), ".x", ".*", 1); {
		case v == "*":
		case operator == "^" || operator == "~":
			clauses = append(clauses, ">="+strings.TrimSuffix(v, ".*"), "<"+ceiling(operator, v))
		case operator == "" || operator == "=":
			clauses = append(clauses, "=="+v)
		default:
			clauses = append(clauses, operator+v)
		}
	}
	return parseSpecifiers(strings.Join(clauses, ","))
}

// ceiling is the first version that ^ or ~ leaves out.
func ceiling(operator, version string) string {
	parts := strings.Split(releasePart.FindString(version), ".")
	raised := min(1, len(parts)-1)
	if operator == "^" {
		for raised = 0; raised < len(parts)-1 && parts[raised] == "0"; {
			raised++
		}
	}
	n, _ := strconv.Atoi(parts[raised])
	return strings.Join(append(parts[:raised], strconv.Itoa(n+1)), ".")
}
