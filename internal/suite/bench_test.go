package suite

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkLoad(b *testing.B) {
	const head = "version: 1\nagent: {model: openai/m}\n"
	const shared = `checks: [{contains: "{{expected}}"}, {not: {regex: "(?i)sorry"}}, {budget: {model_calls: 1}}]` + "\n"
	const inline = "  - name: case-%[1]d\n    input: What is the capital of country number %[1]d?\n    vars: {customer: c%[1]d}\n" +
		"    checks:\n      - contains: capital %[1]d\n      - not: {regex: \"(?i)sorry\"}\n      - budget: {model_calls: 1}\n"
	const record = `{"name": "case-%[1]d", "input": "What is the capital of country number %[1]d?", "customer": "c%[1]d", ` +
		`"checks": [{"contains": "capital %[1]d"}, {"not": {"regex": "(?i)sorry"}}, {"budget": {"model_calls": 1}}]}` + "\n"
	const row = "What is the capital of country number %[1]d?,c%[1]d,capital %[1]d\n"
	for _, form := range []struct{ name, suite, file, header, each string }{
		{"inline", "", suiteFile, head + "cases:\n", inline},
		{"yaml", head + "cases: cases.yaml", "cases.yaml", "", inline},
		{"jsonl", head + "cases: cases.jsonl", "cases.jsonl", "", record},
		{"csv", head + shared + "cases: cases.csv", "cases.csv", "input,customer,expected\n", row},
	} {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", form.name, count), func(b *testing.B) {
				var text strings.Builder
				text.WriteString(form.header)
				for i := range count {
					fmt.Fprintf(&text, form.each, i)
				}
				inFolder(b, suiteFile, form.suite, form.file, text.String())
				b.ReportAllocs()
				for b.Loop() {
					if s, err := Load(suiteFile); err != nil || len(s.Cases) != count {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
