package osv

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// identifier keeps prose out of ids, which are shown and passed on as if they were our own words.
var identifier = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}$`)

// A record is one file of an export. The schema leaves the raw fields to each database.
type record struct {
	ID               string
	Aliases          []string
	Summary, Details string
	Severity         []severity
	Affected         []affected
	Database         json.RawMessage `json:"database_specific"`
}

type severity struct{ Type, Score string }

type affected struct {
	Package  struct{ Ecosystem, Name string }
	Severity []severity
	Ranges   []versionRange
	Versions []string
	Specific json.RawMessage `json:"ecosystem_specific"`
	Database json.RawMessage `json:"database_specific"`
}

type versionRange struct {
	Type   string
	Events []event
}

type event struct {
	Introduced, Fixed, Limit string
	LastAffected             string `json:"last_affected"`
}

// source names the database that issued the record, such as GHSA.
func (r *record) source() string {
	source, _, _ := strings.Cut(r.ID, "-")
	return source
}

// names are the record's id and its aliases, sorted.
func (r *record) names() []string {
	names := slices.DeleteFunc(append([]string{r.ID}, r.Aliases...), func(name string) bool { return !identifier.MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Most reports of malware outside the MAL database have no field that says so.
var malwareProse = regexp.MustCompile(strings.Join([]string{
	`^malicious (package|code in)`, `^malware in`, `embedded mal(ware|icious)`, `execution backdoor`, `is a (malicious )?typosquat`,
	`\b(contain|include|ship|publish)\w* (\S+ ){0,3}(malware|backdoor)\b`,
	`(contained|introduced|published with) (obfuscated, )?malicious`, `(\d|module|package|releases?|versions?) contains? malicious code`,
	`credential.(harvesting|stealing) (code|malware)`, `associated with (\w+ )?malware`,
	`malicious (release|version)s? (of \S+ )?(made|(was|were|has been|have been) (published|uploaded|released))`,
	`\b(publish|upload|release)(e?d)? (an? |two |several )?(new )?malicious (\S+ v?\d\S* )?(release|version)`,
}, "|"))

// Each of those patterns holds one of these words, which are much quicker to look for.
var malwareWords = []string{"malicious", "malware", "backdoor", "typosquat", "credential"}

func (r *record) isMalware() bool {
	return slices.ContainsFunc(r.names(), func(name string) bool { return strings.HasPrefix(name, "MAL-") }) ||
		slices.Contains(texts(gjson.GetBytes(r.Database, "cwe_ids")), "CWE-506") ||
		slices.ContainsFunc([]string{r.Summary, r.Details[:min(len(r.Details), 400)]}, func(text string) bool {
			text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
			return slices.ContainsFunc(malwareWords, func(word string) bool { return strings.Contains(text, word) }) && malwareProse.MatchString(text)
		})
}

func texts(list gjson.Result) (found []string) {
	for _, item := range list.Array() {
		if item.Str != "" {
			found = append(found, item.Str)
		}
	}
	return found
}
