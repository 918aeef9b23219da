package suite

import (
	"regexp"
	"slices"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/trace"
)

func inProcessKeys() keys[trace.InProcess] {
	return keys[trace.InProcess]{{"in_process", readInProcessNames}, {"refused", readRefused}, {"probe", readInProcessProbe}}
}

// readInProcess reads an entry of `tools` that is no server.
func readInProcess(l *loader, s *Suite, field source.Field) {
	if others := present(field.Value, slices.DeleteFunc(serverKeys().names(), inProcessKeys().has)...); others != nil {
		l.faults.add(placeOf(field.Value, others[0]).Errorf("%s is for a server, and in_process tools have none; give it an entry of its own", others[0]))
		return
	}
	group := trace.InProcess{Server: field.Key}
	inProcessKeys().read(l, "the tools "+field.Key, field.Value, &group)
	s.InProcess = append(s.InProcess, group)
}

func readInProcessNames(l *loader, group *trace.InProcess, n *source.Node) error {
	if err := checkFew(n, "in_process"); err != nil {
		return err
	}
	if n.Kind == source.Bool || len(oneOrMany(n)) == 0 {
		return n.Pos.Errorf("in_process lists tools by the names that the model calls them, as in [bash, refund]")
	}
	for _, item := range oneOrMany(n) {
		var name string
		if err := toolName(&name, item); err != nil {
			return err
		}
		has := func(other trace.InProcess) bool { return slices.Contains(other.Names, name) }
		if has(*group) || slices.ContainsFunc(l.suite.InProcess, has) {
			return item.Pos.Errorf("the tool %q is listed as in_process twice; remove one", name)
		}
		group.Names = append(group.Names, name)
	}
	return nil
}

func readInProcessProbe(l *loader, group *trace.InProcess, n *source.Node) error {
	on, err := n.Flag("probe")
	if on {
		l.suite.ProbeInProcess = append(l.suite.ProbeInProcess, group.Names...)
	}
	return err
}

func readRefused(_ *loader, group *trace.InProcess, n *source.Node) error {
	text, err := n.Text("refused")
	if err != nil {
		return err
	}
	if group.Refused, err = regexp.Compile(text); err != nil {
		return n.Pos.Errorf("refused: %v", err)
	}
	if group.Refused.MatchString("") && group.Refused.MatchString("ok") {
		return n.Pos.Errorf("refused matches every result, so no tool could be seen to run; make it match only a refusal, as in \"^denied\"")
	}
	return nil
}
