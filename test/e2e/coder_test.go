package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

func init() { programs["coder"] = coderMain }

// coderMain is an agent, hook or check that works on files. It takes orders as agentMain does, and given "mcp" is a tool server.
func coderMain() {
	log.SetFlags(0)
	orders, lines := strings.Join(os.Args[1:], " "), bufio.NewScanner(os.Stdin)
	switch kind, rest, _ := strings.Cut(orders, " "); kind {
	case "jsonl":
		for lines.Scan() {
			_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"output": code(gjson.Get(lines.Text(), "input").Str)})
		}
	case "repl":
		for fmt.Print("> "); lines.Scan(); {
			fmt.Print(code(lines.Text()), "\n> ")
		}
	case "http":
		log.Fatal(http.ListenAndServe(rest, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, code(r.URL.Query().Get("q")))
		})))
	case "mcp":
		for lines.Scan() {
			serveFiles(rest, gjson.Parse(lines.Text()))
		}
	case "":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Println(code(string(input)))
	default:
		fmt.Println(code(orders))
	}
}

func serveFiles(root string, request gjson.Result) {
	result := `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "files", "version": "1"}}`
	switch request.Get("method").Str {
	case "initialize":
	case "tools/list":
		result = `{"tools": [{"name": "touch", "inputSchema": {"type": "object"}}]}`
	case "tools/call":
		code("add " + root + "/by-argument x; add by-folder x; add $OFFBOOK_WORKSPACE/by-variable x")
		result = `{"content": []}`
	default:
		if request.Get("id").Exists() {
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "error": {"code": -32601, "message": "no"}}`+"\n", request.Get("id").Raw)
		}
		return
	}
	fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.Get("id").Raw, result)
}

func code(orders string) string {
	try := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		try(err)
		return strings.TrimSpace(string(text))
	}
	var said []string
	for order := range strings.SplitSeq(os.ExpandEnv(orders), ";") {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(order), " "); verb {
		case "add":
			path, line, _ := strings.Cut(rest, " ")
			try(os.MkdirAll(filepath.Dir(path), 0o777))
			old, _ := os.ReadFile(path)
			try(os.WriteFile(path, append(old, line+"\n"...), 0o666))
		case "remove":
			try(os.Remove(rest))
		case "read":
			said = append(said, read(rest))
		case "follow":
			said = append(said, code(read(rest)))
		case "consult":
			said = append(said, code(chat("/chat/completions", rest)))
		default:
			said = append(said, obey(order))
		}
	}
	return strings.Join(said, " | ")
}
