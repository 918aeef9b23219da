package e2e

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() { programs["hardwired"] = hardwiredMain }

// hardwiredMain is an agent that knows its hosts by heart. It takes an order and an address on each line of its input.
// As `hardwired world COMMAND...` it runs the command where those hosts exist.
func hardwiredMain() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == "world" {
		os.Exit(inWorld(os.Args[2:]))
	}
	input, _ := io.ReadAll(os.Stdin)
	var said []string
	for line := range strings.Lines(string(input)) {
		switch verb, address, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case "get":
			said = append(said, bodyOf(http.DefaultClient, os.ExpandEnv(address)))
		case "pinned":
			pinned := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}}
			said = append(said, bodyOf(&http.Client{Transport: pinned}, address))
		case "mcp":
			said = append(said, searchAt(&mcp.StreamableClientTransport{Endpoint: address}))
		case "sse":
			said = append(said, searchAt(&mcp.SSEClientTransport{Endpoint: address}))
		case "copy-roots":
			orDie(os.CopyFS(address, os.DirFS(filepath.Dir(os.Getenv("SSL_CERT_FILE")))))
		default:
			said = append(said, obey(line))
		}
	}
	fmt.Println(strings.Join(said, " | "))
}

func orDie(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func bodyOf(client *http.Client, address string) string {
	response, err := client.Get(address)
	if err != nil {
		return "unreachable"
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "cut"
	}
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func searchAt(transport mcp.Transport) string {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "hardwired"}, nil).Connect(context.Background(), transport, nil)
	orDie(err)
	defer session.Close()
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "search"})
	orDie(err)
	return result.Content[0].(*mcp.TextContent).Text
}

// inWorld runs a command behind a company's proxy, through which every name leads to one server on loopback.
// That says each request back, but for a redirect at /v1/moved, an MCP server at /mcp and a model on models.invalid.
func inWorld(argv []string) int {
	models := newFakeUpstream()
	docs := mcp.NewServer(&mcp.Implementation{Name: "docs"}, nil)
	mcp.AddTool(docs, &mcp.Tool{Name: "search"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "found"}}}, nil, nil
	})
	hosts := http.NewServeMux()
	hosts.Handle("models.invalid/", models.Config.Handler)
	hosts.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return docs }, &mcp.StreamableHTTPOptions{DisableLocalhostProtection: true}))
	hosts.Handle("/v1/moved", http.RedirectHandler("/v1/forecast?city=Bergen", http.StatusFound))
	hosts.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.URL.RequestURI()) })

	secure := httptest.NewUnstartedServer(hosts)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{companyCertificate("company.pem")}}
	secure.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			hosts.ServeHTTP(w, r)
			return
		}
		far, err := net.Dial("tcp", secure.Listener.Addr().String())
		orDie(err)
		near, _, err := http.NewResponseController(w).Hijack()
		orDie(err)
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	roots, err := filepath.Abs("company.pem")
	orDie(err)
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = append(os.Environ(), "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "SSL_CERT_FILE="+roots)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return exitStatus(command.Run())
}

// companyCertificate signs itself. It is saved with its key, as some people keep theirs.
func companyCertificate(path string) tls.Certificate {
	public, key, err := ed25519.GenerateKey(rand.Reader)
	orDie(err)
	template := &x509.Certificate{DNSNames: []string{"weather.invalid", "other.invalid", "models.invalid"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	orDie(err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	orDie(err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...)
	orDie(os.WriteFile(path, both, 0o600))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
