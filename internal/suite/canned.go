package suite

import (
	"slices"

	"github.com/offbook-dev/offbook/internal/source"
)

func cannedKeys() keys[Canned] {
	return keys[Canned]{
		{"tool", func(_ *loader, c *Canned, n *source.Node) error { return toolName(&c.Tool, n) }},
		{"args", func(l *loader, c *Canned, n *source.Node) error {
			if n.Kind != source.Map {
				return n.Pos.Errorf("args must be a mapping, as in {id: 7}, not %s", n.Kind)
			}
			c.Args = n
			l.noteTemplates(n, use{place: inCanned})
			return nil
		}},
		{"result", readCannedResult},
		{"error", func(l *loader, c *Canned, n *source.Node) error {
			if c.IsError = true; n.Kind == source.Bool {
				return n.Pos.Errorf("error must be what the tool answers with, as in `error: no such city`")
			}
			return readCannedResult(l, c, n)
		}},
		{"status", func(_ *loader, c *Canned, n *source.Node) (err error) {
			c.Status, err = between(n, "status", 200, 599)
			return err
		}},
		{"description", func(_ *loader, c *Canned, n *source.Node) (err error) {
			c.Description, err = n.Text("description")
			return err
		}},
		{"schema", readCannedSchema},
	}
}

func readCanned(l *loader, t *ToolServer, n *source.Node) error {
	if len(n.Items)+len(n.Fields) == 0 {
		return n.Pos.Errorf("canned needs results, as in {forecast: sunny} or [{tool: forecast, args: {city: Oslo}, result: sunny}]")
	}
	if n.Get("tool") != nil && present(n, "result", "error", "args") != nil {
		_, err := items(n, "canned")
		return err
	}
	for _, field := range n.Fields {
		canned := Canned{Pos: field.Pos}
		l.faults.add(toolName(&canned.Tool, &source.Node{Kind: source.String, Pos: field.Pos, Raw: field.Key}))
		l.faults.add(readCannedResult(l, &canned, field.Value))
		t.Canned = append(t.Canned, canned)
	}
	for _, item := range n.Items {
		canned := Canned{Pos: item.Pos}
		if cannedKeys().read(l, "a canned result", item, &canned) && (canned.Tool == "" || len(present(item, "result", "error")) != 1) {
			l.faults.add(item.Pos.Errorf("a canned result needs `tool`, and either `result` or `error`"))
		}
		t.Canned = append(t.Canned, canned)
	}
	return nil
}

func readCannedResult(l *loader, c *Canned, n *source.Node) error {
	if n.Kind == source.Null {
		_, err := n.Text("a canned result")
		return err
	}
	c.Result = n
	l.noteTemplates(n, use{place: inCanned})
	return nil
}

func readCannedSchema(l *loader, c *Canned, n *source.Node) error {
	schema, err := l.schema(n)
	if err != nil {
		return err
	}
	// MCP clients refuse the whole list of tools otherwise.
	if kind := schema.Get("type"); kind == nil || kind.Raw != "object" {
		return n.Pos.Errorf("the schema of a tool describes its arguments, so it needs `type: object`")
	}
	c.Schema = schema.JSON()
	return nil
}

// settleCanned checks the results against their server, and adds their tools to the names of an http one.
func settleCanned(t *ToolServer) error {
	listed := slices.Clone(t.Names)
	answersAll := map[string]source.Pos{}
	for _, canned := range t.Canned {
		if earlier, hidden := answersAll[canned.Tool]; hidden {
			return canned.Pos.Errorf("this result would never be given, since the one at %s answers every call of %q; "+
				"give that one `args`, or put it last", earlier, canned.Tool)
		}
		if canned.Args == nil || len(canned.Args.Fields) == 0 {
			answersAll[canned.Tool] = canned.Pos
		}
		if t.HTTPURL == "" {
			if canned.Status != 0 {
				return canned.Pos.Errorf("status is only for an http server; remove it, and write `error: TEXT` for a call that fails")
			}
			continue
		}
		if slices.Contains(listed, canned.Tool) {
			continue
		}
		// A typo would send the calls to the real server.
		if nearest, isTypo := source.Nearest(canned.Tool, listed); isTypo {
			return canned.Pos.Errorf("the server %q has no tool %q; did you mean %q? If not, add it to `names`", t.Name, canned.Tool, nearest)
		}
		t.addName(canned.Tool)
	}
	return nil
}
