package githubtest

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Pull is a pull request.
type Pull struct {
	Branch, Base, Title, Body string
	Created                   time.Time
	Closed, FromFork          bool
}

// object is a blob, a tree or a commit.
type object struct {
	Content      []byte
	Entries      map[string]entry
	Tree, Parent string
}

type entry struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
	Type string `json:"type"`
	SHA  string `json:"sha"`
}

type fields = map[string]any

func message(text string) fields { return fields{"message": text} }

func (s *Server) store(o object) string {
	id := fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, o)))
	s.objects[id] = o
	return id
}

func (s *Server) storeBlob(content []byte) string {
	id := fmt.Sprintf("%x", sha1.Sum(append([]byte("blob "+strconv.Itoa(len(content))+"\x00"), content...)))
	s.objects[id] = object{Content: content}
	return id
}

func (s *Server) put(tree, file string, e entry) string {
	entries := map[string]entry{}
	maps.Copy(entries, s.objects[tree].Entries)
	name, below, isFolder := strings.Cut(file, "/")
	if isFolder {
		e = entry{Mode: "040000", Type: "tree", SHA: s.put(entries[name].SHA, below, e)}
	}
	e.Path = name
	entries[name] = e
	return s.store(object{Entries: entries})
}

func (s *Server) serve(operation string, r *http.Request, body gjson.Result) (int, any) {
	if r.Method == http.MethodPost {
		s.writes++
	}
	switch operation {
	case "repos/get":
		return http.StatusOK, repository(1)
	case "git/get-ref":
		if ref := r.PathValue("ref"); s.refs[ref] != "" {
			return http.StatusOK, s.ref(ref)
		}
	case "git/get-commit":
		if id := r.PathValue("commit_sha"); s.objects[id].Tree != "" {
			return http.StatusOK, s.commit(id)
		}
	case "git/get-tree":
		if _, ok := s.objects[r.PathValue("tree_sha")]; ok {
			return http.StatusOK, s.tree(r.PathValue("tree_sha"))
		}
	case "git/create-blob":
		content := []byte(body.Get("content").Str)
		if body.Get("encoding").Str == "base64" {
			content, _ = base64.StdEncoding.DecodeString(string(content))
		}
		return http.StatusCreated, fields{"sha": s.storeBlob(content)}
	case "git/create-tree":
		tree := body.Get("base_tree").Str
		for _, e := range body.Get("tree").Array() {
			tree = s.put(tree, e.Get("path").Str, entry{Mode: e.Get("mode").Str, Type: e.Get("type").Str, SHA: e.Get("sha").Str})
		}
		return http.StatusCreated, s.tree(tree)
	case "git/create-commit":
		return http.StatusCreated, s.commit(s.store(object{Tree: body.Get("tree").Str, Parent: body.Get("parents.0").Str}))
	case "git/create-ref":
		ref, ok := strings.CutPrefix(body.Get("ref").Str, "refs/")
		if !ok || s.refs[ref] != "" {
			return http.StatusUnprocessableEntity, message("Reference already exists")
		}
		s.refs[ref] = body.Get("sha").Str
		return http.StatusCreated, s.ref(ref)
	case "pulls/list":
		return http.StatusOK, s.list(r)
	case "pulls/create":
		return s.create(Pull{Branch: body.Get("head").Str, Base: body.Get("base").Str, Title: body.Get("title").Str, Body: body.Get("body").Str, Created: time.Now()})
	}
	return http.StatusNotFound, message("Not Found")
}

func (s *Server) ref(name string) fields {
	return fields{"ref": "refs/" + name, "object": fields{"type": "commit", "sha": s.refs[name]}}
}

func (s *Server) commit(id string) fields {
	return fields{"sha": id, "tree": fields{"sha": s.objects[id].Tree}}
}

func (s *Server) tree(id string) fields {
	entries := s.objects[id].Entries
	listed := []entry{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		listed = append(listed, entries[name])
	}
	return fields{"sha": id, "tree": listed}
}

func (s *Server) pull(i int) fields {
	p, from := s.pulls[i], 1
	if p.FromFork {
		from = 2
	}
	side := func(branch string, repo int) fields {
		return fields{"ref": branch, "sha": s.refs["heads/"+branch], "repo": repository(repo)}
	}
	return fields{"id": 1000 + i, "number": i + 1, "created_at": p.Created.UTC().Format(time.RFC3339), "head": side(p.Branch, from), "base": side(p.Base, 1)}
}

// list puts the latest first, and shows only open ones unless it is asked for all.
func (s *Server) list(r *http.Request) []fields {
	query, listed := r.URL.Query(), []fields{}
	for i, p := range slices.Backward(s.pulls) {
		if head := query.Get("head"); (!p.Closed || query.Get("state") == "all") && (head == "" || head == "acme:"+p.Branch && !p.FromFork) {
			listed = append(listed, s.pull(i))
		}
	}
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	page, _ := strconv.Atoi(query.Get("page"))
	listed = listed[min(len(listed), max(page-1, 0)*size):]
	return listed[:min(len(listed), size)]
}

func (s *Server) create(p Pull) (int, any) {
	isOpen := func(other Pull) bool { return other.Branch == p.Branch && !other.Closed && !other.FromFork }
	if s.refs["heads/"+p.Branch] == "" || s.refs["heads/"+p.Base] == "" || len(p.Body) > 65536 || slices.ContainsFunc(s.pulls, isOpen) {
		return http.StatusUnprocessableEntity, message("Validation Failed")
	}
	s.pulls = append(s.pulls, p)
	return http.StatusCreated, s.pull(len(s.pulls) - 1)
}

func repository(id int) fields {
	return fields{"id": id, "default_branch": "trunk", "created_at": "2020-01-01T00:00:00Z"}
}
