// Speaks to the MCP server "shop" over HTTP with no SDK. Each line of its input is a body to post,
// after any headers as NAME=VALUE. For each it prints the status and the messages that came back.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
)

func main() {
	address, session := os.Getenv("OFFBOOK_TOOL_SHOP"), ""
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		start := strings.IndexAny(lines.Text(), "{[")
		request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(lines.Text()[start:]))
		if err != nil {
			log.Fatal(err)
		}
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		for header := range strings.FieldsSeq(lines.Text()[:start]) {
			name, value, _ := strings.Cut(header, "=")
			request.Header.Set(name, value)
		}
		if session != "" {
			request.Header.Set("Mcp-Session-Id", session)
		}
		session = cmp.Or(post(request), session)
	}
}

func post(request *http.Request) (session string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	fmt.Println(response.StatusCode)
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := strings.TrimPrefix(lines.Text(), "data: "); line != "" && !strings.HasPrefix(line, "event:") {
			fmt.Println(line)
		}
	}
	return response.Header.Get("Mcp-Session-Id")
}
