package symbols

import (
	"regexp"
	"slices"
	"strings"
)

// A word is a token of a sentence, which may be a name.
type word struct {
	// text is in lower case, and for code is empty.
	text string
	// name is empty if it cannot be a symbol of the package.
	name string
	// quoted is in backticks or quotes, called has brackets, and coded is spelt as no English word is.
	quoted, called, coded bool
	// foreign is code, but the language's own or not a name.
	foreign bool
}

var (
	token          = regexp.MustCompile("`[^`]*`|\"[\\w.$]+(?:\\(\\))?\"|\\B'[\\w.$]+(?:\\(\\))?'|[\\w$@]+(?:(?:[-./#:]+|\\(\\)\\.)[\\w$]+)*(?:\\([^()]{0,80}\\))?|'s\\b|\\S")
	arguments      = regexp.MustCompile(`\([^()]*\)`)
	dotted         = regexp.MustCompile(`^[A-Za-z_$][\w$]{0,63}(\.[A-Za-z_$][\w$]{0,63}){0,7}$`)
	spelt          = regexp.MustCompile(`[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_|\w\.\w`)
	fileName       = regexp.MustCompile(`(?i)\.(py[ci]?|[cm]?[jt]sx?|c|cc|cpp|h|rs|go|java|php|html?|xml|ya?ml|toml|ini|cfg|conf|txt|md|exe|dll|so|sh|pth|pkl|com|org|net|io|lock)$|_config\.json$|^(config|package)\.json$`)
	affixes        = regexp.MustCompile(`^(@.*/)?(python-?|py-?|node-|js-)?|(-python|-?py|[-.]?js|-es|\d+)$`)
	versionFollows = regexp.MustCompile(`^(v?\d|versions? |up to|prior to|before v?\d)`)
	noName         = strings.NewReplacer("-", "", "_", "", ".", "")
)

// An owner is the package that the text is about.
type owner struct {
	python bool
	// names are what code and prose call it, in lower case and without punctuation.
	names []string
}

func newOwner(pkg string, python bool) owner {
	pkg = strings.ToLower(pkg)
	family, _, _ := strings.Cut(strings.ReplaceAll(pkg, ".", "-"), "-")
	names := []string{noName.Replace(pkg), noName.Replace(affixes.ReplaceAllString(pkg, ""))}
	if nickname, ok := nicknames[family]; ok {
		names = append(names, nickname, family)
	}
	return owner{python, names}
}

func (o owner) isCalled(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(o.names, name) || slices.Contains(o.names, noName.Replace(name))
}

func (o owner) words(text string) []word {
	tokens := token.FindAllString(text, -1)
	words := make([]word, len(tokens))
	for i, t := range tokens {
		words[i] = o.word(t)
	}
	for i, w := range words {
		if w.coded && !w.called && o.isProduct(w, tokens[i+1:]) {
			words[i].name = ""
		}
		if i > 1 && words[i-2].text == "function" && words[i-1].text == "new" {
			words[i].called = true
		}
	}
	return words
}

// isProduct knows the name of a project or its maker by its likeness to the package's, or by what follows:
// "is a", a version, or the package's name.
func (o owner) isProduct(w word, following []string) bool {
	if w.name == "" {
		return false
	}
	name := noName.Replace(strings.ToLower(w.name))
	next := strings.ToLower(strings.Join(following[:min(len(following), 2)], " "))
	first, _, _ := strings.Cut(next, " ")
	return next == "is a" || next == "is an" || !w.quoted && !kinds[first] &&
		(len(name) > 3 && strings.Contains(o.names[0], name) || o.isCalled(strings.TrimPrefix(next, "'s ")) || o.isCalled(first) || versionFollows.MatchString(next))
}

func (o owner) word(t string) word {
	w := word{text: strings.ToLower(t)}
	if len(t) == 1 {
		return w
	}
	if len(t) > 2 && strings.ContainsAny(t[:1], "`\"'") {
		t, w.quoted, w.text = t[1:len(t)-1], true, ""
	}
	name := tidy(t)
	w.called = strings.Contains(t, "(") && !strings.HasSuffix(t, "(s)")
	w.coded = spelt.MatchString(name)
	first, rest, isDotted := strings.Cut(name, ".")
	switch {
	case !dotted.MatchString(name) || !w.called && (fileName.MatchString(name) || o.isCalled(name) || isNoun(name)):
		w.foreign = w.quoted
	case o.within(name) != name:
		w.name = rest
	case o.isBuiltIn(first, isDotted):
		w.foreign = true
	case first == "self" || first == "this":
		w.name = rest
	default:
		w.name = name
	}
	return w
}

// Name returns a symbol that a field gives in the form of those from prose, or "" if it is no name.
func Name(pkg string, python bool, text string) string {
	if name := newOwner(pkg, python).within(tidy(text)); dotted.MatchString(name) {
		return name
	}
	return ""
}

var members = strings.NewReplacer(".prototype.", ".", "#", ".", "::", ".")

func tidy(code string) string {
	return members.Replace(strings.TrimLeft(strings.TrimPrefix(arguments.ReplaceAllString(code, ""), "new "), ".|"))
}

// within drops the package's own name. In Python, Flask.run is a method of a class and flask.run a function.
func (o owner) within(name string) string {
	first, rest, isDotted := strings.Cut(name, ".")
	if isDotted && o.isCalled(first) && (!o.python || first == strings.ToLower(first) || first == "PIL") {
		return rest
	}
	return name
}

// isNoun reports a name that prose spells as code does: a product, an acronym or a constant.
func isNoun(name string) bool {
	return name == strings.ToUpper(name) || strings.TrimSuffix(name, "s") == strings.ToUpper(name[:len(name)-1]) || products[strings.ToLower(name)]
}

func (o owner) isBuiltIn(first string, isDotted bool) bool {
	switch {
	case strings.HasSuffix(first, "Error") || strings.HasSuffix(first, "Exception") || strings.HasPrefix(first, "__") && strings.HasSuffix(first, "__"):
		return true
	case o.python:
		return builtIns[first] || isDotted && pythonModules[first]
	}
	return builtIns[first] || isDotted && nodeModules[first]
}
