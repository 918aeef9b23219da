package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

func init() { programs["author"] = authorMain }

// authorMain is an agent whose requests vary. It tells the model an id that it made up and the
// folder that it runs in, and requires both back. Its argument is the address of a tool, which gets the id.
func authorMain() {
	folder, _ := os.Getwd()
	random := make([]byte, 3)
	_, _ = rand.Read(random)
	id := cmp.Or(os.Getenv("DOC"), fmt.Sprintf("doc-a1%x", random))
	note := "Open " + id + " in " + folder + " by " + os.Getenv("OPENAI_BASE_URL")
	if echo := authorAsks(`{"role": "user", "content": ` + jsontext.Quote(note) + `}`); !strings.HasPrefix(echo, note) {
		log.Fatalf("the model said %q, not %q", echo, note)
	}
	for _, tool := range os.Args[1:] {
		request, _ := http.NewRequest(http.MethodGet, tool+"/docs/"+id+"?id="+id, http.NoBody)
		request.Header.Set("X-Model", os.Getenv("TENANT"))
		attempt(request)
	}
	authorAsks(`{"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": {"name": "bash", "arguments": "{}"}}]}, ` +
		fmt.Sprintf(`{"role": "tool", "tool_call_id": "c", "content": "%s passed at %s"}`, cmp.Or(os.Getenv("PASSED"), "1"), time.Now().Format(time.RFC3339Nano)))
	fmt.Println("done")
}

func authorAsks(messages string) string {
	request, _ := http.NewRequest(http.MethodPost, os.Getenv("OPENAI_BASE_URL")+"/chat/completions", strings.NewReader(`{"messages": [`+messages+`]}`))
	request.Header.Set("X-Model", cmp.Or(os.Getenv("MODEL"), "small"))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return gjson.GetBytes(reply, "choices.0.message.content").Str
}
