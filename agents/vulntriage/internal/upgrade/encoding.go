package upgrade

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func withoutMark(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace what they cannot read
	return string(text)
}

// decode returns UTF-8 with no byte order mark, and with \n for \r\n.
func decode(data []byte) string { return strings.ReplaceAll(withoutMark(data), "\r\n", "\n") }

// encodeLike gives text the encoding and the line ends of the original, so that a diff shows only what changed.
func encodeLike(original []byte, text string) []byte {
	if old := withoutMark(original); 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	var encoder transform.Transformer = transform.Nop
	switch {
	case bytes.HasPrefix(original, []byte("\xef\xbb\xbf")):
		encoder = unicode.UTF8BOM.NewEncoder()
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		encoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		encoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
	}
	data, _, _ := transform.Bytes(encoder, []byte(text))
	return data
}
