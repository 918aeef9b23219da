package match

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Names reports whether a model's name for a tool is the given one, with or without a framework's prefix.
func Names(modelName, name string) bool {
	prefix, ok := strings.CutSuffix(modelName, name)
	return ok && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], "_.-/:"))
}

// result is a field of a request that holds what a tool returned.
type result struct {
	tool string
	path Path
}

// resultFinder reads a conversation in order, since some hosts use a call's id again in each reply.
type resultFinder struct {
	// toolOf holds the calls that the request has shown, and earlier finds one that it only refers to.
	toolOf  map[string]string
	earlier func(id string) string
	found   []result
}

// conversationKeys lead to the messages, and from a message to its calls and results.
var conversationKeys = []string{"request", "generateContentRequest", "messages", "input", "contents", "prompt", "content", "parts", "tool_calls"}

func (r Rules) resultsIn(document string) []result {
	root := gjson.Parse(document)
	f := resultFinder{toolOf: map[string]string{}, earlier: func(id string) string {
		return cmp.Or(r.calls[call{root.Get("previous_response_id").Str, id}], r.calls[call{id: id}])
	}}
	f.walk(root, nil)
	return f.found
}

// ignored adds the results that do not count to the paths that do not.
func (r Rules) ignored(document string) []Path {
	if len(r.IgnoreResults) == 0 {
		return r.Ignore
	}
	paths := slices.Clip(r.Ignore)
	for _, found := range r.resultsIn(document) {
		if slices.ContainsFunc(r.IgnoreResults, func(name string) bool { return Names(found.tool, name) }) {
			paths = append(paths, found.path)
		}
	}
	return paths
}

func (f *resultFinder) walk(value gjson.Result, path Path) {
	switch {
	case value.IsArray():
		for i, item := range value.Array() {
			f.walk(item, append(slices.Clip(path), strconv.Itoa(i)))
		}
	case value.IsObject():
		object := value.Map()
		if tool, fields := f.read(object); fields != nil {
			for _, field := range fields {
				f.found = append(f.found, result{tool, slices.Concat(path, strings.Split(field, "."))})
			}
			return
		}
		for _, key := range conversationKeys {
			if member, ok := object[key]; ok {
				f.walk(member, append(slices.Clip(path), key))
			}
		}
	}
}

// read notes a call, or returns the tool and the fields of a result.
func (f *resultFinder) read(object map[string]gjson.Result) (tool string, fields []string) {
	called := func(key string) string {
		return cmp.Or(f.toolOf[object[key].Str], object["name"].Str, f.earlier(object[key].Str))
	}
	for _, key := range [...]string{"functionResponse", "function_response"} {
		if response, ok := object[key]; ok {
			return response.Get("name").Str, []string{key + ".response", key + ".parts"}
		}
	}
	switch kind, role := object["type"].Str, object["role"].Str; {
	case (role == "tool" || role == "function") && !object["parts"].Exists() && !object["content"].Get("0.toolName").Exists():
		return cmp.Or(called("tool_call_id"), object["tool_name"].Str), []string{"content"}
	case kind == "tool_result":
		return called("tool_use_id"), []string{"content", "is_error"}
	case kind == "tool-result":
		return object["toolName"].Str, []string{"output"}
	case kind == "function_call_output", kind == "custom_tool_call_output":
		return called("call_id"), []string{"output"}
	case strings.HasSuffix(kind, "_call_output"):
		return strings.TrimSuffix(kind, "_call_output"), []string{"output", "status"}
	}
	id := cmp.Or(object["call_id"].Str, object["id"].Str)
	if name := cmp.Or(object["name"].Str, object["function"].Get("name").Str, object["custom"].Get("name").Str); id != "" && name != "" {
		f.toolOf[id] = name
	}
	return "", nil
}

// call is a tool call in a reply of the Responses dialect. With no reply, it is the latest of that id.
type call struct{ reply, id string }

// Recalling returns rules that know the calls in recorded replies, since a request that goes on from a stored reply does not repeat them.
func (r Rules) Recalling(recorded []cassette.Exchange) Rules {
	r.calls = map[call]string{}
	for i := range recorded {
		if !strings.Contains(recorded[i].Response.Body, `"call_id"`) {
			continue
		}
		reply := ""
		for _, part := range partsOf(recorded[i].Response.Body) {
			if !jsontext.IsDocument(part.Text) {
				continue
			}
			event := gjson.Parse(part.Text)
			reply = cmp.Or(event.Get("response.id").Str, event.Get("id").Str, reply)
			for _, item := range slices.Concat(event.Get("output").Array(), event.Get("response.output").Array(), event.Get("item").Array()) {
				if id, name := item.Get("call_id").Str, item.Get("name").Str; id != "" && name != "" {
					r.calls[call{reply, id}], r.calls[call{id: id}] = name, name
				}
			}
		}
	}
	return r
}
