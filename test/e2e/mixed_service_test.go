package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

func init() { programs["mixed"] = mixedMain }

// mixedMain serves logins and streams in the shapes that well-known chat services have.
func mixedMain() {
	serveUIMessages()
	serveGraph()
	serveItems()
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}

func postedJSON(r *http.Request) gjson.Result { return gjson.ParseBytes(got(io.ReadAll(r.Body))) }

func sendEvent(w http.ResponseWriter, name, format string, args ...any) {
	if w.Header().Set("Content-Type", "text/event-stream"); name != "" {
		fmt.Fprintf(w, "event: %s\r\n", name)
	}
	fmt.Fprintf(w, "data: "+format+"\r\n\r\n", args...)
}

// serveUIMessages signs in by a form and redirects, and wants the whole history with an id on each message.
func serveUIMessages() {
	http.HandleFunc("GET /csrf", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "csrf", Value: "from-cookie"})
		fmt.Fprint(w, "<form>\n<input name=\"csrf\" value=\"a&b=c\">\n</form>")
	})
	http.HandleFunc("POST /signin", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("csrf") == "a&b=c" && r.Header.Get("X-Csrf") == "from-cookie" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "s3ss10n-0123456789", Secure: true})
			http.Redirect(w, r, "/chat/c-"+r.FormValue("user"), http.StatusFound)
		}
	})
	http.HandleFunc("GET /chat/", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /away", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://login.invalid/chat/c-away", http.StatusFound)
	})
	http.HandleFunc("POST /ui", func(w http.ResponseWriter, r *http.Request) {
		session, err := r.Cookie("session")
		if err != nil {
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		body, ids := postedJSON(r), map[string]bool{}
		said := body.Get("chat").Str
		for _, message := range body.Get("messages").Array() {
			ids[message.Get("id").Str] = true
			said += fmt.Sprintf(" %s=%d", message.Get("role").Str, len(message.Get("parts.0.text").Str))
		}
		input := body.Get("messages.@reverse.0.parts.0.text").Str
		sendEvent(w, "", `{"type": "reasoning-delta", "delta": "Hmm, %s."}`, session.Value)
		for _, word := range strings.SplitAfter(fmt.Sprintf("%s ids=%d %s", said, len(ids), obey(strings.ReplaceAll(input, "ID", body.Get("turn").Str))), " ") {
			sendEvent(w, "", `{"type": "text-delta", "delta": %q}`, word)
		}
		if input == "say oops" {
			sendEvent(w, "", `{"type": "error", "errorText": "It broke."}`)
		}
		sendEvent(w, "", "[DONE]")
	})
}

// serveGraph names its events, and sends the whole state in each `values`.
func serveGraph() {
	http.HandleFunc("POST /threads", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"thread_id": "t1"}`) })
	http.HandleFunc("POST /threads/t1/runs/stream", func(w http.ResponseWriter, r *http.Request) {
		const state = `{"messages": [{"type": "human", "content": "hi"}%s]}`
		history := postedJSON(r).Get("input.messages").Raw
		sendEvent(w, "metadata", `{"run_id": "r1"}`)
		sendEvent(w, "values", state, `, {"type": "ai", "content": "Let me look."}`)
		sendEvent(w, "messages", `[{"type": "tool", "content": "42"}, {}]`)
		sendEvent(w, "messages", `[{"type": "AIMessageChunk", "content": "It is "}, {}]`)
		sendEvent(w, "messages", `[{"type": "AIMessageChunk", "content": "42."}, {}]`)
		sendEvent(w, "values", state, fmt.Sprintf(`, {"type": "ai", "content": %q}`, history))
	})
}

// serveItems sends JSON lines, and makes its thread in reply to the first message.
func serveItems() {
	http.HandleFunc("POST /items", func(w http.ResponseWriter, r *http.Request) {
		body := postedJSON(r)
		if body.Get("type").Str == "create" {
			fmt.Fprintln(w, `{"type": "thread.created", "thread": {"id": "t2"}}`)
		}
		fmt.Fprintln(w, `{"type": "done", "item": {"type": "user", "text": "mine"}, "thread": {"id": "other"}}`)
		fmt.Fprintf(w, `{"type": "done", "item": {"type": "assistant", "text": "%s %s"}}`+"\n", body.Get("type"), body.Get("thread"))
		fmt.Fprintf(w, `{"type": "notice", "level": %q, "message": "Out of credit."}`+"\n", body.Get("text").Str)
	})
}
