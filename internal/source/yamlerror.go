package source

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// yamlHints explain a syntax error from the line that it is on. The first that matches is used.
var yamlHints = []struct {
	problem, line *regexp.Regexp
	hint          string
}{
	{anything, regexp.MustCompile(`^[ -]*\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`invalid Unicode`), anything, `write the character itself, or one escape such as \U0001F600`},
	{regexp.MustCompile(`escape|hexdecimal`), anything, `in double quotes \ starts an escape, so put this text in single quotes`},
	{regexp.MustCompile(`unknown anchor`), anything, "define it above with &, or put text that starts with * in quotes"},
	{regexp.MustCompile(`end of stream|document indicator`), anything, "a quote is not closed"},
	{anything, regexp.MustCompile(`(^ *- |: +|[\[,] *)[^"']*\{\{[^"']*$|(^ *- |: +)\{\{`), `put text that holds {{ in quotes, as in "{{name}}"`},
	{regexp.MustCompile(`mapping values`), regexp.MustCompile(`: .*:( |$)`), `put text that holds ": " in quotes`},
	{regexp.MustCompile(`expected ',' or`), anything, "close the bracket, and inside brackets put text that holds any of , ? [ ] { } in quotes"},
	{anything, regexp.MustCompile("(^ *- |: +)([@`%*&!|>]\\S|\\[.*\\] *[^ #]|\".*\" *[^ #]|'.*' *[^ #])"), "put the whole text in quotes"},
	{regexp.MustCompile(`expected ':'`), anything, "a key needs a colon and a space after it"},
	{regexp.MustCompile(`expected key|expected '-'|not allowed in this context`), anything, "check the indentation of this line and the one above"},
}

var (
	anything = regexp.MustCompile(``)
	// oddSpace finds a space from a web page where YAML needs a plain one.
	oddSpace = regexp.MustCompile(`(?m)^[ -]*(?:[\w.]+:)?[\x{a0}\x{3000}]`)
)

func yamlSyntaxError(file string, text []byte, err error) error {
	problem, near := err.Error(), 1
	if prefix := yamlErrorPrefix.FindStringSubmatch(problem); prefix != nil {
		problem = problem[len(prefix[0]):]
		near, _ = strconv.Atoi(prefix[1])
	}
	number, line := faultyLine(text, err.Error(), max(near, 1))
	pos := Pos{file, number}
	if strings.Contains(problem, "max depth") {
		return tooDeep(pos)
	}
	if odd := oddSpace.FindIndex(text); odd != nil && lineAt(text, odd[0]) <= number && lineAt(text, odd[0]) >= number-1 {
		return Pos{file, lineAt(text, odd[0])}.Errorf("this is not valid YAML, as the line has a no-break or wide space; type a plain space")
	}
	for _, candidate := range yamlHints {
		if candidate.problem.MatchString(problem) && candidate.line.Match(line) {
			return pos.Errorf("this is not valid YAML (%s); %s", problem, candidate.hint)
		}
	}
	return pos.Errorf("this is not valid YAML: %s", problem)
}

// faultyLine finds the first line at which the text fails with that message.
// The library names only a line near the start of the enclosing block.
func faultyLine(text []byte, message string, near int) (number int, line []byte) {
	const mostBytesParsed = 16 << 20
	ends := []int{0}
	for line := range bytes.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	last := len(ends) - 1
	near = min(near, last)
	budget := mostBytesParsed
	failsBy := func(number int) bool {
		if number >= last || budget < 0 {
			return true
		}
		budget -= ends[number]
		return syntaxMessage(text[:ends[number]]) == message
	}
	reach := 1
	for !failsBy(near + reach - 1) {
		near += reach
		reach *= 2
	}
	number = min(near+sort.Search(reach-1, func(i int) bool { return failsBy(near + i) }), last)
	return number, bytes.TrimRight(text[ends[number-1]:ends[number]], "\n")
}

func syntaxMessage(text []byte) string {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return ""
		} else if err != nil {
			return err.Error()
		}
	}
}
