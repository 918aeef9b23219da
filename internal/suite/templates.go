package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/workspace"
)

// The names to which the runner gives values.
const (
	gatewayName = "gateway"
	portName    = "port"
	uuidName    = "uuid"
	toolPrefix  = "tool."
)

// place is a part of the suite whose templates are rendered while a case runs.
type place int

const (
	inPrompt  place = iota // for each turn
	inChat                 // for each turn
	inBefore               // for each turn that starts a session
	inCommand              // and env, for the first turn
	inReady
	inCanned
	inFirst   // for each turn that starts a session, in place of inChat
	inApprove // for each turn that approves
	inDeny
	inHook
)

// use says where a template is.
type use struct {
	place place
	// request is its index under `before`.
	request int
}

// agentTemplate is a template under `agent` or `canned`.
type agentTemplate struct {
	use
	pos   source.Pos
	names []string
	// builtins stands for the runner's values. It is set once the whole suite is read.
	builtins map[string]string
}

func (l *loader) agentTemplate(n *source.Node, what string, at use) (template.Template, error) {
	text, err := n.Text(what)
	return l.noteTemplate(n.Pos, text, at), err
}

func (l *loader) noteTemplate(pos source.Pos, text string, at use) template.Template {
	parsed := template.Parse(text)
	if names := parsed.Names(); names != nil {
		l.agentTemplates = append(l.agentTemplates, agentTemplate{use: at, pos: pos, names: names})
	}
	return parsed
}

// noteTemplates notes every string in a tree, keys too.
func (l *loader) noteTemplates(n *source.Node, at use) {
	l.noteTemplate(n.Pos, n.Raw, at)
	for _, item := range n.Items {
		l.noteTemplates(item, at)
	}
	for _, field := range n.Fields {
		l.noteTemplate(field.Pos, field.Key, at)
		l.noteTemplates(field.Value, at)
	}
}

// builtins returns the names that have a value at a place, whatever the case.
func (s *Suite) builtins(at use) map[string]string {
	names := map[string]string{}
	if at.place == inPrompt || at.place == inCanned || at.place == inHook {
		return names
	}
	service := s.Agent.Service
	if service != nil && s.Agent.Command != nil {
		names[portName] = ""
	}
	switch at.place {
	case inCommand:
		names[gatewayName] = ""
		for _, server := range s.Tools {
			names[toolPrefix+server.Name] = ""
		}
	case inChat, inBefore, inFirst, inApprove, inDeny:
		for _, name := range s.Agent.webNames(at) {
			names[name] = ""
		}
	}
	return names
}

// settleTemplates gives each template its builtins, and drops those that no case could satisfy.
func (l *loader) settleTemplates() {
	l.settleFolders()
	builtins := map[use]map[string]string{}
	var kept []agentTemplate
	for _, t := range l.agentTemplates {
		if builtins[t.use] == nil {
			builtins[t.use] = l.suite.builtins(t.use)
		}
		t.builtins = builtins[t.use]
		err := l.suite.checkShared(t)
		if l.faults.add(err); err == nil {
			kept = append(kept, t)
		}
	}
	l.agentTemplates = kept
}

// whyShared explains, of a place that serves many cases, why it cannot use the name %s. It is "" for any other.
func (s *Suite) whyShared(at place) string {
	switch agent := s.Agent; {
	case at != inCommand && at != inReady, s.Restart:
	case agent.Protocol == JSONL:
		return "a jsonl agent serves many cases, so its command and env cannot use {{%s}}; have the agent read input and vars from the line that it is sent"
	case agent.Service == nil || agent.Service.Restart:
	case agent.Command == nil:
		return "one service serves many cases, so ready cannot use {{%s}}; write the value itself"
	default:
		return "one service serves many cases, so its command, env and ready cannot use {{%s}}; send it in a request, " +
			"or add `restart: true` to start the service for each case"
	}
	return ""
}

func (s *Suite) checkShared(t agentTemplate) error {
	why := s.whyShared(t.place)
	if why == "" {
		return nil
	}
	for _, name := range t.names {
		if _, isBuiltin := t.builtins[name]; isBuiltin || name == workspace.SuiteDirName {
			continue
		}
		if err := s.misusedBuiltin(t, name); err != nil {
			return t.pos.Errorf("%v", err)
		}
		return t.pos.Errorf(why, name)
	}
	return nil
}

// fits checks a template against each scope in which a case would render it.
func (s *Suite) fits(t agentTemplate, c *Case) error {
	if c.Turns == nil && (t.place == inApprove || t.place == inDeny) {
		return nil
	}
	if c.Turns == nil || t.place == inCanned || t.place == inHook {
		return inCase(t.pos, c, s.fitsScope(t, c.Scope()))
	}
	for i := range c.Turns {
		if turn := &c.Turns[i]; turn.renders(t.place, i) {
			if err := s.fitsScope(t, c.TurnScope(turn)); err != nil {
				return inCase(t.pos, c, fmt.Errorf("in turn %d, %w", i+1, err))
			}
		}
	}
	return nil
}

func (s *Suite) fitsScope(t agentTemplate, scope template.Scope) error {
	for _, name := range t.names {
		_, isBuiltin := t.builtins[name]
		switch isOwn := scope.Has(name); {
		case isBuiltin && isOwn:
			return fmt.Errorf("{{%s}} could be the value that Offbook gives it or the var; rename the var, or write {{vars.%[1]s}}", name)
		case isBuiltin || isOwn:
			continue
		}
		if err := s.misusedBuiltin(t, name); err != nil {
			return err
		}
		scope.Builtins = t.builtins
		_, err := scope.Value(name)
		return err
	}
	return nil
}

// misusedBuiltin explains a name that has a value in another place, or in another kind of agent.
func (s *Suite) misusedBuiltin(t agentTemplate, name string) error {
	server, isTool := strings.CutPrefix(name, toolPrefix)
	switch {
	case isTool && t.place == inCommand:
		var servers []string
		for _, known := range s.Tools {
			servers = append(servers, known.Name)
		}
		if servers == nil {
			return fmt.Errorf("{{%s}} is the URL of a tool server, and the suite has none; list it under `tools:`", name)
		}
		return fmt.Errorf("{{%s}} names no server under `tools`; %s", name, source.Suggest(server, servers))
	case isTool || name == gatewayName:
		return fmt.Errorf("{{%s}} has a value only in agent.command and agent.env", name)
	case name == portName:
		return errors.New("{{port}} has a value only under an agent that has both `url` and the `command` that starts it")
	case name == workspace.WorkspaceName:
		return errNoWorkspace
	case name == TurnUUIDName || name == HistoryName && s.Agent != nil && s.Agent.Service != nil:
		return fmt.Errorf("{{%s}} has a value only in the requests in which a url agent takes a turn", name)
	case name == uuidName:
		return errors.New("{{uuid}} has a value only in the requests of a url agent")
	case s.Agent == nil || s.Agent.Service == nil:
		return nil
	}
	if _, captured := s.builtins(use{place: inChat})[name]; captured {
		return fmt.Errorf("{{%s}} has a value only in the requests after the one that captures it", name)
	}
	return nil
}

// usesCase reports whether a template under `agent` has a name that want accepts, and that a case must give.
func (l *loader) usesCase(want func(name string) bool) bool {
	return slices.ContainsFunc(l.agentTemplates, func(t agentTemplate) bool {
		return t.place != inCanned && t.place != inHook && slices.ContainsFunc(t.names, func(name string) bool {
			_, isBuiltin := t.builtins[name]
			return !isBuiltin && l.folders[name] == "" && want(name)
		})
	})
}
