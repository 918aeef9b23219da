package suite

import (
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// requestDraft is a request that is being read, and where its templates are used.
type requestDraft struct {
	*WebRequest
	use use
}

func requestKeys() keys[requestDraft] {
	return keys[requestDraft]{
		{"url", func(l *loader, r *requestDraft, n *source.Node) (err error) {
			r.URL, err = l.address(n, "url", r.use)
			return err
		}},
		{"method", readMethod},
		{"headers", readHeaders},
		{"body", readBody},
		{"form", readForm},
		{"capture", readCapture},
	}
}

// serviceKeys are the keys of an agent that go only with url.
func serviceKeys() keys[Agent] {
	var table keys[Agent]
	for _, k := range turnRequestKeys() {
		table = append(table, key[Agent]{k.name, func(l *loader, a *Agent, n *source.Node) error {
			return k.read(l, &requestDraft{&a.Service.Chat, use{place: inChat}}, n)
		}})
	}
	return append(table, keys[Agent]{
		{"error", readErrors},
		{"history", readHistory},
		{"first", func(l *loader, a *Agent, n *source.Node) error {
			a.Service.First = l.turnRequest("first", n, inFirst)
			return nil
		}},
		{"before", readBefore},
		{"restart", func(_ *loader, a *Agent, n *source.Node) (err error) {
			a.Service.Restart, err = n.Flag("restart")
			return err
		}},
		{"listen", readListen},
	}...)
}

func settleService(l *loader, a *Agent, n *source.Node) error {
	service, chat := a.Service, &a.Service.Chat
	chat.Pos = n.Get("url").Pos
	service.OwnPort = a.Command != nil && slices.Contains(chat.URL.Names(), portName)
	if chat.Method == "" {
		chat.Method = http.MethodPost
	}
	if n.Get("body") == nil && chat.Form == nil && chat.Method != http.MethodGet {
		input := &source.Node{Kind: source.String, Pos: chat.Pos, Raw: "{{input}}"}
		chat.Body = &source.Node{Kind: source.Map, Pos: chat.Pos, Fields: []source.Field{{Key: "input", Pos: chat.Pos, Value: input}}}
		l.noteTemplates(chat.Body, use{place: inChat})
	}
	for _, request := range a.turnRequests()[1:] {
		request.inherit(chat)
	}
	switch {
	case service.Message != nil && !slices.ContainsFunc(a.turnRequests(), func(r *WebRequest) bool { return r.Uses(HistoryName) }):
		return placeOf(n, "history").Errorf("no request sends the history; put \"{{history}}\" in `body`, or remove history")
	case service.OwnPort && !l.commandUses(portName):
		return chat.Pos.Errorf("url holds {{port}}, but the service is never told it; pass {{port}} in `command` or `env`")
	case a.Command != nil && service.Listen != "":
		return placeOf(n, "listen").Errorf("listen is for a service that you start yourself; one with a command is told where the gateway is, so remove listen")
	case a.Command == nil && service.Restart:
		return placeOf(n, "restart").Errorf("restart needs the `command` that starts the service; add it, or remove restart")
	case a.Command == nil && n.Get("env") != nil:
		return placeOf(n, "env").Errorf("env needs the `command` that starts the service; add it, or remove env")
	}
	return nil
}

func (l *loader) commandUses(name string) bool {
	return slices.ContainsFunc(l.agentTemplates, func(t agentTemplate) bool { return t.place == inCommand && slices.Contains(t.names, name) })
}

func readBefore(l *loader, a *Agent, n *source.Node) error {
	list, err := fewItems(n, "before")
	for i, item := range list {
		request := WebRequest{Pos: item.Pos}
		if what := "a request under before"; requestKeys().read(l, what, item, &requestDraft{&request, use{inBefore, i}}) {
			l.faults.add(require(item, what, "url"))
		}
		switch {
		case request.Method != "":
		case request.Body != nil || request.Form != nil:
			request.Method = http.MethodPost
		default:
			request.Method = http.MethodGet
		}
		a.Service.Before = append(a.Service.Before, request)
	}
	return err
}

// address reads a URL. Any but the agent's own may be only a path.
func (l *loader) address(n *source.Node, what string, at use) (template.Template, error) {
	parsed, err := l.agentTemplate(n, what, at)
	// A value that opens a URL gives its host, which only the run can check.
	if _, opening := template.Leading(n.Raw); err != nil || opening > 0 {
		return parsed, err
	}
	sample, _ := parsed.Fill(func(string) (string, error) { return "1", nil })
	switch {
	case at.place == inChat:
	case strings.HasPrefix(sample, "/"):
		sample = "http://host" + sample
	case !strings.Contains(sample, "://"):
		return parsed, n.Pos.Errorf("%s must be a path that starts with /, or a whole URL", what)
	}
	return parsed, checkURL(n.Pos, sample, what)
}

var methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}

func isMethod(name string) bool { return slices.Contains(methods, name) }

func readMethod(_ *loader, r *requestDraft, n *source.Node) error {
	err := word(&r.Method, n, "method")
	if r.Method = strings.ToUpper(r.Method); err == nil && !isMethod(r.Method) {
		return n.Pos.Errorf("unknown method %q; %s", n.Raw, source.Suggest(r.Method, methods))
	}
	return err
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func readHeaders(l *loader, r *requestDraft, n *source.Node) error {
	fields, err := entries(n, "headers")
	seen := map[string]bool{}
	for _, field := range fields {
		name := http.CanonicalHeaderKey(field.Key)
		switch {
		case !headerName.MatchString(name):
			return field.Pos.Errorf("the name of a header is one word, as in {X-Api-Key: value}")
		case seen[name]:
			return field.Pos.Errorf("the header %s is given twice; remove one", name)
		case strings.ContainsAny(field.Value.Raw, "\r\n\x00"):
			return field.Pos.Errorf("the value of the header %s must be one line", name)
		}
		seen[name] = true
		value, err := l.agentTemplate(field.Value, "the value of "+field.Key, r.use)
		l.faults.add(err)
		r.Headers = append(r.Headers, EnvVar{field.Key, value})
	}
	return err
}

var quotedJSON = regexp.MustCompile(`^\s*(\{\s*"|\[\s*[{"])`)

func readBody(l *loader, r *requestDraft, n *source.Node) error {
	if n.Kind == source.String && quotedJSON.MatchString(n.Raw) {
		return n.Pos.Errorf("body is sent as JSON, so this text would be one string; write it as a mapping, as in {message: \"{{input}}\"}")
	}
	if n.Kind != source.Null {
		r.Body = n
		l.noteTemplates(n, r.use)
	}
	return nil
}

func readForm(l *loader, r *requestDraft, n *source.Node) error {
	if r.Body != nil {
		return n.Pos.Errorf("a request has body, which is JSON, or form, not both; remove one")
	}
	fields, err := entries(n, "form")
	r.Form = []EnvVar{}
	for _, field := range fields {
		value, err := l.agentTemplate(field.Value, "the value of "+field.Key, r.use)
		l.faults.add(err)
		r.Form = append(r.Form, EnvVar{field.Key, value})
	}
	return err
}

func readCapture(l *loader, r *requestDraft, n *source.Node) error {
	if n.Kind != source.Map {
		return n.Pos.Errorf("capture must map names to paths into the reply, as in {thread: thread_id}")
	}
	r.Capture = map[string]Pick{}
	for _, field := range n.Fields {
		switch name, _ := template.Leading("{{" + field.Key + "}}"); {
		case name == "" || name != field.Key || strings.Contains(name, "."):
			return field.Pos.Errorf("%q is to be used as {{NAME}}, so it may hold only letters, digits, - and _", field.Key)
		case slices.Contains([]string{"input", "expected", gatewayName, portName, uuidName, TurnUUIDName, HistoryName}, name):
			return field.Pos.Errorf("{{%s}} has a meaning already; capture the value under another name", name)
		}
		pick, err := l.pick(captureKeys(), field.Value, "the capture of "+field.Key)
		l.faults.add(err)
		r.Capture[field.Key] = pick
	}
	return nil
}

var bracketIndex = regexp.MustCompile(`([\w$\]])\[(\d+)\]`)

// replyPath reads a gjson path, and refuses JSONPath, which would only ever find nothing.
func replyPath(into *string, n *source.Node, what string) error {
	if err := word(into, n, what); err != nil {
		return err
	}
	dotted := *into
	for bracketIndex.MatchString(dotted) {
		dotted = bracketIndex.ReplaceAllString(dotted, "$1.$2")
	}
	switch dotted = strings.TrimPrefix(dotted, "$."); {
	case dotted == "":
		return n.Pos.Errorf("%s must be a path into the reply, such as reply.text", what)
	case dotted != *into:
		return n.Pos.Errorf("%s is a path with only dots between its steps; write %s", what, dotted)
	}
	return notATemplate(n, what)
}

func readListen(_ *loader, a *Agent, n *source.Node) error {
	a.Service.Listen = strings.ToLower(strings.TrimSpace(n.Raw))
	host, port, _ := net.SplitHostPort(a.Service.Listen)
	if address, _ := netip.ParseAddr(host); !isPort(port) || host != "localhost" && !address.IsLoopback() {
		return n.Pos.Errorf("listen must be a loopback address with a port, such as 127.0.0.1:4010")
	}
	return nil
}
