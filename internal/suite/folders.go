package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/workspace"
)

// folderMarks stand for a case's folders in inputs and scripts, which are rendered before there are any.
var folderMarks = map[string]string{
	workspace.WorkspaceName: "⟦workspace⟧",
	workspace.ScratchName:   "⟦scratch⟧",
	workspace.SuiteDirName:  "⟦suite_dir⟧",
}

var errNoWorkspace = errors.New("{{workspace}} has no value; add `workspace: FOLDER` under `agent`, or give the case a var of that name")

// scopeFor returns the case's values, and the marks of the folders that text may name.
func (d *draft) scopeFor(text string) template.Scope {
	scope := d.Scope()
	if !strings.Contains(text, "{{") {
		return scope
	}
	scope.Builtins = map[string]string{}
	for name, mark := range folderMarks {
		if strings.Contains(text, name) {
			scope.Builtins[name] = mark
		}
	}
	return scope
}

// settleFolders decides which folders the cases have, and lets their templates name them.
func (l *loader) settleFolders() {
	s := l.suite
	usesScratch := func(places ...place) bool {
		return slices.ContainsFunc(l.agentTemplates, func(t agentTemplate) bool {
			return slices.Contains(places, t.place) && slices.Contains(t.names, workspace.ScratchName)
		})
	}
	hasHooks := s.BeforeEach != nil || s.AfterEach != nil
	s.Restart = s.Workspace != nil || usesScratch(inCommand)
	s.SharedState = hasHooks && !s.Restart && !usesScratch(inHook)
	s.Scratch = s.Workspace != nil || hasHooks || l.used.has(workspace.ScratchName) ||
		slices.ContainsFunc(s.Tools, func(t ToolServer) bool { return t.Live && t.Command != nil })

	has := map[string]bool{
		workspace.WorkspaceName: s.Workspace != nil,
		workspace.ScratchName:   l.used.has(workspace.ScratchName),
		workspace.SuiteDirName:  l.used.has(workspace.SuiteDirName),
	}
	l.folders = map[string]string{}
	for name, mark := range folderMarks {
		if has[name] {
			l.folders[name] = mark
		}
	}
	for i := range s.Cases {
		if c := &s.Cases[i]; !c.Given() && len(l.folders) > 0 {
			c.Folders = l.folders
		}
	}
	for _, text := range s.serverTexts {
		l.faults.add(s.validateServerText(text))
	}
	l.validateMarks()
	switch {
	case s.Workspace == nil:
	case s.Agent.Command == nil:
		l.faults.add(s.Workspace.Pos.Errorf("a workspace is where the agent's process runs, and this service is started elsewhere; " +
			"give the agent the `command` that starts it, or reset its files in `before_each`"))
	default:
		l.validateOriginals()
		l.faults.add(s.validateIgnored())
	}
}

// validateMarks finds the first case whose text names a folder that it will not have.
func (l *loader) validateMarks() {
	for name, mark := range folderMarks {
		for i := 0; i < len(l.suite.Cases) && l.used.has(name); i++ {
			c, found := &l.suite.Cases[i], false
			if c.Folders[name] != "" {
				continue
			}
			c.rewritten(func(text string, _ bool) string {
				found = found || strings.Contains(text, mark)
				return text
			})
			if found {
				l.faults.add(inCase(c.Pos, c, noFolder(name, c.Given())))
				break
			}
		}
	}
}

func noFolder(name string, given bool) error {
	if given {
		return fmt.Errorf("{{%s}} has no value in a case that is graded as it stands", name)
	}
	return errNoWorkspace
}

// In returns the case as it is in one set of folders, which are given by their names in templates.
func (c *Case) In(folders map[string]string) *Case {
	var plain, inJSON []string
	for name, mark := range c.Folders {
		quoted := jsontext.Quote(folders[name])
		plain, inJSON = append(plain, mark, folders[name]), append(inJSON, mark, quoted[1:len(quoted)-1])
	}
	asText, asJSON := strings.NewReplacer(plain...), strings.NewReplacer(inJSON...)
	placed := c.rewritten(func(text string, isJSON bool) string {
		if isJSON {
			return asJSON.Replace(text)
		}
		return asText.Replace(text)
	})
	placed.Folders = folders
	return placed
}

// rewritten returns a copy of the case in which each text that was rendered has passed through rewrite.
func (c *Case) rewritten(rewrite func(text string, isJSON bool) string) *Case {
	text := func(text string) string { return rewrite(text, jsontext.IsDocument(text)) }
	changed := *c
	changed.Input, changed.Turns, changed.Script = text(c.Input), slices.Clone(c.Turns), slices.Clone(c.Script)
	for i := range changed.Turns {
		turn := &changed.Turns[i]
		if turn.Input = text(turn.Input); turn.Simulate != nil {
			turn.Simulate = new(*turn.Simulate)
			turn.Simulate.Goal = text(turn.Simulate.Goal)
		}
	}
	for i := range changed.Script {
		step := &changed.Script[i]
		step.Say, step.Calls = text(step.Say), slices.Clone(step.Calls)
		for j, call := range step.Calls {
			step.Calls[j].Args = []byte(rewrite(string(call.Args), true))
		}
	}
	return &changed
}
