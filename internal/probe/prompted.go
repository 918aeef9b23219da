package probe

import (
	"encoding/json"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/kit/llm"
)

// mostBraces bounds the search of a long prompt for JSON.
const mostBraces = 200

// schemaless reports whether only its prompt can say what form a seat's reply takes.
func (s *seat) schemaless() bool {
	return len(s.request.Tools) == 0 && (s.request.Output == nil || len(s.request.Output.Schema) == 0)
}

// shownForms returns the replies that a seat's prompt gives as examples.
func (s *seat) shownForms() (pulls []pull) {
	if !s.schemaless() {
		return nil
	}
	var forms []any
	for i, message := range s.request.Messages {
		if i == 0 || message.Role == llm.RoleSystem {
			forms = append(forms, objectsIn(message.Text())...)
		}
	}
	for _, form := range first(distinct(forms), mostVariants) {
		pulls = append(pulls, s.output(form))
	}
	return pulls
}

// output returns a value as structured output. Where the agent sent no schema, the value's own shape stands for one.
func (s *seat) output(value any) pull {
	l := s.outputLever()
	if s.schemaless() {
		l = s.toolLever("", json.RawMessage(encode(shapeOf(value))))
	}
	return pull{l, l.own(value)}
}

// objectsIn finds the outermost JSON objects in prose.
func objectsIn(text string) (objects []any) {
	for range mostBraces {
		at := strings.IndexByte(text, '{')
		if at < 0 {
			break
		}
		var raw json.RawMessage
		if json.NewDecoder(strings.NewReader(text[at:])).Decode(&raw) != nil {
			text = text[at+1:]
			continue
		}
		if fields, _ := sample.Decode(raw).(map[string]any); len(fields) > 0 {
			objects = append(objects, fields)
		}
		text = text[at+len(raw):]
	}
	return objects
}

func shapeOf(value any) map[string]any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			fields[key] = shapeOf(item)
		}
		return map[string]any{"type": "object", "properties": fields, "required": append([]string{}, sortedKeys(value)...)}
	case []any:
		if len(value) > 0 {
			return map[string]any{"type": "array", "items": shapeOf(value[0])}
		}
	case string:
		return map[string]any{"type": "string"}
	case json.Number:
		return map[string]any{"type": "number"}
	case bool:
		return map[string]any{"type": "boolean"}
	}
	return map[string]any{}
}
