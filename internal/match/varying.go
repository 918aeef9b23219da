package match

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Varying is what one repeat of a case has that another has not: the paths and addresses that the harness
// chose, and the ids that the agent made up. All its wires share one. The zero value is ready, and safe for concurrent use.
type Varying struct {
	mu sync.Mutex
	// values holds the latest value of each name, and spellings every form of every value, the longest first.
	values    map[string]string
	spellings []spelling
	ids       pairs
	tapes     []Tape
}

// spelling is one way to write a value.
type spelling struct {
	text, name string
	// separator joins the steps of a Windows path that is written this way.
	separator string
}

const markStart, markEnd = "{{offbook.", "}}"

// Set names a path, an address or an id that the harness chose. A cassette holds {{offbook.NAME}} in its place, and a
// replay puts the latest value back. The value must be too long to occur by chance, so give a port with its host. v may be nil.
func (v *Varying) Set(name, value string) {
	if v == nil || len(value) < 2 {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.values[name] == value {
		return
	}
	if v.values == nil {
		v.values = map[string]string{}
	}
	v.values[name] = value
	all := slices.Concat(v.spellings, spellingsOf(name, value))
	slices.SortStableFunc(all, func(a, b spelling) int { return len(b.text) - len(a.text) })
	v.spellings = all
}

func spellingsOf(name, value string) (all []spelling) {
	add := func(text, separator string) {
		if !slices.ContainsFunc(all, func(s spelling) bool { return s.text == text }) {
			all = append(all, spelling{text, name, separator})
		}
	}
	forms := []string{value}
	switch {
	case strings.Contains(value, `\`):
		// Node writes the drive's letter in either case.
		forms = append(forms, strings.ToLower(value[:1])+value[1:])
		for _, form := range forms {
			add(form, `\`)
			add(strings.ReplaceAll(form, `\`, `\\`), `\\`)
			add(url.QueryEscape(form), "%5C")
			forms = append(forms, strings.ReplaceAll(form, `\`, "/"))
		}
	// On macOS, /var and /tmp are links into /private.
	case strings.HasPrefix(value, "/private/"):
		forms = append(forms, strings.TrimPrefix(value, "/private"))
	case strings.HasPrefix(value, "/var/"), strings.HasPrefix(value, "/tmp/"):
		forms = append(forms, "/private"+value)
	}
	for _, form := range forms {
		add(form, "")
		add(url.QueryEscape(form), "")
		add(strings.ReplaceAll(url.QueryEscape(form), "+", "%20"), "")
		add((&url.URL{Path: form}).EscapedPath(), "")
	}
	return all
}

// With returns the rules for one repeat of a case. Given nil, they share nothing with another wire.
func (r Rules) With(v *Varying) Rules {
	if v != nil {
		r.varying = v
	} else if r.varying == nil {
		r.varying = &Varying{}
	}
	return r
}

// Stored returns an exchange with names in the place of the harness's values. It comes before redaction.
func (r Rules) Stored(exchange cassette.Exchange) cassette.Exchange {
	if all := r.varying.known(); len(all) > 0 {
		exchange.Request, exchange.Response = r.Named(exchange.Request), naming(all).response(exchange.Response)
	}
	return exchange
}

// Named is Stored for a request alone.
func (r Rules) Named(request cassette.Request) cassette.Request {
	all := r.varying.known()
	if len(all) == 0 {
		return request
	}
	// The quick look spares most requests from being parsed. Escapes can hide a value from it.
	holds := func(text string) bool {
		return slices.ContainsFunc(all, func(s spelling) bool {
			return strings.Contains(text, s.text[strings.LastIndexFunc(s.text, mayBeEscaped)+1:])
		})
	}
	if holds(request.Body) || holds(request.Path) || holds(request.Query) || holds(string(request.Header)) {
		return naming(all).request(request)
	}
	return request
}

func mayBeEscaped(r rune) bool { return r > '~' || !isAlphanumeric(byte(r)) && r != '-' }

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

func (v *Varying) known() []spelling {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.spellings
}

// naming finds values. The steps that follow a Windows path get slashes, so that a cassette serves every system.
func naming(all []spelling) finder {
	return func(text string) (edits []jsontext.Edit) {
		for _, s := range all {
			for end := 0; ; {
				index := strings.Index(text[end:], s.text)
				if index < 0 {
					break
				}
				start := end + index
				if end = start + len(s.text); !standsAlone(text, start, end) {
					continue
				}
				steps := stepsAt(text[end:], s.separator)
				edit := jsontext.Edit{Start: start, End: end + len(steps), With: markStart + s.name + markEnd}
				if steps != "" {
					edit.With += strings.ReplaceAll(steps, s.separator, "/")
				}
				edits = append(edits, edit)
			}
		}
		return withoutOverlaps(edits)
	}
}

// standsAlone tells a value from a part of another: /srv/app is not in /srv/app-old, nor /app in src/app.
func standsAlone(text string, start, end int) bool {
	const short = 12
	if end-start < short && start > 0 && isAlphanumeric(text[start-1]) {
		return false
	}
	isPath := strings.ContainsAny(text[start:end], `/\`)
	return end == len(text) || !isAlphanumeric(text[end]) && (!isPath || text[end] != '-' && text[end] != '_')
}

// withoutOverlaps sorts edits. Of two that overlap it keeps the one that starts first, or else was found first.
func withoutOverlaps(edits []jsontext.Edit) []jsontext.Edit {
	slices.SortStableFunc(edits, func(a, b jsontext.Edit) int { return a.Start - b.Start })
	kept := edits[:0]
	for _, edit := range edits {
		if len(kept) == 0 || edit.Start >= kept[len(kept)-1].End {
			kept = append(kept, edit)
		}
	}
	return kept
}

// stepsAt returns the steps of a path that text begins with.
func stepsAt(text, separator string) string {
	rest := text
	for separator != "" && strings.HasPrefix(rest, separator) {
		rest = strings.TrimLeftFunc(rest[len(separator):], func(r rune) bool {
			return r > '~' || isAlphanumeric(byte(r)) || strings.ContainsRune("._-@+~", r)
		})
	}
	return text[:len(text)-len(rest)]
}

var mark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(regexp.QuoteMeta(markStart) + `([^{}\s]+)` + regexp.QuoteMeta(markEnd))
})

// Restored returns a recorded reply with this run's ids, paths and addresses in it.
func (r Rules) Restored(response cassette.Response) cassette.Response {
	if r.varying == nil {
		return response
	}
	if len(r.Bind) > 0 {
		response = finder(r.rebind).response(response)
	}
	if strings.Contains(response.Body, markStart) || strings.Contains(response.Header["location"]+response.Header["content-disposition"], markStart) {
		response = finder(r.varying.fill).response(response)
	}
	return response
}

func (v *Varying) fill(text string) (edits []jsontext.Edit) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, found := range mark().FindAllStringSubmatchIndex(text, -1) {
		value, ok := v.values[text[found[2]:found[3]]]
		if !ok {
			continue
		}
		edit := jsontext.Edit{Start: found[0], End: found[1], With: value}
		// A Windows path that stands alone gets backslashes. In a command or in prose they would be taken for escapes.
		if strings.Contains(value, `\`) {
			if steps := stepsAt(text[edit.End:], "/"); edit.Start == 0 && edit.End+len(steps) == len(text) {
				edit.End, edit.With = len(text), value+strings.ReplaceAll(steps, "/", `\`)
			} else {
				edit.With = strings.ReplaceAll(value, `\`, "/")
			}
		}
		edits = append(edits, edit)
	}
	return edits
}

// Tape is the recordings of one wire.
type Tape interface {
	Recordings() (recorded []cassette.Exchange, used []bool)
}

// Join makes a wire's recordings known to the other wires, since an id that one sends may come back on another.
func (r Rules) Join(tape Tape) {
	r.varying.mu.Lock()
	defer r.varying.mu.Unlock()
	r.varying.tapes = append(r.varying.tapes, tape)
}
