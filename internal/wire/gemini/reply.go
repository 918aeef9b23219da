package gemini

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// stream puts a reply together from chunks. A plain reply is one chunk.
type stream struct {
	id, model  string
	candidates map[int]*candidate
	blocked    bool // the prompt was refused, so there is no candidate
	usage      *llm.Usage
}

type candidate struct {
	parts    []llm.Part
	text     []byte // of the last part, while more may be joined to it
	partial  *partialArgs
	finish   string
	searches codec.Value
	fetches  codec.Value
}

// NewStream returns a reader of a streamed reply.
func NewStream() codec.Stream { return &stream{candidates: map[int]*candidate{}} }

// DecodeReply reads a plain reply, or returns nil if the body is not one.
func DecodeReply(body codec.Value) (*llm.Response, error) {
	s := stream{candidates: map[int]*candidate{}}
	s.add(body)
	reply, _ := s.Result()
	return reply, nil
}

func (s *stream) Feed(_ string, chunk codec.Value) ([]llm.Part, error) { return s.add(chunk), nil }

func (s *stream) add(chunk codec.Value) (news []llm.Part) {
	for key, value := range chunk.Members() {
		switch key {
		case "responseId", "response_id":
			s.id = cmp.Or(s.id, value.Text())
		case "modelVersion", "model_version":
			s.model = cmp.Or(s.model, value.Text())
		case "usageMetadata", "usage_metadata":
			s.usage = cmp.Or(Usage(value), s.usage)
		case "promptFeedback", "prompt_feedback":
			reason := enum(value.Get("blockReason", "block_reason"), "")
			s.blocked = s.blocked || reason != "" && !strings.HasSuffix(reason, "UNSPECIFIED")
		case "candidates":
			news = append(news, s.addCandidates(value)...)
		}
	}
	return news
}

func (s *stream) addCandidates(list codec.Value) (news []llm.Part) {
	hasFirst := false
	for place, v := range repeated(list) {
		if !v.IsObject() {
			continue
		}
		index := v.Count("index") // protobuf leaves a 0 out
		if index == 0 && hasFirst {
			index = place
		}
		hasFirst = hasFirst || index == 0
		if s.candidates[index] == nil {
			s.candidates[index] = &candidate{}
		}
		if added := s.candidates[index].add(v); index == 0 {
			news = append(news, added...)
		}
	}
	return news
}

// finishReasons are in the order of their numbers. From 6 up, the Gemini API's
// and Vertex AI's differ; numbers come from Vertex AI's older SDK, so these are its.
var finishReasons = []string{
	"", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII",
	"MALFORMED_FUNCTION_CALL", "MODEL_ARMOR",
}

func (c *candidate) add(v codec.Value) (news []llm.Part) {
	for _, item := range repeated(v.Get("content.parts")) {
		part, ok := readPart(item)
		switch {
		case !ok:
		case part.Kind == llm.PartToolCall:
			c.addCall(part, item.Get("functionCall", "function_call"))
		case part.Signature == "" && len(c.text) > 0 && part.Kind == c.parts[len(c.parts)-1].Kind:
			c.text = append(c.text, part.Text...)
		default:
			c.settle()
			c.parts = append(c.parts, part)
			// A signed part must go back as it came, so nothing is joined to it.
			if part.Signature == "" && (part.Kind == llm.PartText || part.Kind == llm.PartReasoning) {
				c.text = []byte(part.Text)
			}
		}
		if part.Kind == llm.PartText || part.Kind == llm.PartReasoning {
			news = codec.AppendText(news, part.Kind, part.Text)
		}
	}
	if finish := enum(v.Get("finishReason", "finish_reason"), finishReasons...); finish != "FINISH_REASON_UNSPECIFIED" {
		c.finish = cmp.Or(finish, c.finish)
	}
	if queries := v.Get("groundingMetadata.webSearchQueries", "grounding_metadata.web_search_queries"); queries.First().IsSet() {
		c.searches = queries
	}
	if pages := v.Get("urlContextMetadata.urlMetadata", "url_context_metadata.url_metadata"); pages.First().IsSet() {
		c.fetches = pages
	}
	return news
}

// addCall takes a whole call, or a piece of one whose arguments Vertex AI streams.
func (c *candidate) addCall(part llm.Part, call codec.Value) {
	pieces := call.Get("partialArgs", "partial_args")
	if part.Call.Name != "" || c.partial == nil {
		c.settle()
		if part.Call.Name == "" && !pieces.IsSet() {
			return // the empty call that closes a streamed one
		}
		c.parts = append(c.parts, part)
		if !pieces.IsSet() && !call.Get("willContinue", "will_continue").IsTrue() {
			return
		}
		c.partial = &partialArgs{}
	}
	last := &c.parts[len(c.parts)-1]
	last.Signature = cmp.Or(last.Signature, part.Signature)
	for piece := range pieces.Items() {
		c.partial.add(piece)
	}
}

// settle completes the last part.
func (c *candidate) settle() {
	if len(c.text) > 0 {
		c.parts[len(c.parts)-1].Text = string(c.text)
	}
	if c.partial != nil && len(c.partial.keys) > 0 {
		last := &c.parts[len(c.parts)-1]
		last.Call = codec.NewCall(last.Call.ID, last.Call.Name, c.partial.text())
	}
	c.text, c.partial = nil, nil
}

// message lists searches and fetches first, unless parts show them: only the metadata tells of them.
func (c *candidate) message() llm.Message {
	c.settle()
	var parts []llm.Part
	report := func(name string, args json.RawMessage) {
		shown := slices.ContainsFunc(c.parts, func(part llm.Part) bool {
			return part.Kind == llm.PartProviderTool && strings.HasPrefix(part.Call.Name, name)
		})
		if !shown {
			parts = append(parts, llm.Part{Kind: llm.PartProviderTool, Call: &llm.ToolCall{Name: name, Args: args}})
		}
	}
	if c.searches.IsSet() {
		report("google_search", codec.Build(`{"queries":?}`, c.searches))
	}
	if c.fetches.IsSet() {
		var w codec.Writer
		w.Put(`{"urls":[`)
		for page := range c.fetches.Items() {
			w.Put(`?`, page.Str("retrievedUrl", "retrieved_url"))
		}
		w.Put(`]}`)
		report("url_context", w.JSON())
	}
	return llm.Message{Role: llm.RoleAssistant, Parts: append(parts, c.parts...)}
}

func (s *stream) Result() (*llm.Response, bool) {
	if len(s.candidates) == 0 && !s.blocked {
		return nil, false
	}
	reply := &llm.Response{ID: s.id, Model: s.model, Usage: s.usage, Message: llm.Message{Role: llm.RoleAssistant}}
	ended := true
	for i, index := range slices.Sorted(maps.Keys(s.candidates)) {
		c := s.candidates[index]
		ended = ended && c.finish != ""
		if i == 0 {
			reply.Message = c.message()
			reply.Stop = codec.Settle(stopReason(c.finish), reply.Message.Parts)
		} else {
			reply.Alternatives = append(reply.Alternatives, c.message())
		}
	}
	if s.blocked {
		reply.Stop = llm.StopRefusal
	}
	return reply, ended || s.blocked
}

func stopReason(finish string) llm.StopReason {
	switch strings.TrimPrefix(finish, "IMAGE_") {
	case "":
		return ""
	case "STOP":
		return llm.StopEnd
	case "MAX_TOKENS":
		return llm.StopLength
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR":
		return llm.StopRefusal
	default:
		return llm.StopOther
	}
}

// Usage reads usageMetadata, or returns nil if it holds no counts.
func Usage(v codec.Value) *llm.Usage {
	var usage *llm.Usage
	for key, value := range v.Members() {
		var counts llm.Usage
		switch count := value.AsCount(); camel(key) {
		case "promptTokenCount", "toolUsePromptTokenCount":
			counts.Input = count
		case "cachedContentTokenCount":
			counts.CacheRead = count
		case "candidatesTokenCount":
			counts.Output = count
		case "thoughtsTokenCount":
			counts.Output, counts.Reasoning = count, count
		default:
			continue
		}
		if usage == nil {
			usage = &llm.Usage{}
		}
		*usage = usage.Add(counts)
	}
	return usage
}
