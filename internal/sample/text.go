package sample

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// formats holds a text for each, with a place for a digit from 1 to 9.
// Hosts, addresses and numbers are of the ranges that are kept for examples, and reach nobody.
var formats = map[string]string{
	"email": "user%d@example.invalid", "idn-email": "user%d@example.invalid",
	"hostname": "host%d.invalid", "idn-hostname": "host%d.invalid",
	"uri": "https://example.invalid/%d", "url": "https://example.invalid/%d", "iri": "https://example.invalid/%d",
	"uri-reference": "https://example.invalid/%d", "iri-reference": "https://example.invalid/%d",
	"ipv4": "192.0.2.%d", "ipv6": "2001:db8::%d", "phone": "+1202555010%d",
	"date": "2030-01-1%d", "date-time": "2030-01-1%dT12:00:00Z", "time": "12:0%d:00Z", "duration": "P%dD",
	"uuid": "00000000-0000-4000-8000-00000000000%d", "uuid4": "00000000-0000-4000-8000-00000000000%d",
	"json-pointer": "/example%d", "relative-json-pointer": "%d", "semver": "1.0.%d", "byte": "YWJ%d", "base64": "YWJ%d",
}

// endings give the format that a field's name suggests.
var endings = [][2]string{
	{"email", "email"}, {"emailaddress", "email"}, {"recipient", "email"}, {"url", "uri"}, {"uri", "uri"}, {"link", "uri"},
	{"webhook", "uri"}, {"endpoint", "uri"}, {"host", "hostname"}, {"hostname", "hostname"}, {"domain", "hostname"},
	{"ipaddress", "ipv4"}, {"phone", "phone"}, {"phonenumber", "phone"}, {"uuid", "uuid"},
	{"datetime", "date-time"}, {"timestamp", "date-time"}, {"date", "date"},
}

// format returns the one that a string has or seems to want, or "".
func (f form) format(name string) string {
	if formats[f.text("format")] != "" {
		return f.text("format")
	}
	name = strings.TrimSuffix(loosely(name), "s")
	for _, ending := range endings {
		if strings.HasSuffix(name, strings.TrimSuffix(ending[0], "s")) && !strings.HasSuffix(name, "update") {
			return ending[1]
		}
	}
	if name == "to" || name == "cc" || name == "bcc" {
		return "email"
	}
	return ""
}

func (m *maker) texts(f form, name string) (texts []any) {
	if format := f.format(name); format != "" {
		texts = append(texts, fmt.Sprintf(formats[format], 1+m.pick(9)))
	}
	least, most := f.count("minLength", 0), f.count("maxLength", longestText)
	if least > longestText {
		return nil
	}
	plain := "example"
	if n := m.pick(1000); n > 0 && most >= len(plain)+3 {
		plain += strconv.Itoa(n)
	} else if m.stray {
		plain = string(rune('a'+n%26)) + plain
	}
	texts = append(texts, padded(plain[:min(len(plain), most)], least))
	if pattern := f.text("pattern"); pattern != "" {
		for _, repeats := range []int{3, 1, 0, least, (least + 1) / 2, least - 1, least - 2} {
			text := (&speller{repeats: max(0, repeats), pick: m.pick}).spell(pattern)
			texts = append(texts, text, padded(text, least))
		}
	}
	return texts
}

func padded(text string, length int) string {
	return text + strings.Repeat("x", max(0, length-utf8.RuneCountInString(text)))
}

var address = regexp.MustCompile(`(?i)://|\S@\S|^[a-z0-9.-]+\.[a-z]{2,}(:\d+)?$|^\d+\.\d+\.\d+\.\d+(:\d+)?$|^\+[\d ()-]{7,}$`)

// isAddress reports whether a value might reach a real host or person.
func isAddress(value any) bool {
	text, _ := value.(string)
	return address.MatchString(text)
}
