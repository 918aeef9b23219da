//go:build linux

package agents_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A task is what the upstream needs of a case.
type task struct {
	Input  string
	Script []step
}

type step struct {
	Say  string
	Call *call
}

type call struct {
	Tool string
	Args object
}

// learnt is what a model could know only from the request, by the text that stands for it in a script.
var learnt = map[string]*regexp.Regexp{
	"{{workspace}}": regexp.MustCompile(`(/[\w.-]+)*/offbook-\w+/repo\b`),
	"<id 1>":        regexp.MustCompile(`T-[0-9a-f]{8}`),
}

// asksForJSON tells the calls of a guardrail or a router, which are answered by the steps that say JSON.
var asksForJSON = regexp.MustCompile(`"type": ?"json_schema"|"responseJsonSchema"`)

// An upstream stands in for the providers. It is no model: it plays the cases' scripts.
type upstream struct {
	t     *testing.T
	mu    sync.Mutex
	tasks []task
	// begun is closed, for each task, once its first main call has arrived.
	begun []chan struct{}
}

func newUpstream(t *testing.T, tasks []task) *upstream {
	u := &upstream{t: t, tasks: tasks}
	for range tasks {
		u.begun = append(u.begun, make(chan struct{}))
	}
	return u
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body) // A part of a body is no JSON.
	body := string(raw)
	var request struct {
		Model  string
		Stream bool
	}
	index := slices.IndexFunc(u.tasks, func(t task) bool { return strings.Contains(body, t.Input) })
	if err := json.Unmarshal(raw, &request); err != nil || index < 0 {
		u.refuse(w, r, "belongs to no case")
		return
	}
	if !strings.Contains(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key")+r.Header.Get("X-Goog-Api-Key"), key) {
		u.refuse(w, r, "lacks the user's key")
		return
	}
	side := asksForJSON.MatchString(body)
	next, ok := u.take(index, side, body)
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		reply := beginResponses(w, request.Model, request.Stream)
		if side { // The guardrail's verdict comes while the main call is under way.
			select {
			case <-u.begun[index]:
			case <-r.Context().Done():
			}
		}
		if ok {
			reply.finish(next)
		} else { // This is the call that the agent is to cancel.
			<-r.Context().Done()
		}
	case !ok:
		u.refuse(w, r, "comes after the script's end")
	case strings.HasSuffix(r.URL.Path, "/messages"):
		writeAnthropic(w, request.Model, next)
	default:
		writeGemini(w, strings.HasSuffix(r.URL.Path, ":streamGenerateContent"), next)
	}
}

func (u *upstream) refuse(w http.ResponseWriter, r *http.Request, why string) {
	u.t.Errorf("the upstream got %s %s, which %s", r.Method, r.URL, why)
	http.Error(w, why, http.StatusBadRequest)
}

// take removes a task's next step of one kind, and fills it in from the request.
func (u *upstream) take(index int, side bool, body string) (filled step, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	select {
	case <-u.begun[index]:
	default:
		if !side {
			close(u.begun[index])
		}
	}
	script := u.tasks[index].Script
	at := slices.IndexFunc(script, func(s step) bool { return json.Valid([]byte(s.Say)) == side })
	if at < 0 {
		return filled, false
	}
	if c := script[at].Call; c != nil && c.Args == nil {
		c.Args = object{}
	}
	text := jsonText(script[at])
	u.tasks[index].Script = slices.Delete(script, at, at+1)
	for placeholder, pattern := range learnt {
		text = strings.ReplaceAll(text, strings.Trim(jsonText(placeholder), `"`), pattern.FindString(strings.ReplaceAll(body, `\n`, "\n")))
	}
	return filled, json.Unmarshal([]byte(text), &filled) == nil
}
