package chat

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

// callDrafts puts tool calls together. Hosts leave the index out, give every
// call the same index or id, or repeat the id and name in every delta.
type callDrafts struct {
	calls   []*callDraft
	byIndex map[int]*callDraft
	byID    map[string]*callDraft
}

type callDraft struct {
	id, name, form, signature string
	args                      []byte
	// depth, quoted and escaped follow args, to tell when their object has closed.
	depth           int
	quoted, escaped bool
}

func (c *callDrafts) add(delta codec.Value, whole bool) {
	if !delta.IsObject() {
		return
	}
	function := delta.Get("function", "custom")
	id, name, args := delta.Str("id"), function.Str("name"), function.Get("arguments", "input").TextOrJSON()
	var call *callDraft
	if whole {
		call = c.start()
	} else {
		call = c.find(delta, id, name, args)
	}
	call.id = cmp.Or(call.id, id)
	if name != call.name { // OpenAI's SDKs join the pieces of a name, too
		call.name += name
	}
	call.signature = cmp.Or(delta.Str(googleSignature), call.signature)
	if delta.Get("custom").IsObject() {
		call.form = customForm
	}
	call.write(args)
}

func (c *callDrafts) addLegacy(function codec.Value) {
	if !function.IsObject() || function.Str("name") == "" && len(c.calls) == 0 {
		return
	}
	if len(c.calls) == 0 {
		c.start().form = legacyForm
	}
	// A host that sends both forms is describing one call twice.
	if call := c.calls[0]; call.form == legacyForm {
		call.name = cmp.Or(call.name, function.Str("name"))
		call.write(function.Get("arguments").TextOrJSON())
	}
}

func (c *callDrafts) start() *callDraft {
	call := &callDraft{}
	c.calls = append(c.calls, call)
	return call
}

// find returns the call that a delta belongs to, which may be a new one.
func (c *callDrafts) find(delta codec.Value, id, name, args string) *callDraft {
	if c.byIndex == nil {
		c.byIndex, c.byID = map[int]*callDraft{}, map[string]*callDraft{}
	}
	index, indexed := delta.Count("index"), delta.Get("index").IsSet()
	call := c.byIndex[index]
	known := c.byID[id]
	switch {
	case known != nil && (!indexed || call != nil && call.id != id || call == nil && name == ""):
		call = known
	case call == nil && id == "" && name == "" && len(c.calls) > 0 && !strings.HasPrefix(args, "{"):
		call = c.calls[len(c.calls)-1]
	}
	if call == nil || call.endsBefore(id, name, args) {
		call = c.start()
	}
	c.byIndex[index] = call
	if id != "" {
		c.byID[id] = call
	}
	return call
}

// endsBefore reports whether a delta that points at this call starts another.
func (c *callDraft) endsBefore(id, name, args string) bool {
	if name == "" || c.name == "" {
		return false
	}
	if id != "" && c.id != "" && id != c.id {
		// A few hosts make up a new id for every delta of one call.
		return name != c.name || c.depth == 0
	}
	closed := c.depth == 0 && bytes.HasSuffix(bytes.TrimRight(c.args, spaces), []byte("}"))
	return closed && (name != c.name || strings.HasPrefix(args, "{"))
}

func (c *callDraft) write(args string) {
	// Some gateways open a call with {} and then stream its real arguments.
	if string(c.args) == "{}" && c.form != customForm && strings.HasPrefix(args, "{") {
		c.args = nil
	}
	c.args = append(c.args, args...)
	for i := range len(args) {
		switch b := args[i]; {
		case c.escaped:
			c.escaped = false
		case b == '"':
			c.quoted = !c.quoted
		case c.quoted:
			c.escaped = b == '\\'
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
}

func (c *callDrafts) appendTo(parts []llm.Part) []llm.Part {
	for _, call := range c.calls {
		if call.form == legacyForm && len(c.calls) > 1 || call.id == "" && call.name == "" && len(call.args) == 0 {
			continue
		}
		part := llm.Part{Kind: llm.PartToolCall, Signature: call.signature}
		if call.form == customForm {
			part.Call = codec.NewTextCall(call.id, call.name, string(call.args))
		} else {
			part.Call = codec.NewCall(call.id, call.name, string(call.args))
		}
		if call.form != "" {
			part.Native = Dialect.Keep(codec.Build(`{"type":?}`, call.form))
		}
		parts = append(parts, part)
	}
	return parts
}
