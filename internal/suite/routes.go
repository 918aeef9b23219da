package suite

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

const routeExample = `"POST /tickets/{id}/close": close_ticket`

func readRoutes(l *loader, t *ToolServer, n *source.Node) error {
	if n.Kind != source.Map {
		return n.Pos.Errorf("routes must be a mapping, as in {%s}, not %s", routeExample, n.Kind)
	}
	if err := checkFew(n, "routes"); err != nil {
		return err
	}
	mux := http.NewServeMux()
	for _, field := range n.Fields {
		var route Route
		var err error
		if route.Pattern, err = routePattern(field.Key); err != nil {
			l.faults.add(field.Pos.Errorf("%q is not a route: %v; write one as in {%s}", field.Key, err, routeExample))
			continue
		}
		if register(mux, route.Pattern) != nil {
			return field.Pos.Errorf("the routes %q and %q match the same request, and neither is the more exact; change one",
				rival(t.Routes, route.Pattern), route.Pattern)
		}
		l.faults.add(toolName(&route.Tool, field.Value))
		t.Routes = append(t.Routes, route)
		t.addName(route.Tool)
	}
	return nil
}

// routePattern also refuses what a ServeMux would take but never match.
func routePattern(text string) (string, error) {
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > 2 || !strings.HasPrefix(words[len(words)-1], "/") {
		return "", errors.New("it must be a path that starts with /, with or without a method before it")
	}
	if len(words) == 2 {
		words[0] = strings.ToUpper(words[0])
		if !isMethod(words[0]) {
			return "", fmt.Errorf("%s is no method", words[0])
		}
	}
	switch path := words[len(words)-1]; {
	case strings.Contains(path, "?"):
		return "", errors.New("a query is no part of a path")
	case strings.Contains(path, "/:") || strings.Contains(path, "/<") || strings.Contains(path, "/*"):
		return "", errors.New("a wildcard is a name in braces")
	}
	pattern := strings.Join(words, " ")
	return pattern, register(http.NewServeMux(), pattern)
}

// register turns the panic with which a ServeMux refuses a pattern into an error.
func register(mux *http.ServeMux, pattern string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New(strings.TrimPrefix(fmt.Sprint(cause), fmt.Sprintf("parsing %q: ", pattern)))
		}
	}()
	mux.Handle(pattern, http.NotFoundHandler())
	return nil
}

// rival returns the earlier pattern that conflicts with one. The mux's own message names Go files.
func rival(earlier []Route, pattern string) string {
	for _, route := range earlier {
		if mux := http.NewServeMux(); register(mux, route.Pattern) == nil && register(mux, pattern) != nil {
			return route.Pattern
		}
	}
	return pattern
}
