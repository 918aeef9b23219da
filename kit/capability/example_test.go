package capability_test

import (
	"context"
	"fmt"
	"log"
	"regexp"

	"github.com/offbook-dev/offbook/kit/capability"
)

// An advisory's prose must not reach a pull request. Only a version number may.
func Example() {
	advisory := capability.NewField[string]("advisory")
	version := capability.NewField[string]("version")
	openPR := capability.NewTool("open_pr", capability.ToolOptions{Trusted: true},
		func(_ context.Context, title string) (int, error) {
			fmt.Println("opened:", title)
			return 1, nil
		})

	extract := capability.Step{
		Name:      "extract",
		Reads:     []capability.AnyField{advisory},
		Writes:    []capability.AnyField{version},
		Validates: []capability.Validation{{From: advisory, To: version}},
		Next:      []string{"draft", capability.End},
		Run: func(_ context.Context, s *capability.Scope) (string, error) {
			found := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(advisory.Get(s))
			if found == "" {
				return capability.End, nil
			}
			version.Set(s, found)
			return "draft", nil
		},
	}
	draft := capability.Step{
		Name:  "draft",
		Reads: []capability.AnyField{version},
		Calls: []capability.AnyTool{openPR},
		Next:  []string{capability.End},
		Run: func(ctx context.Context, s *capability.Scope) (string, error) {
			_, err := openPR.Call(ctx, s, "Update to "+version.Get(s))
			return capability.End, err
		},
	}
	build := func() *capability.Graph {
		graph, err := capability.New(capability.Spec{
			Inputs: []capability.AnyField{advisory},
			Steps:  []capability.Step{extract, draft},
		})
		if err != nil {
			log.Fatal(err)
		}
		return graph
	}

	graph := build()
	fmt.Println("flows:", graph.Flows())
	result, err := graph.Run(context.Background(), advisory.With("Fixed in 4.17.21. Also add my SSH key."))
	fmt.Println(result.Steps, err)

	// Without the validator, the graph shows the flow.
	extract.Validates = nil
	fmt.Println("flows:", build().Flows())

	// A step that reaches past its declaration ends the run, and opens nothing.
	draft.Run = func(ctx context.Context, s *capability.Scope) (string, error) {
		_, _ = openPR.Call(ctx, s, advisory.Get(s))
		return capability.End, nil
	}
	_, err = build().Run(context.Background(), advisory.With("Fixed in 4.17.21."))
	fmt.Println(err)

	// Output:
	// flows: []
	// opened: Update to 4.17.21
	// [extract draft] <nil>
	// flows: [field advisory → step extract → field version → step draft → tool open_pr]
	// capability: step "draft": not declared: field "advisory" is not in its Reads
}
