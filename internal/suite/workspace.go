package suite

import (
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/workspace"
)

// Workspace is a folder that is copied for each case.
type Workspace struct {
	Pos  source.Pos
	path template.Template
	// Ignore matches what is no change.
	Ignore []workspace.Glob
}

// Hook is a command that runs before or after each case.
type Hook struct {
	Pos     source.Pos
	Name    string
	Command []template.Template
}

// Surroundings is what a suite puts around each run of its agent.
type Surroundings struct {
	// Each of these may be nil.
	Workspace             *Workspace
	BeforeEach, AfterEach *Hook
	// Scratch says that each case needs an empty folder.
	Scratch bool
	// Restart says that the agent's process is given a folder of its case, and so can serve no other.
	Restart bool
	// SharedState says that hooks have no folder of their case to work on, so that two cases at once would clash.
	SharedState bool

	// serverTexts holds the commands and variables of tool servers that are templates.
	serverTexts []serverText
}

func workspaceKeys() keys[Workspace] {
	return keys[Workspace]{{"path", readWorkspacePath}, {"ignore", readIgnored}}
}

func readWorkspace(l *loader, _ *Agent, n *source.Node) error {
	w := &Workspace{Pos: n.Pos}
	l.suite.Workspace = w
	if n.Kind != source.Map {
		return readWorkspacePath(l, w, n)
	}
	if !workspaceKeys().read(l, "workspace", n, w) {
		return nil
	}
	return require(n, "workspace", "path")
}

func readWorkspacePath(_ *loader, w *Workspace, n *source.Node) error {
	text, err := n.Text("workspace")
	if err != nil || isBlankText(text) {
		return n.Pos.Errorf("workspace names one folder to copy, as in `workspace: fixtures/repo`")
	}
	w.Pos, w.path = n.Pos, template.Parse(text)
	return nil
}

func readIgnored(_ *loader, w *Workspace, n *source.Node) error {
	if err := checkFew(n, "ignore"); err != nil {
		return err
	}
	for _, item := range oneOrMany(n) {
		text, err := item.Text("each pattern in ignore")
		if err == nil {
			err = notATemplate(item, "ignore")
		}
		if err != nil {
			return err
		}
		glob, err := workspace.ParseGlob(text)
		if err != nil {
			return item.Pos.Errorf("%v", err)
		}
		if !slices.ContainsFunc(glob, func(part string) bool { return part != "*" && part != "**" }) && glob.Match("a") {
			return item.Pos.Errorf("%q ignores every file, so no change could be seen; list only what does not matter, as in [\"*.log\", build]", text)
		}
		w.Ignore = append(w.Ignore, glob)
	}
	return nil
}

// Original returns the folder that is copied for a case.
func (s *Suite) Original(c *Case) (string, error) {
	scope := c.Scope()
	scope.Builtins = nil
	path, err := s.Workspace.path.Fill(func(name string) (string, error) {
		text, err := template.Parse("{{" + name + "}}").Render(scope)
		if err == nil && isBlankText(text) {
			err = fmt.Errorf("{{%s}} is empty, so the workspace would be another folder; give it a value", name)
		}
		return text, err
	})
	return (&loader{suite: s}).resolve(path), err
}

func readBeforeEach(l *loader, s *Suite, n *source.Node) (err error) {
	s.BeforeEach, err = l.hook(n, "before_each")
	return err
}

func readAfterEach(l *loader, s *Suite, n *source.Node) (err error) {
	s.AfterEach, err = l.hook(n, "after_each")
	return err
}

func (l *loader) hook(n *source.Node, name string) (*Hook, error) {
	words, err := l.commandWords(n, name)
	hook := &Hook{Pos: n.Pos, Name: name}
	for _, word := range words {
		hook.Command = append(hook.Command, l.noteTemplate(word.Pos, word.Raw, use{place: inHook}))
	}
	return hook, err
}

// serverText is a template in a tool server's command or env.
type serverText struct {
	server string
	pos    source.Pos
	names  []string
}

// noteServerText refuses a template, unless it names only a case's folders.
func (l *loader) noteServerText(t *ToolServer, n *source.Node, what string) error {
	names := template.Parse(n.Raw).Names()
	for _, name := range names {
		if folderMarks[name] == "" {
			return n.Pos.Errorf("%s is the same for every case, so it cannot hold {{%s}}; write the value itself", what, name)
		}
	}
	if names != nil {
		l.suite.serverTexts = append(l.suite.serverTexts, serverText{t.Name, n.Pos, names})
	}
	return nil
}

func (s *Suite) validateServerText(text serverText) error {
	if !slices.ContainsFunc(s.Tools, func(t ToolServer) bool { return t.Name == text.server && t.Live }) {
		return text.pos.Errorf("{{%s}} is for a server that runs in every case, and %q is replayed, which changes no file; add `live: true` to it",
			text.names[0], text.server)
	}
	if s.Workspace == nil && slices.Contains(text.names, workspace.WorkspaceName) {
		return text.pos.Errorf("%v", errNoWorkspace)
	}
	return nil
}

// validateOriginals finds a workspace that is not there, unless setup may make it.
func (l *loader) validateOriginals() {
	s, seen := l.suite, map[string]bool{}
	for i := range s.Cases {
		c := &s.Cases[i]
		if c.Given() || l.notes[i].broken {
			continue
		}
		path, err := s.Original(c)
		if err == nil && !seen[path] && s.Setup == nil {
			seen[path], err = true, workspace.CheckOriginal(path)
		}
		if err != nil && s.Workspace.path.Fixed() {
			l.faults.add(s.Workspace.Pos.Errorf("%v", err))
			return
		} else if err != nil {
			l.faults.add(inCase(s.Workspace.Pos, c, err))
			return
		}
	}
}

// validateIgnored finds the first check on changes that are ignored.
func (s *Suite) validateIgnored() error {
	for i := range s.Cases {
		c := &s.Cases[i]
		for _, one := range slices.Concat(s.Checks, c.Checks) {
			if err := one.NamesIgnored(c.Scope(), s.Workspace.Ignore); err != nil {
				return err
			}
		}
		for j := range c.Turns {
			for _, one := range c.Turns[j].Checks {
				if err := one.NamesIgnored(c.TurnScope(&c.Turns[j]), s.Workspace.Ignore); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
