package suite

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func withFile(name string) string {
	return "version: 1\nagent: {command: [cat], protocol: jsonl}\nchecks: [{contains: '{{customer}}'}]\ncases: " + name
}

func TestEveryFormOfAFileGivesTheSameCases(t *testing.T) {
	const header = "input,customer,orderId,expected,tags,checks\n"
	const rows = `"Café, please",zoë,007,0,a b,"[{""regex"": ""x,y""}, {""equals"": 1}]"` + "\nhi,{{x}},,false,,\n"
	const first = `{"input": "Café, please", "customer": "zoë", "orderId": "007", "expected": 0, "tags": ["a", "b"], "checks": [{"regex": "x,y"}, {"equals": 1}]}`
	const second = `{"Input": "hi", "vars": {"customer": "{{x}}", "orderId": ""}, "expected": false, "tags": null, "name": ""}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(header + rows)
	windows, _ := charmap.Windows1252.NewEncoder().String(header + rows)
	name := ""
	for file, text := range map[string]string{
		"clean.csv":    header + rows,
		"excel.CSV":    "\ufeffCases,,\r\n\r\nInput ,Customer,OrderId,Expected,Tags,Checks\r\n" + strings.ReplaceAll(rows, "\n", "\r\n") + ",,,,,\r\n",
		"utf16.csv":    utf16,
		"windows.csv":  windows,
		"prefixed.csv": "input,Vars.Customer,vars.orderId,EXPECTED,tags,checks\n" + rows,
		"unquoted.csv": header + `"Café, please",zoë,007,0,[a, b],[{"regex": "x,y"}, {"equals": 1}]` + "\nhi,{{x}},,false\n",
		"semi.csv":     "input;vars;expected;tags;checks\nCafé, please;{customer: zoë, orderId: 007};0;a,b;\"- regex: x,y\n- equals: 1\"\nhi;{customer: '{{x}}', orderId: ''};false",
		"tabs.tsv":     strings.ReplaceAll(header, ",", "\t") + "Café, please\tzoë\t007\t0\ta;b\t[{regex: 'x,y'}, {equals: 1}]\nhi\t{{x}}\t\tfalse\n",
		"lines.jsonl":  first + "\r\n\r\n" + second,
		"list.json":    "[" + first + "," + second + "]",
		"keyed.json":   `{"cases": [` + first + "," + second + "]}",
		"list.yml":     "- " + first + "\n- " + second,
		"keyed.Yaml":   "cases:\n- " + first + "\n- " + second,
	} {
		t.Run(file, func(t *testing.T) {
			s := mustLoad(t, withFile(file), file, text)
			wantCases(t, s,
				`checks=["regex","equals"] expected="0" input="Café, please" tags=["a","b"] vars={"customer":"zoë","orderId":"007"}`,
				`expected="false" input="hi" vars={"customer":"{{x}}","orderId":""}`)
			if name != "" && s.Cases[0].Name != name {
				t.Errorf("named %s here and %s in another form", s.Cases[0].Name, name)
			}
			name = s.Cases[0].Name
		})
	}
}

func TestHowColumnsBecomeVars(t *testing.T) {
	for _, c := range []struct{ check, header, want string }{
		{"equals: a", "INPUT,PLAN,Home_Town", `{"home_town":"2","plan":"1"}`},
		{"equals: a", "input,SKU,vars.Plan", `{"Plan":"2","SKU":"1"}`},
		{"equals: a", "input,input2,vars.tags", `{"input2":"1","tags":"2"}`},
		{"equals: '{{Plan}} {{order_id}}'", "input,Plan,Order ID", `{"Plan":"1","order_id":"2"}`},
		{"equals: '{{order_id}}'", "input,orderId,order_id", `{"orderId":"1","order_id":"2"}`},
		{`expr: 'vars.orderId == vars["game"]'`, "INPUT,ORDERID,GAME", `{"game":"2","orderId":"1"}`},
	} {
		s := mustLoad(t, "version: 1\nagent: {command: [cat]}\ncases: c.csv\nchecks:\n- "+c.check, "c.csv", c.header+"\nhi,1,2")
		wantCases(t, s, `input="hi" vars=`+c.want)
	}
}

func TestAnEmptyOutputIsTheAnswerOnlyWithNoAgent(t *testing.T) {
	const suite = "version: 1\nchecks: [{equals: a}]\ncases: [c.csv, c.jsonl]\n"
	files := []string{"c.csv", "input,output\na,\nb,0\n", "c.jsonl", `{"input":"c","output":null}` + "\n" + `{"output":""}`}
	wantCases(t, mustLoad(t, suite, files...), `input="a" output=""`, `input="b" output="0"`, `input="c" output=""`, `output=""`)
	wantCases(t, mustLoad(t, suite+"agent: {command: [cat]}", files...), `input="a"`, `input="b" output="0"`, `input="c"`, `output=""`)
}

func TestMessages(t *testing.T) {
	s := mustLoad(t, withCase(`- messages:
  - {role: user, content: "{{x}}"}
  - {role: assistant, content: null, tool_calls: [{id: c, function: {name: f, arguments: '{"a":1}'}}, {function: {name: g, arguments: {b: 2}}}]}
  - {role: tool, tool_call_id: c, content: done}
  - {role: assistant, content: 0}`))
	m := s.Cases[0].Messages
	calls, result := m[1].ToolCalls(), m[2].Parts[0].Result
	got := strings.Join([]string{m[0].Text(), string(calls[0].Args), string(calls[1].Args), result.Name, result.Text, m[3].Text()}, " ")
	if got != `{{x}} {"a":1} {"b":2} f done 0` || !s.Cases[0].Given() {
		t.Error(got)
	}
}

func TestBadCaseFiles(t *testing.T) {
	for _, c := range []struct{ file, text, place, words string }{
		{"c.csv", "Title\ninput,chekcs\na,b", "c.csv:2", `did you mean "checks"? If it is a var, name it "vars.chekcs"`},
		{"c.csv", "input,Expcted\na,b", "c.csv:1", `did you mean "expected"?`},
		{"c.csv", "input,checks,check\na,,b", "c.csv:1", `did you mean "checks"?`},
		{"c.csv", "input,turns\na,3", "c.csv:2", "vars.turns"},
		{"c.csv", "turns\n\"Hello\nBye\"", "c.csv:2", "write a list"},
		{"c.csv", "input,turns\na,[b]", "c.csv:2", "not both"},
		{"c.csv", "name,turns\na,", "c.csv:2", "has no input"},
		{"c.csv", "input,fault\na,b", "c.csv:1", `did you mean "faults"?`},
		{"c.csv", "input,Input\na,b", "c.csv:1", "would both be input"},
		{"c.csv", "input,plan,Plan\na,b,c", "c.csv:1", "would both be vars.plan"},
		{"c.csv", "input\n", "c.csv:1", "no cases"},
		{"c.csv", "question,answer\na,b", "c.csv:2", "has no input"},
		{"c.csv", "name,input\na,b\n\na,c", "c.csv:4", "the one at c.csv:2"},
		{"c.csv", "id,input,expected\n1,one\ntwo,b,\n", "c.csv:2", `ends before its "expected" cell`},
		{"c.csv", "input,checks\n\"a\nb\",\nc,[{equals: 1}", "c.csv:4", "the cell under checks"},
		{"c.csv", "input,checks\na,\"- equals: 1\n- contans: b\"", "c.csv:2", `did you mean "contains"?`},
		{"c.jsonl", "{\"input\": 1}\n{\"inptu\": 2}\n{\"inptu\": 3}", "c.jsonl:2", `did you mean "input"?`},
		{"c.jsonl", `{"input": 1, "assert": []}`, "c.jsonl:1", `did you mean "checks"?`},
		{"c.jsonl", `{"input": 1, "vars": {}, "other": 2}`, "c.jsonl:1", "vars.other"},
		{"c.jsonl", `{"input": 1, "vars": {"checks": []}}`, "c.jsonl:1", "under vars"},
		{"c.json", "[\n1]", "c.json:2", "must be a mapping"},
		{"c.yaml", "- input: a\n  contains: b", "c.yaml:2", "under `checks`"},
		{"c.yaml", "input: a", "c.yaml:1", "list of cases"},
	} {
		t.Run(c.words, func(t *testing.T) {
			inFolder(t, suiteFile, withCase("- "+c.file), c.file, c.text)
			_, err := Load(suiteFile)
			wantFault(t, err, c.place, c.words)
		})
	}
	inFolder(t, suiteFile, withCase("- case.csv"), "cases.csv", "")
	_, err := Load(suiteFile)
	wantFault(t, err, suiteFile+":5", `did you mean "cases.csv"?`)
}

func TestCorpusTrajectoriesLoadAsTheyStand(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS is not set")
	}
	path, err := filepath.Abs(filepath.Join(corpus, "judge", "tau_airline_trajectories.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	s := mustLoad(t, "version: 1\nchecks: [{contains: '{{task_id}}'}]\ncases: "+strconv.Quote(path))
	calls := 0
	for _, c := range s.Cases {
		for _, message := range c.Messages {
			calls += len(message.ToolCalls())
		}
	}
	if len(s.Cases) != 200 || calls != 1164 {
		t.Errorf("%d cases with %d tool calls", len(s.Cases), calls)
	}
}

func FuzzCaseFile(f *testing.F) {
	f.Add(uint8(0), "Input;Customer;checks;tags;vars;script;expect\na;b;equals: 1;[a];{c: 1};say: hi;{fail: equals}")
	f.Add(uint8(1), `{"output": null, "customer": 1, "messages": [{"role": "assistant", "content": [{"type": "text", "text": "a"}]}]}`)
	f.Add(uint8(2), "cases:\n- &a {input: 1, customer: 2}\n- <<: *a")
	f.Add(uint8(0), "input,turns,faults,customer\n,[{user: a, vars: {b: 1}}],{model: 1, cut: true},c")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, form uint8, text string) {
		name := []string{"c.csv", "c.jsonl", "c.yaml"}[form%3]
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		s, err := parse(filepath.Join(dir, suiteFile), []byte(withFile(name)))
		wantSoundOrPlaced(t, s, err)
	})
}
