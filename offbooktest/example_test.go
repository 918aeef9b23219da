package offbooktest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
	"github.com/offbook-dev/offbook/offbooktest"
)

func Example() {
	var t exampleTest // In a test, this is its *testing.T.
	defer func() { t.end() }()

	g := offbooktest.Script(&t, offbooktest.Say("It ships on Friday."))

	// Any SDK will do. This is the kit's client.
	model, err := provider.New("openai/gpt-4.1-mini", &provider.Options{BaseURL: g.BaseURL("openai"), APIKey: g.Key("openai")})
	if err != nil {
		panic(err)
	}
	reply, err := model.Generate(t.Context(), llm.Request{Messages: []llm.Message{llm.User("When does it ship?")}})
	if err != nil {
		panic(err)
	}

	fmt.Println(reply.Message.Text())
	g.Check(reply.Message.Text(), `
		- contains: Friday
		- budget: {model_calls: 1}`)
	// Output: It ships on Friday.
}

// exampleTest stands in for the *testing.T that an example does not have.
type exampleTest struct {
	testing.TB
	end func()
}

func (*exampleTest) Helper()                  {}
func (*exampleTest) Name() string             { return "Example" }
func (*exampleTest) Context() context.Context { return context.Background() }
func (*exampleTest) Error(args ...any)        { fmt.Println(args...) }
func (t *exampleTest) Cleanup(f func())       { t.end = f }
