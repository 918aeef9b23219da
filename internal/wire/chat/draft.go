package chat

import (
	"cmp"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// draft is an assistant's message, put together from deltas. A whole message is one delta.
type draft struct {
	text, refusal []byte
	reasoning     reasoning
	splitter      thinkSplitter
	tagged        []byte     // reasoning in think tags
	listed        []byte     // reasoning in the content list, as Mistral writes it
	extras        []llm.Part // media and what is not known
	calls         callDrafts
	executed      []codec.Value // tools that Groq ran
	executedAt    map[int]int   // their places, by index
	finish        string
	news          []llm.Part // what the deltas added, for a stream to hand on
	streaming     bool
}

// add takes a delta, or a whole message.
func (d *draft) add(delta codec.Value, whole bool) {
	if thought := d.reasoning.add(delta, whole); thought != "" {
		d.announce(llm.PartReasoning, thought)
	}
	for key, value := range delta.Members() {
		switch key {
		case "content":
			d.addContent(value)
		case "refusal":
			d.write(&d.refusal, llm.PartRefusal, value.Text())
		case "tool_calls":
			for call := range value.Items() {
				d.calls.add(call, whole)
			}
		case "function_call":
			d.calls.addLegacy(value)
		case "executed_tools":
			for tool := range value.Items() {
				d.addExecuted(tool, whole)
			}
		case "images": // OpenRouter
			d.extras = append(d.extras, readContent(value)...)
		case "audio":
			d.write(&d.text, llm.PartText, value.Str("transcript"))
		}
	}
}

func (d *draft) addContent(content codec.Value) {
	d.addText(content.Text())
	for item := range content.Items() {
		if item.Str("type") == "thinking" {
			for _, part := range readContent(item.Get("thinking")) {
				d.write(&d.listed, llm.PartReasoning, part.Text)
			}
			continue
		}
		switch part := readItem(item); {
		case part.Kind == llm.PartText:
			d.addText(part.Text)
		case part.Kind == llm.PartRefusal:
			d.write(&d.refusal, llm.PartRefusal, part.Text)
		case item.IsSet():
			d.extras = append(d.extras, part)
		}
	}
}

func (d *draft) addText(content string) {
	thought, text := d.splitter.split(content)
	d.write(&d.tagged, llm.PartReasoning, thought)
	d.write(&d.text, llm.PartText, text)
}

// addExecuted keeps the latest report of each tool: a stream sends it again with its output.
func (d *draft) addExecuted(tool codec.Value, whole bool) {
	if !tool.IsObject() {
		return
	}
	index := tool.Count("index")
	if place, ok := d.executedAt[index]; ok && !whole {
		d.executed[place] = tool
		return
	}
	if d.executedAt == nil {
		d.executedAt = map[int]int{}
	}
	d.executedAt[index] = len(d.executed)
	d.executed = append(d.executed, tool)
}

func (d *draft) write(buffer *[]byte, kind llm.PartKind, text string) {
	*buffer = append(*buffer, text...)
	d.announce(kind, text)
}

func (d *draft) announce(kind llm.PartKind, text string) {
	if d.streaming {
		d.news = codec.AppendText(d.news, kind, text)
	}
}

func (d *draft) flush() {
	if kind, held := d.splitter.flush(); kind == llm.PartReasoning {
		d.write(&d.tagged, kind, held)
	} else {
		d.write(&d.text, kind, held)
	}
}

func (d *draft) parts() []llm.Part {
	d.flush()
	parts := d.reasoning.appendTo(nil)
	if text := string(d.listed); text != "" {
		native := codec.Build(`{"type":"thinking","thinking":[{"type":"text","text":?}]}`, text)
		parts = append(parts, llm.Part{Kind: llm.PartReasoning, Text: text, Native: Dialect.Keep(native)})
	}
	if text := string(d.tagged); text != "" {
		parts = append(parts, llm.Part{Kind: llm.PartReasoning, Text: text, Native: Dialect.Keep(codec.Build(`?`, openTag+text+closeTag))})
	}
	for _, tool := range d.executed {
		call := codec.NewCall("", cmp.Or(tool.Str("name"), tool.Str("type")), tool.Get("arguments").TextOrJSON())
		parts = append(parts, llm.Part{Kind: llm.PartProviderTool, Call: call, Native: Dialect.Keep(tool.JSON())})
	}
	parts = codec.AppendText(parts, llm.PartText, string(d.text))
	parts = codec.AppendText(parts, llm.PartRefusal, string(d.refusal))
	return d.calls.appendTo(append(parts, d.extras...))
}
