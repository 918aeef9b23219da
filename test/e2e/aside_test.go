package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

func init() { programs["sidecaller"] = sideCaller }

// sideCaller sends each request that its input names, as "METHOD PATH", and prints the status and the reply.
func sideCaller() {
	input, _ := io.ReadAll(os.Stdin)
	for line := range strings.Lines(string(input)) {
		method, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		request, _ := http.NewRequest(method, os.Getenv("OFFBOOK_URL")+path, strings.NewReader(`{"model":"m","input":"Hi"}`))
		if method == "WEBSOCKET" {
			request.Method = http.MethodGet
			request.Header.Set("Upgrade", "websocket")
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		fmt.Println(response.StatusCode, string(body))
	}
}
