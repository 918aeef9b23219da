package match

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// look is a kind of text that varies by itself.
type look struct {
	what string
	find *regexp.Regexp
	// isName is set for what the model may repeat and the agent then use.
	isName bool
	// refine returns a pattern for two values that follow lead, or "" if the change seems meant. With none, find is the pattern.
	refine func(lead, was, is string) string
}

const (
	clockTime  = `\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?`
	weekday    = `(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs?)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b`
	month      = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?`
	unixTime   = `\b[12]\d{9}(?:\d{3})*(?:\.\d+)?\b`
	timeInName = `_[12]\d{9}(?:\d{3})*`
	duration   = `\b\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?)\b`
	tempRoot   = `(?:/tmp/|/var/folders/[^/]+/[^/]+/T/|\\Temp\\)`
	tempPath   = `(?:/private)?` + tempRoot + `[\w.-]*\w`

	isoDate     = `\d{4}-\d\d-\d\d`
	monthFirst  = `(?:` + weekday + `,? )?` + month + ` +\d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?`
	dayFirst    = `(?:` + weekday + `,? )?\b\d\d? ` + month + `,? \d{4}`
	numericDate = `\b\d\d?[/.]\d\d?[/.]\d{4}\b`
	isoTime     = clockTime + `(?:Z|[+-]\d\d:?\d\d)?`
	timeOfDay   = clockTime + `(?:[ \x{202f}]?[AP]M)?`
	thenTime    = `,? (?:at )?` + timeOfDay
	timeThen    = `\b` + timeOfDay + `,? (?:on )?`
)

// looks are tried in order, so that no part of a longer value is taken for a value.
var looks = sync.OnceValue(func() []look {
	find := regexp.MustCompile
	return []look{
		{"a temporary path", find(tempPath), true, refineTempPath},
		{"an id", find(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`), true, nil},
		{"an id", find(`[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}`), true, nil},
		{"a port", find(`(?:127\.0\.0\.1|localhost|\[::1\]):\d+`), true, nil},
		// A time is taken with its date, and a date with its weekday, or the cure would last only until midnight.
		{"a time", find(weekday + `,? ` + isoDate + `[T ]` + isoTime), false, nil},
		{"a time", find(isoDate + `[T ]` + isoTime), false, nil},
		{"a time", find(isoDate + thenTime), false, nil},
		{"a time", find(monthFirst + thenTime + `(?: (?:[A-Z]{3,5} )?20\d\d)?`), false, nil},
		{"a time", find(dayFirst + thenTime), false, nil},
		{"a time", find(numericDate + thenTime), false, nil},
		{"a time", find(timeThen + monthFirst), false, nil},
		{"a time", find(timeThen + numericDate), false, nil},
		{"a time", find(`20\d\d[01]\d[0-3]\d[T_-][0-2]\d[0-5]\d[0-5]\d`), false, nil},
		{"a date", find(weekday + `,? ` + isoDate), false, nil},
		{"a date", find(isoDate + `,? \(?` + weekday), false, nil},
		{"a date", find(isoDate), false, nil},
		{"a date", find(monthFirst), false, nil},
		{"a date", find(dayFirst), false, nil},
		{"a date", find(numericDate), false, nil},
		{"a time", find(`\b` + timeOfDay), false, nil},
		{"a time", find(unixTime), false, refineUnixTime},
		{"a time", find(timeInName), false, refineTimeInName},
		{"a duration", find(duration), false, refineDuration},
		{"an id", find(`[A-Za-z0-9]{6,}`), true, refineID},
	}
})

// refineTempPath tells a name that was drawn from one that was chosen, such as report.txt.
func refineTempPath(_, was, is string) string {
	drawn := regexp.MustCompile(`^tmp|\d{4}|\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|[a-z][A-Z].*[a-z][A-Z]|[A-Z]{2}[a-z]`)
	for _, path := range [...]string{was, is} {
		if drawn.MatchString(path[strings.LastIndexAny(path, `/\`)+1:]) {
			return tempPath
		}
	}
	return ""
}

// refineUnixTime takes ten digits for a time only if they are about now.
func refineUnixTime(_, _, is string) string {
	const digits, slack = 10, 48 * time.Hour
	if seconds, err := strconv.ParseInt(is[:digits], 10, 64); err != nil || time.Since(time.Unix(seconds, 0)).Abs() > slack {
		return ""
	}
	return unixTime
}

// refineTimeInName is for ids such as read_file_1798197121530_0, where no word begins at the time.
func refineTimeInName(lead, was, is string) string {
	if refineUnixTime(lead, was[1:], is[1:]) == "" {
		return ""
	}
	return timeInName
}

// refineDuration leaves alone whole seconds, which are more often a setting than a measurement.
func refineDuration(_, was, is string) string {
	if !regexp.MustCompile(`\.|[nµum]s`).MatchString(was + is) {
		return ""
	}
	return duration
}

// refineID takes no word and no number for an id.
func refineID(lead, was, is string) string {
	const shortest, shortestAlone = 8, 16
	prefix := regexp.MustCompile(`[A-Za-z]+[-_]$`).FindString(lead)
	least, most := min(len(was), len(is)), max(len(was), len(is))
	both := was + is
	hasDigit := strings.ContainsFunc(both, unicode.IsDigit)
	shared, _ := commonEnds([]byte(was), []byte(is))
	var class string
	switch {
	case !strings.ContainsFunc(both, unicode.IsLetter):
		return ""
	case strings.Trim(both, "0123456789abcdef") == "" && (prefix != "" && hasDigit || least >= shortest):
		class = "[0-9a-f]"
	case isJumbled(was) && isJumbled(is) && (least >= shortestAlone || prefix != "" && least >= shortest && shared < 3):
		class = "[A-Za-z0-9]"
	default:
		return ""
	}
	count := fmt.Sprintf("{%d}", least)
	if most > least {
		count = fmt.Sprintf("{%d,%d}", least, most)
	}
	if prefix == "" {
		return `\b` + class + count + `\b`
	}
	return prefix + class + count
}

// isJumbled tells drawn letters from a word, or a name such as getOrderStatus2.
func isJumbled(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := rune(text[i-1]), rune(text[i])
		if unicode.IsDigit(a) != unicode.IsDigit(b) || unicode.IsLower(a) && unicode.IsUpper(b) {
			changes++
		}
	}
	return changes >= 2 && !regexp.MustCompile(`^[a-z]*(?:[A-Z][a-z]{2,}|Id|By|To|Of)+[A-Z]?\d*$`).MatchString(text)
}
