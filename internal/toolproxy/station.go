package toolproxy

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/trace"
)

// station is one tool server within one case.
type station struct {
	session *Session
	server  *server
	backend backend

	mu      sync.Mutex
	unheard []*message
	// awaiting holds the calls that the server has asked for input, by their tool and arguments.
	awaiting map[string][]*call

	// tools and stderr are set when the case ends.
	tools  []trace.WatchedTool
	stderr string
}

// backend is what answers MCP requests in a station: the real server, its recording, or nothing.
type backend interface {
	greet(r *request) (*greeting, error)
	list(r *request) (*message, error)
	// call answers any other request, and passes on what goes before the response.
	call(r *request, p *step) (*message, error)
	watch(r *request, wanted topics) error
	tell(notification *message, header http.Header)
	// survey makes the introduction whole, in the name of r, and close ends the server and returns its stderr if it failed.
	survey(r *request) error
	close() (stderr string)
	// introduction returns the handshake and the first listings.
	introduction() []cassette.Exchange
}

func newStation(s *Session, server *server) *station {
	st := &station{session: s, server: server, awaiting: map[string][]*call{}}
	switch {
	case server.isPlain(), server.whollyCanned():
		st.backend = noServer{server.Name}
	case s.shields(server):
		st.backend = stubbedServer{st}
	case s.replays(server):
		st.backend = &recordedServer{station: st}
	default:
		st.backend = &realServer{station: st}
	}
	return st
}

// listings holds the key of each listing's items, and the capability of a server that has it.
var listings = map[string]struct{ items, capability string }{
	methodListTools:            {"tools", "tools"},
	"prompts/list":             {"prompts", "prompts"},
	"resources/list":           {"resources", "resources"},
	"resources/templates/list": {"resourceTemplates", "resources"},
}

func (st *station) serve(r *request) {
	_, isListing := listings[r.method]
	if !isListing && r.method != methodInitialize && r.method != methodDiscover {
		st.serveStep(r)
		return
	}
	st.session.busy.Add(1)
	response, err := st.introduce(r, isListing)
	st.session.busy.Add(-1)
	r.respond(st.responseOr(response, err))
}

func (st *station) introduce(r *request, isListing bool) (*message, error) {
	if !isListing {
		g, err := st.backend.greet(r)
		if err != nil {
			return nil, err
		}
		return st.withCannedCapability(g).answer(r.method, r.caller), nil
	}
	response, err := st.backend.list(r)
	if err == nil && r.method == methodListTools {
		response = st.withCannedTools(response)
	}
	return response, err
}

// finish learns what the agent did not ask in this case, and ends the server.
func (st *station) finish() {
	s := st.session
	r := &request{ctx: s.ctx, pass: func() {}}
	if port := s.port.Load(); port != nil {
		d := port.desks[st.server.Name]
		d.mu.Lock()
		if d.latest != nil {
			r.caller, r.params = d.latest.caller, d.latest.params
		}
		d.mu.Unlock()
		s.learn(r.caller.header, ownMeta(r.params))
	}
	s.mu.Lock()
	sound := s.fault == nil && s.ctx.Err() == nil
	s.mu.Unlock()
	var err error
	if s.probing() {
		err = st.surveyProbed(r, sound)
	} else if sound {
		err = st.backend.survey(r)
	}
	if err != nil {
		_ = s.fail(err) // There is no request to answer with it.
	}
	st.stderr = st.backend.close()
}

func (st *station) watched() (tools []trace.WatchedTool) {
	add := func(name string, schema json.RawMessage) {
		if !slices.ContainsFunc(tools, func(tool trace.WatchedTool) bool { return tool.Name == name }) {
			tools = append(tools, trace.WatchedTool{Server: st.server.Name, Name: name, Schema: schema})
		}
	}
	for _, tool := range st.listedTools() {
		add(tool.text("name"), tool["inputSchema"])
	}
	for _, canned := range st.cannedTools() {
		add(canned.Tool, canned.Schema)
	}
	for _, name := range st.server.Names {
		add(name, nil)
	}
	slices.SortFunc(tools, func(a, b trace.WatchedTool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

// listedTools returns the tools of every listing, also of those that the server changed in this case.
func (st *station) listedTools() (tools []object) {
	exchanges := slices.Concat(st.backend.introduction(), st.server.introduction())
	for _, p := range st.session.steps {
		if p.station == st && p.listing {
			exchanges = append(exchanges, p.exchange)
		}
	}
	for _, exchange := range exchanges {
		if exchange.Request.Path == st.path(methodListTools) {
			tools = append(tools, toolsOf(exchange.Response)...)
		}
	}
	return tools
}

func toolsOf(listing cassette.Response) (tools []object) {
	for _, tool := range itemsOf(objectOf(objectOf(json.RawMessage(listing.Body))["result"])["tools"]) {
		tools = append(tools, objectOf(tool))
	}
	return tools
}

var noSuchTool = regexp.MustCompile(`(?i)unknown tool|no such tool|tool\b.* not found|method not found`)

// lacksTool reports whether an MCP server answered that it has no such tool. A tool that it lists may say the same of other things.
func (st *station) lacksTool(span *trace.Span) bool {
	return !st.server.isPlain() && span.IsError && noSuchTool.MatchString(span.Text) &&
		!slices.ContainsFunc(st.tools, func(tool trace.WatchedTool) bool { return tool.Name == span.Tool })
}

func (st *station) path(rest string) string { return "/tools/" + st.server.Name + "/" + rest }

// stored returns a request as it is recorded and matched, without what the protocol adds to it.
func (st *station) stored(method string, params object) cassette.Request {
	request := cassette.Request{Method: http.MethodPost, Path: st.path(method)}
	if _, isListing := listings[method]; isListing {
		if params.text("cursor") != "" {
			request.Body = string(object{"cursor": params["cursor"]}.raw())
		}
		return request
	}
	params = params.with("_meta", ownMeta(params).rawOrNil())
	if method == methodCall {
		request.Path += "/" + url.PathEscape(params.text("name"))
		params["arguments"] = argumentsOf(params)
	}
	request.Body = string(params.rawOrNil())
	return request
}

// argumentsOf returns an object, also where a client sends none.
func argumentsOf(params object) json.RawMessage {
	switch raw := params["arguments"]; {
	case raw == nil || string(raw) == "null":
		return emptyObject
	case raw[0] != '{':
		return object{"arguments": raw}.raw()
	default:
		return raw
	}
}
