package deps

import (
	"path"
	"regexp"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// requirementsFile is one file in pip's format.
type requirementsFile struct {
	file         string
	requirements []*requirement
	references   []reference
}

type requirement struct {
	Package
	// via holds the packages that need it, and direct is set if a file does, as pip-compile and uv note in comments.
	via    []string
	direct bool
}

// reference is a -r or a -c.
type reference struct {
	file, from string
	line       int
	constrains bool
}

var (
	pipComment   = regexp.MustCompile(`(?:^|\s)#`)
	pipReference = regexp.MustCompile(`^(?:-([rc])\s*|--(r)equirement[=\s]\s*|--(c)onstraint[=\s]\s*)(.+)$`)
	pipEditable  = regexp.MustCompile(`^(?:-e\s*|--editable[=\s]\s*)`)
	pipOption    = regexp.MustCompile(`^(?:-[if]|--(?:index-url|extra-index-url|no-index|find-links|no-binary|only-binary|prefer-binary|require-hashes|pre|trusted-host|use-feature|all-releases|only-final)\b)`)
	pipTrailer   = regexp.MustCompile(`\s+(?:--[a-z]|-C).*$`)
	pipLocation  = regexp.MustCompile(`^(?:[a-z][a-z0-9+]*:|[./~\\$]|[\w.-]+[/\\])|^[^@\s]+\.(?:whl|zip|tar\.gz)(?:$|[\s;\[])`)
	eggName      = regexp.MustCompile(`[#&]egg=([A-Za-z0-9][\w.-]*)`)
	wheelName    = regexp.MustCompile(`(?:^|[/\\])([A-Za-z0-9][\w.]*)-(\d[\w.!+]*)-[\w.-]+\.whl(?:$|[\s#?;\[])`)
)

// mostLineProblems keeps a file of prose from giving a problem for every line.
const mostLineProblems = 5

func (f *requirementsFile) parse(doc *document) []finding.Problem {
	var problems []finding.Problem
	var last *requirement
	inVia := false
	lines := strings.Split(string(doc.data), "\n")
	for i := 0; i < len(lines); i++ {
		number := i + 1
		var joined strings.Builder
		for ; strings.HasSuffix(lines[i], `\`) && !strings.HasPrefix(strings.TrimSpace(lines[i]), "#") && i+1 < len(lines); i++ {
			joined.WriteString(strings.TrimSuffix(lines[i], `\`))
		}
		joined.WriteString(strings.TrimSuffix(lines[i], `\`))
		text, comment := joined.String(), ""
		if at := pipComment.FindStringIndex(text); at != nil {
			text, comment = text[:at[0]], text[at[1]:]
		}
		if text = strings.TrimSpace(text); text != "" {
			var err error
			if last, err = f.parseLine(text, number); err != nil && len(problems) < mostLineProblems {
				problems = append(problems, doc.problem(number, "%v", err))
			}
			inVia = false
		}
		if last != nil {
			inVia = last.readVia(comment, inVia)
		}
	}
	return problems
}

// parseLine returns nil for a line that asks for no package.
func (f *requirementsFile) parseLine(text string, line int) (*requirement, error) {
	if m := pipReference.FindStringSubmatch(text); m != nil {
		name := strings.ReplaceAll(strings.Trim(m[4], `"'`), `\`, "/")
		if name = withoutAddress(name); !path.IsAbs(name) && !strings.Contains(name, "://") {
			name = path.Join(path.Dir(f.file), name)
		}
		f.references = append(f.references, reference{file: name, from: f.file, line: line, constrains: m[1]+m[3] == "c"})
		return nil, nil
	}
	if pipOption.MatchString(text) {
		return nil, nil
	}
	editable := pipEditable.FindString(text)
	text = pipTrailer.ReplaceAllString(text[len(editable):], "")
	p, err := parseRequirement(text)
	if pipLocation.MatchString(text) || editable != "" && p.Source == "" {
		if folder, _, _ := strings.Cut(text, "["); path.Clean(strings.TrimPrefix(folder, "file:")) == "." {
			return nil, nil // the project itself
		}
		p, err = Package{Name: "a requirement", Source: pythonSource(text)}, nil
		if m := eggName.FindStringSubmatch(text); m != nil {
			p.Name = NormalizePyPI(m[1])
		}
	}
	if err != nil {
		return nil, err
	}
	if m := wheelName.FindStringSubmatch(text); p.Source != "" && m != nil {
		p.Name, p.Version = NormalizePyPI(m[1]), m[2]
	}
	p.File, p.Line = f.file, line
	req := &requirement{Package: p}
	f.requirements = append(f.requirements, req)
	return req, nil
}

// readVia reads `# via a, b`, or one of the indented lines under a bare `# via`. It reports whether more may follow.
func (req *requirement) readVia(comment string, inVia bool) bool {
	sources, starts := strings.CutPrefix(strings.TrimSpace(comment)+" ", "via ")
	if !starts && (!inVia || !strings.HasPrefix(comment, "  ")) {
		return false
	}
	for source := range strings.SplitSeq(sources, ",") {
		switch source = strings.TrimSpace(source); {
		case source == "" || strings.HasPrefix(source, "-c "):
		case strings.ContainsAny(source, " ("):
			req.direct = true
		default:
			req.via = append(req.via, NormalizePyPI(source))
		}
	}
	return true
}
