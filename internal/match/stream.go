package match

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// partsOf returns the data of each event or JSON line of a stream, and any other body whole.
func partsOf(body string) (parts []jsontext.Token) {
	first, _, _ := strings.Cut(body, "\n")
	if jsontext.IsDocument(body) || !cassette.IsEventStream(body) && !jsontext.IsDocument(first) {
		return []jsontext.Token{{Text: body}}
	}
	at := 0
	for line := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == '\r' || r == '\n' }) {
		at += strings.Index(body[at:], line) + len(line)
		data := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(line, "\uFEFF"), "data:"), " ")
		parts = append(parts, jsontext.Token{Text: data, Start: at - len(data)})
	}
	return parts
}

// stream sorts the strings that a reply sends a few letters at a time.
type stream struct {
	channels map[string]*channel
	// pieces holds, by the offset of a part, the offsets in it of the strings that belong to a channel.
	pieces map[int]map[int]bool
}

// channel is one text, or the arguments of one call. Several may be under way at once.
type channel struct {
	pieces      []jsontext.Token
	isArguments bool
}

// deltaPaths lead to the pieces, with no step for a list.
var deltaPaths = []string{
	// Chat Completions
	".choices.delta.content", ".choices.delta.content.text", ".choices.delta.refusal", ".choices.delta.reasoning",
	".choices.delta.reasoning_content", ".choices.delta.reasoning_details.text", ".choices.delta.reasoning_details.summary",
	".choices.delta.content.thinking.text", ".choices.delta.audio.transcript", ".choices.delta.function_call.arguments",
	".choices.delta.tool_calls.function.arguments", ".choices.delta.tool_calls.custom.input", ".choices.text",
	// Responses and the AI SDK, Anthropic, Gemini, Ollama
	".delta",
	".delta.text", ".delta.thinking", ".delta.partial_json",
	".candidates.content.parts.text", ".candidates.content.parts.functionCall.partialArgs.stringValue",
	".response.candidates.content.parts.text",
	".message.content", ".message.thinking", ".response",
}

// channelKeys tell one channel from another at the same path.
var channelKeys = [...]string{"index", "output_index", "content_index", "summary_index", "command_index", "thought", "jsonPath"}

func (s *stream) read(part jsontext.Token) {
	if s.channels == nil {
		s.channels, s.pieces = map[string]*channel{}, map[int]map[int]bool{}
	}
	// Of a list or a whole document, only Gemini's list is a stream.
	root := gjson.Parse(part.Text)
	if root.IsArray() && !root.Get("0.candidates").Exists() {
		return
	}
	name := root.Get("type").Str
	if root.Get("delta").Type == gjson.String {
		name += root.Get("id").Raw
	}
	s.pieces[part.Start] = map[int]bool{}
	s.walk(part.Start, root, "", name)
}

func (s *stream) walk(base int, value gjson.Result, path, name string) {
	switch {
	case value.Type == gjson.String && slices.Contains(deltaPaths, path):
		name += path
		if s.channels[name] == nil {
			s.channels[name] = &channel{isArguments: strings.Contains(name, "arguments") || strings.HasSuffix(path, "json")}
		}
		c := s.channels[name]
		c.pieces, s.pieces[base][value.Index] = append(c.pieces, jsontext.Token{Text: value.Raw, Start: base + value.Index}), true
	case value.IsArray():
		value.ForEach(func(_, item gjson.Result) bool {
			s.walk(base, item, path, name)
			return true
		})
	case value.IsObject():
		for _, key := range channelKeys {
			// Gemini leaves out an index of 0 in some events.
			if mark := value.Get(key).Raw; mark != "" && mark != "0" && mark != "false" && mark != "null" {
				name += path + "." + key + "=" + mark
			}
		}
		value.ForEach(func(key, member gjson.Result) bool {
			below := path + "." + key.Str
			if slices.ContainsFunc(deltaPaths, func(delta string) bool { return strings.HasPrefix(delta, below) }) {
				s.walk(base, member, below, name)
			}
			return true
		})
	}
}
