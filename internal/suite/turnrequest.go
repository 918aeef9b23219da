package suite

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// The names to which a visitor gives a value for each turn.
const (
	TurnUUIDName = "turn_uuid"
	HistoryName  = "history"
)

// turnRequestKeys are those of a request that takes a turn.
func turnRequestKeys() keys[requestDraft] {
	return append(requestKeys(), key[requestDraft]{"answer", func(l *loader, r *requestDraft, n *source.Node) (err error) {
		r.Answer, err = l.pick(answerKeys(), n, "answer")
		return err
	}})
}

// turnRequest reads a request that takes the place of the agent's own in some turns.
func (l *loader) turnRequest(what string, n *source.Node, at place) *WebRequest {
	request := &WebRequest{Pos: n.Pos}
	if turnRequestKeys().read(l, what, n, &requestDraft{request, use{place: at}}) && len(present(n, "url", "body", "form", "method", "headers")) == 0 {
		l.faults.add(n.Pos.Errorf("%s is a request, so it needs a `url` or a `body`", what))
	}
	return request
}

// inherit fills in what a request leaves to the agent's own, apart from the body.
func (r *WebRequest) inherit(chat *WebRequest) {
	if r.URL.String() == "" {
		r.URL, r.Method = chat.URL, cmp.Or(r.Method, chat.Method)
	}
	r.Method = cmp.Or(r.Method, http.MethodPost)
	if r.Answer.Written == "" {
		r.Answer = chat.Answer
	}
	r.Headers = slices.Concat(chat.Headers, r.Headers) // the later of two stands
	capture := map[string]Pick{}
	maps.Copy(capture, chat.Capture)
	maps.Copy(capture, r.Capture)
	r.Capture = capture
}

// turnRequests lists the requests of a url agent that take turns, its own first.
func (a *Agent) turnRequests() []*WebRequest {
	all := []*WebRequest{&a.Service.Chat, a.Service.First, a.Approvals[trace.Approve].Request, a.Approvals[trace.Deny].Request}
	return slices.DeleteFunc(all, func(r *WebRequest) bool { return r == nil })
}

// webNames lists the names that a url agent's visitor gives to the templates at a place.
func (a *Agent) webNames(at use) []string {
	switch {
	case a.Service == nil:
		return nil
	case at.place == inBefore:
		return append(capturedBy(a.Service.Before[:at.request]), uuidName)
	}
	return append(a.Captured(), uuidName, TurnUUIDName, HistoryName)
}

// Captured lists the names that a url agent's requests capture.
func (a *Agent) Captured() []string {
	names := capturedBy(a.Service.Before)
	for _, request := range a.turnRequests() {
		names = slices.AppendSeq(names, maps.Keys(request.Capture))
	}
	return names
}

func capturedBy(requests []WebRequest) (names []string) {
	for _, request := range requests {
		names = slices.AppendSeq(names, maps.Keys(request.Capture))
	}
	return names
}

// renders reports whether the turn with this index uses the templates at a place.
func (t *Turn) renders(at place, index int) bool {
	switch at {
	case inPrompt, inChat:
		return true
	case inApprove, inDeny:
		return t.Decision != "" && decisionPlaces[t.Decision] == at
	}
	return index == 0 || t.NewSession && (at == inBefore || at == inFirst)
}

// Uses reports whether the request's templates hold a name.
func (r *WebRequest) Uses(name string) bool {
	texts := []template.Template{r.URL}
	for _, field := range slices.Concat(r.Headers, r.Form) {
		texts = append(texts, field.Value)
	}
	if r.Body != nil {
		texts = append(texts, template.Parse(string(r.Body.JSON())))
	}
	return slices.ContainsFunc(texts, func(text template.Template) bool { return slices.Contains(text.Names(), name) })
}

func readHistory(_ *loader, a *Agent, n *source.Node) error {
	if n.Kind != source.Map && n.Kind != source.List || !strings.Contains(string(n.JSON()), "{{") {
		return n.Pos.Errorf(`history is the shape of one message in {{history}}, as in {role: "{{role}}", content: "{{text}}"}`)
	}
	a.Service.Message = n
	_, err := a.Service.RenderMessage("", "", "")
	return err
}

// RenderMessage returns one message of {{history}}.
func (s *Service) RenderMessage(id, role, text string) (any, error) {
	if s.Message == nil {
		return map[string]string{"role": role, "content": text}, nil
	}
	return template.RenderJSON(s.Message, template.Scope{Input: text, Builtins: map[string]string{"id": id, "role": role, "text": text}})
}
