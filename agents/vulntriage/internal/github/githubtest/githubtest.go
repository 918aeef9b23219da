// Package githubtest is a fake of the part of GitHub that opens a pull request. It fails the test on a request,
// or a reply of its own, that GitHub's published description does not allow.
package githubtest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// The one repository, and the one token that may use it.
const (
	Repo  = "acme/shop"
	Token = "placeholder-for-the-fake"
)

//go:embed operations.json
var operations string

// Server holds a repository whose default branch is trunk.
type Server struct {
	URL string

	mu      sync.Mutex
	objects map[string]object
	refs    map[string]string
	pulls   []Pull
	faults  map[string]int
	writes  int
}

// New serves until the test ends. files maps a path to its content on trunk.
func New(t testing.TB, files map[string]string) *Server {
	s := &Server{objects: map[string]object{}, refs: map[string]string{}, faults: map[string]int{}}
	root := s.store(object{})
	for file, content := range files {
		root = s.put(root, file, entry{Mode: "100644", Type: "blob", SHA: s.storeBlob([]byte(content))})
	}
	s.refs["heads/trunk"] = s.store(object{Tree: root})

	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s is not an operation of the description", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	for _, operation := range gjson.Get(operations, "operations").Array() {
		// A ref has slashes in it.
		mux.Handle(operation.Get("method").Str+" "+strings.Replace(operation.Get("path").Str, "{ref}", "{ref...}", 1), s.handler(t, operation))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) handler(t testing.TB, operation gjson.Result) http.HandlerFunc {
	id := operation.Get("id").Str
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for name, values := range r.URL.Query() {
			if allowed := operation.Get("query." + name); !allowed.Exists() || allowed.IsArray() && !has(allowed, values[0]) {
				t.Errorf("%s does not take %s=%s", id, name, values[0])
			}
		}
		if r.Method == http.MethodPost {
			conform(t, id+" request", operation.Get("request"), body)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		status, reply := s.faults[id], any(message("a planted fault, with "+r.Header.Get("Authorization")))
		switch delete(s.faults, id); {
		case status != 0:
		case r.Header.Get("Authorization") != "Bearer "+Token:
			status, reply = http.StatusUnauthorized, message("Bad credentials")
		case r.PathValue("owner")+"/"+r.PathValue("repo") != Repo:
			status, reply = http.StatusNotFound, message("Not Found")
		default:
			if status, reply = s.serve(id, r, gjson.ParseBytes(body)); !has(operation.Get("statuses"), strconv.Itoa(status)) {
				t.Errorf("%s never answers %d", id, status)
			}
		}
		data, _ := json.Marshal(reply)
		if status < http.StatusMultipleChoices {
			conform(t, id+" reply", operation.Get("reply"), data)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(data)
	}
}

func has(list gjson.Result, value string) bool {
	return slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.String() == value })
}

func conform(t testing.TB, what string, schema gjson.Result, data []byte) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", schema.Value()); err != nil {
		t.Error(err)
		return
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err == nil {
		err = compiler.MustCompile("schema.json").Validate(value)
	}
	if err != nil {
		t.Errorf("the %s does not follow the description: %v", what, err)
	}
}

// FailOnce makes the next call of an operation, such as pulls/create, answer with that status and echo the token.
func (s *Server) FailOnce(operation string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[operation] = status
}

// Add lists a pull request that was opened some other way.
func (s *Server) Add(p Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls = append(s.pulls, p)
}

// Pulls returns them from the first to the latest.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pulls)
}

// Writes counts the calls that changed something.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// File returns a file's content on a branch, or "".
func (s *Server) File(branch, file string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.objects[s.objects[s.refs["heads/"+branch]].Tree]
	for name := range strings.SplitSeq(file, "/") {
		at = s.objects[at.Entries[name].SHA]
	}
	return string(at.Content)
}
