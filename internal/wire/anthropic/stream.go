package anthropic

import (
	"cmp"
	"maps"
	"slices"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

type stream struct {
	message codec.Value
	blocks  []*block
	open    map[int]*block // by index
	stop    string
	usage   usage
	ended   bool
}

// block is a content block and what its deltas have added.
type block struct {
	start codec.Value
	added map[string][]byte // by the member that they extend
	input []byte
}

// NewStream returns a reader of a streamed reply.
func NewStream() codec.Stream { return &stream{open: map[int]*block{}} }

func (s *stream) Feed(name string, event codec.Value) ([]llm.Part, error) {
	switch cmp.Or(event.Str("type"), name) {
	case "message_start":
		s.message = event.Get("message")
		s.stop = s.message.Str("stop_reason")
		s.usage.update(s.message.Get("usage"))
		// A reply that resumes the provider's code execution starts with its content.
		var news []llm.Part
		for start := range s.message.Get("content").Items() {
			s.blocks = append(s.blocks, &block{start: start})
			news = appendNews(news, start)
		}
		return news, nil
	case "content_block_start":
		start := event.Get("content_block")
		s.begin(event.Count("index"), start)
		return appendNews(nil, start), nil
	case "content_block_delta":
		return s.addDelta(event.Count("index"), event.Get("delta")), nil
	case "message_delta":
		s.stop = cmp.Or(event.Str("delta.stop_reason"), s.stop)
		s.usage.update(event.Get("usage"))
	case "message_stop":
		s.ended = true
	}
	return nil, nil
}

func (s *stream) begin(index int, start codec.Value) *block {
	b := &block{start: start, added: map[string][]byte{}}
	s.blocks, s.open[index] = append(s.blocks, b), b
	return b
}

func appendNews(news []llm.Part, v codec.Value) []llm.Part {
	return codec.AppendText(codec.AppendText(news, llm.PartReasoning, v.Str("thinking")), llm.PartText, v.Str("text"))
}

func (s *stream) addDelta(index int, delta codec.Value) []llm.Part {
	b := s.open[index]
	if b == nil { // some gateways do not announce a block of text
		b = s.begin(index, codec.Value{})
	}
	for key, value := range delta.Members() {
		switch {
		case key == "partial_json":
			b.input = append(b.input, value.Text()...)
		case key != "type" && value.IsString():
			b.added[key] = append(b.added[key], value.Text()...)
		}
	}
	return appendNews(nil, delta)
}

func (s *stream) Result() (*llm.Response, bool) {
	if !s.message.IsSet() && len(s.blocks) == 0 {
		return nil, false
	}
	var parts []llm.Part
	for _, b := range s.blocks {
		parts = b.appendTo(parts)
	}
	return newReply(s.message, parts, s.stop, s.usage), s.ended
}

func (b *block) appendTo(parts []llm.Part) []llm.Part {
	kind := b.start.Str("type")
	if kind == "" || kind == "text" {
		parts = codec.AppendText(parts, llm.PartReasoning, string(b.added["thinking"]))
		return codec.AppendText(parts, llm.PartText, b.start.Str("text")+string(b.added["text"]))
	}
	var call *llm.ToolCall
	if len(b.input) > 0 {
		call = codec.NewCall(b.start.Str("id"), b.start.Str("name"), string(b.input))
	}
	part := readBlock(kind, b.whole(call))
	if call != nil && part.Call != nil {
		part.Call = call // keeps arguments that are not an object
	}
	return append(parts, part)
}

// whole returns the block as a plain reply would hold it.
func (b *block) whole(call *llm.ToolCall) codec.Value {
	var w codec.Writer
	w.Put(`{`)
	for key, value := range b.start.Members() {
		if _, extended := b.added[key]; !extended && (key != "input" || call == nil) {
			w.Put(`?:?`, key, value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.added)) {
		w.Put(`?:?`, key, b.start.Str(codec.Key(key))+string(b.added[key]))
	}
	if call != nil {
		w.Put(`"input":?`, codec.Args(call))
	}
	w.Put(`}`)
	whole, err := codec.Parse(string(w.JSON()))
	if err != nil { // the input is at the limit of nesting
		return b.start
	}
	return whole
}
