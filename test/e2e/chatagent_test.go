package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

// serveREPL numbers its answers, so that a test can see which process gave them.
func serveREPL() {
	fmt.Print("Welcome.\n\x1b[1myou>\x1b[0m ")
	for lines, turn := bufio.NewScanner(os.Stdin), 1; lines.Scan(); turn++ {
		if lines.Text() == "quit" {
			fmt.Println("bye")
			return
		}
		fmt.Printf("%d: %s\n\x1b[1myou>\x1b[0m ", turn, obey(lines.Text()))
	}
}

// serveHTTP answers "VISITOR/N: ...", where N counts all that the process has served.
func serveHTTP(address string) {
	served := 0
	answer := func(r *http.Request) string {
		body, _ := io.ReadAll(r.Body)
		visitor := r.Header.Get("Authorization")
		if cookie, err := r.Cookie("name"); err == nil {
			visitor += "+" + cookie.Value
		}
		served++
		return fmt.Sprintf("%s/%d: %s", visitor, served, obey(gjson.GetBytes(body, "input").Str+r.URL.Query().Get("q")))
	}
	http.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user := gjson.GetBytes(body, "user").Str
		http.SetCookie(w, &http.Cookie{Name: "name", Value: user})
		fmt.Fprintf(w, `{"token": "t-%s"}`, user)
	})
	http.HandleFunc("/chat", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"reply": map[string]string{"text": answer(r)}})
	})
	http.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": open\n\ndata: {\"type\": \"start\"}\n\n")
		for _, word := range strings.SplitAfter(answer(r), " ") {
			if word == "oops" {
				fmt.Fprint(w, "event: error\n")
			}
			fmt.Fprintf(w, "data: {\"delta\": %q}\n\n", word)
		}
		fmt.Fprint(w, "data: [DONE]\n\n")
	})
	log.Fatal(http.ListenAndServe(address, nil))
}
