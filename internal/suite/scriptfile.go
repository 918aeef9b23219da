package suite

import "github.com/offbook-dev/offbook/internal/source"

// LoadScript reads a file that holds only a list of steps. Its strings are not templates.
func LoadScript(path string) ([]Step, error) {
	text, err := source.ReadText(path)
	if err != nil {
		return nil, err
	}
	root, err := source.ParseYAML(path, text)
	if err != nil {
		return nil, err
	}
	l := &loader{suite: &Suite{Path: path}, faults: faults{suite: path}}
	d := &draft{caseNote: caseNote{fromFile: true}}
	l.faults.add(readScript(l, d, root))
	l.faults.add(checkRepeats(d.Script, false))
	for _, use := range l.roleUses {
		l.faults.add(use.Pos.Errorf("a step can name a role only in a suite, which says what the roles are"))
	}
	return d.Script, l.faults.err()
}
