package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

var serverName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// serverKeys has first the keys that later ones depend on.
func serverKeys() keys[ToolServer] {
	return keys[ToolServer]{
		{"mcp", readMCP},
		{"env", readServerEnv},
		{"http", func(_ *loader, t *ToolServer, n *source.Node) error { return serverURL(&t.HTTPURL, n, "http") }},
		{"names", readToolNames},
		{"routes", readRoutes},
		{"intercept", readIntercept},
		{"live", func(_ *loader, t *ToolServer, n *source.Node) (err error) {
			t.Live, err = n.Flag("live")
			return err
		}},
		{"probe", func(_ *loader, t *ToolServer, n *source.Node) (err error) {
			t.Probe, err = n.Flag("probe")
			return err
		}},
		{"canned", readCanned},
	}
}

func readTools(l *loader, s *Suite, n *source.Node) error {
	if n.Kind != source.Map {
		return n.Pos.Errorf("tools must be a mapping of names to servers, as in {billing: {mcp: [python3, billing.py]}}, not %s", n.Kind)
	}
	owners := map[string]string{}
	for _, field := range n.Fields {
		if field.Value.Get("in_process") != nil {
			readInProcess(l, s, field)
			continue
		}
		server := ToolServer{Pos: field.Pos, Name: field.Key}
		l.faults.add(readServer(l, &server, field.Value))
		if other, taken := owners[server.Variable()]; taken {
			l.faults.add(field.Pos.Errorf("the servers %q and %q would both be found in %s; rename one", other, server.Name, server.Variable()))
		}
		owners[server.Variable()] = server.Name
		s.Tools = append(s.Tools, server)
	}
	l.allTools = allTools(s.Tools)
	return nil
}

func readServer(l *loader, t *ToolServer, n *source.Node) error {
	const kinds = "`mcp: [PROGRAM, ARGUMENT…]`, `mcp: URL`, `http: URL`, `in_process` or `canned`"
	switch {
	case !serverName.MatchString(t.Name):
		return t.Pos.Errorf("the server name %q goes into a variable and a URL, so it may hold only letters, digits, - and _", t.Name)
	case n.Kind != source.Map:
		return t.Pos.Errorf("under `tools`, each name has a mapping with %s, and %q has %s", kinds, t.Name, n.Kind)
	case present(n, "command", "url") != nil: // as an MCP client's settings have it
		key := present(n, "command", "url")[0]
		return placeOf(n, key).Errorf("unknown key %q in the tool server %s; a server has %s", key, t.Name, kinds)
	case !serverKeys().read(l, "the tool server "+t.Name, n, t):
		return nil
	}
	isMCP, isHTTP := n.Get("mcp") != nil, t.HTTPURL != ""
	httpKeys := present(n, "names", "routes")
	switch {
	case isMCP && isHTTP:
		return t.Pos.Errorf("the server %q has both mcp and http; remove one (an MCP server over HTTP is `mcp: URL`)", t.Name)
	case !isMCP && !isHTTP && t.Canned == nil:
		return t.Pos.Errorf("the server %q needs %s", t.Name, kinds)
	case t.Command == nil && n.Get("env") != nil:
		return placeOf(n, "env").Errorf("env is for a server that Offbook starts, with `mcp: [PROGRAM, ARGUMENT…]`; remove it")
	case !isHTTP && httpKeys != nil:
		return placeOf(n, httpKeys[0]).Errorf("%s is only for an http server, as others list their own tools; remove it", httpKeys[0])
	case isHTTP && t.Names == nil:
		return t.Pos.Errorf("the http server %q needs `names: [TOOL, …]` or `routes`, since it cannot list its tools", t.Name)
	case !isMCP && !isHTTP && t.Live:
		return placeOf(n, "live").Errorf("live runs a real server, and %q has only canned results; remove it", t.Name)
	}
	return settleCanned(t)
}

// allTools lists the tools of the servers, or returns nil if an MCP server may have others.
func allTools(servers []ToolServer) (names []string) {
	for _, server := range servers {
		if server.Command != nil || server.MCPURL != "" {
			return nil
		}
		names = append(names, server.Names...)
		for _, canned := range server.Canned {
			names = append(names, canned.Tool)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readMCP(l *loader, t *ToolServer, n *source.Node) error {
	if first, _, _ := strings.Cut(n.Raw, " "); n.Kind == source.String && strings.Contains(first, ":") && !strings.Contains(first, `:\`) {
		return serverURL(&t.MCPURL, n, "mcp")
	}
	words, err := l.commandWords(n, "mcp")
	for _, word := range words {
		t.Command = append(t.Command, word.Raw)
		l.faults.add(l.noteServerText(t, word, "mcp"))
	}
	if len(words) > 0 && strings.Contains(words[0].Raw, "://") {
		return n.Pos.Errorf("a list under mcp is a program to start; write a URL with no brackets")
	}
	return err
}

func readServerEnv(l *loader, t *ToolServer, n *source.Node) error {
	fields, err := envFields(n)
	for _, field := range fields {
		value, err := field.Value.Text("the value of " + field.Key)
		l.faults.add(err)
		l.faults.add(l.noteServerText(t, field.Value, "the env of a server"))
		t.Env = append(t.Env, field.Key+"="+value)
	}
	return err
}

func serverURL(into *string, n *source.Node, what string) error {
	*into = strings.TrimSpace(n.Raw)
	if err := notATemplate(n, what); err != nil {
		return err
	}
	return checkURL(n.Pos, *into, what)
}

func notATemplate(n *source.Node, what string) error {
	if names := template.Parse(n.Raw).Names(); names != nil {
		return n.Pos.Errorf("%s is the same for every case, so it cannot hold {{%s}}; write the value itself", what, names[0])
	}
	return nil
}

func readToolNames(_ *loader, t *ToolServer, n *source.Node) error {
	if err := checkFew(n, "names"); err != nil {
		return err
	}
	for _, item := range oneOrMany(n) {
		var name string
		if err := toolName(&name, item); err != nil {
			return err
		}
		if strings.ContainsAny(name, "/, ") {
			return item.Pos.Errorf("names lists the last segments of paths, as in [get_ticket, close_ticket], and %q is not one; "+
				"name a whole path under `routes`", name)
		}
		t.addName(name)
	}
	return nil
}

func (t *ToolServer) addName(name string) {
	if !slices.Contains(t.Names, name) {
		t.Names = append(t.Names, name)
	}
}
