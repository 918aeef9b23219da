package evidence_test

import (
	"fmt"
	"testing/fstest"

	"github.com/offbook-dev/offbook/kit/evidence"
)

func Example() {
	repo := fstest.MapFS{"user.js": {Data: []byte("const id = req.body.idx;\nrender(\n  req.body.tmpl\n);\n")}}

	for _, c := range []evidence.Citation{
		{File: "user.js", Line: 2, EndLine: 4, Quote: "render(req.body.tmpl)"},
		{File: "user.js", Line: 1, Quote: "req.body.tmpl"},
		{File: "user.js", Line: 1, Quote: "req.body.id"},
		{File: "../user.js", Line: 1, Quote: "const id"},
	} {
		fmt.Println(evidence.Validate(repo, c))
	}
	// Output:
	// <nil>
	// "user.js": quote not found in line 1: it is in line 3
	// "user.js": quote not found in line 1: copy the text exactly, in whole words, with nothing left out
	// "../user.js": bad path: it has ".."; give a path from the top of the source, such as dir/file.txt
}

func ExampleFind() {
	source := "Fibre costs £50 a month. A router costs £5\n  a month."

	start, end, ok := evidence.Find(source, "£5 a month")
	fmt.Printf("%v %q\n", ok, source[start:end])
	fmt.Println(evidence.Contains(source, "Fibre costs £5"))
	// Output:
	// true "£5\n  a month"
	// false
}
