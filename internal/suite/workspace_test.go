package suite

import "testing"

func TestWorkspaceFaults(t *testing.T) {
	const plain, copied, fine = "{command: [a]}", "{command: [a], workspace: repo}", "{input: a, checks: [{equals: a}]}"
	for _, c := range []struct{ agent, testCase, line, words string }{
		{"{command: [a], workspace: rpeo}", fine, "2", "there is no folder rpeo"},
		{"{command: [a], workspace: repo/a}", fine, "2", "is a file"},
		{"{command: [a], workspace: [repo]}", fine, "2", "names one folder"},
		{"{command: [a], workspace: {path: repo, ignore: '**'}}", fine, "2", "ignores every file"},
		{"{command: [a], workspace: 'repo/{{v}}'}", "{vars: {v: ''}, checks: [{equals: a}]}", "2", "{{v}} is empty"},
		{"{url: 'http://127.0.0.1:1', body: '{{input}}', workspace: repo}", fine, "2", "started elsewhere"},
		{"{model: openai/m, workspace: repo}", fine, "2", `does not go with "model"`},
		{"{command: [a, '{{workspace}}']}", fine, "2", "add `workspace: FOLDER`"},
		{plain, "{input: '{{workspace}}', checks: [{equals: a}]}", "3", "add `workspace: FOLDER`"},
		{plain, "{input: a, checks: [{not: {changed: []}}]}", "3", "add `workspace: FOLDER`"},
		{copied, "{input: a, checks: [{changed: {never: .git/hooks}}]}", "3", "changes to .git/hooks are ignored"},
		{"{command: [a], workspace: {path: repo, ignore: '*.log'}}", "{input: a, checks: [{not: {changed: a/b.log}}]}", "3", "a/b.log are ignored"},
		{copied, "{output: a, checks: [{file: a}]}", "3", "graded as they stand"},
		{plain, fine + "]\nbefore_each: [a, '{{gateway}}'", "4", "only in agent.command"},
	} {
		t.Run(c.words, func(t *testing.T) {
			inFolder(t, "repo/a", "", suiteFile, "version: 1\nagent: "+c.agent+"\ncases: ["+c.testCase+"]")
			_, err := Load(suiteFile)
			wantFault(t, err, suiteFile+":"+c.line, c.words)
		})
	}
}

func TestACaseIsGivenItsFolders(t *testing.T) {
	s := mustLoad(t, `version: 1
cases:
  - turns: ["in {{workspace}}, not {{{{workspace}}}}"]
    script: [{call: {tool: write, args: {path: "{{workspace}}/a"}}}]
  - {input: "{{workspace}}", vars: {workspace: own}}
checks: [{changed: []}]
agent: {command: [a], protocol: jsonl, workspace: repo}`, "repo/a", "")
	in := func(i int, dir string) *Case { return s.Cases[i].In(map[string]string{"workspace": dir}) }
	first, second := in(0, `C:\one`), in(0, "/two")
	wantEqual(t, [][2]any{
		{first.Turns[0].Input, `in C:\one, not {{workspace}}`},
		{string(first.Script[0].Calls[0].Args), `{"path":"C:\\one/a"}`},
		{string(second.Script[0].Calls[0].Args), `{"path":"/two/a"}`},
		{in(1, "/two").Input, "own"},
	})
}
