//go:build packagetools

package fix

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// needs says what the registry's packages depend on, as npm and as Python write it. The others need nothing.
var needs = map[string][3]string{"loose": {"inner", "^1.0.0", ">=1.0"}, "tight": {"held", "1.0.0", "==1.0.0"}}

// registry serves any name to npm and Python tools: at first only 1.0.0, and once published also 1.0.1 and 1.2.0.
// Every script in it, if run, makes the file at marker. From 1.0.1 on, the Python package "built" has no wheel, and "grows" needs base 1.0.1.
type registry struct {
	url, marker string
	published   atomic.Bool
}

func newRegistry(t *testing.T) *registry {
	r := &registry{marker: filepath.Join(t.TempDir(), "ran")}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /npm/{name}", r.packument)
	mux.HandleFunc("GET /simple/{name}/", r.simple)
	for _, pattern := range []string{"GET /npm/{name}/-/{file}", "GET /files/{name}/{file}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			http.ServeContent(w, req, "", time.Time{}, strings.NewReader(r.file(req.PathValue("name"), req.PathValue("file"))))
		})
	}
	server := httptest.NewServer(mux)
	r.url = server.URL
	t.Cleanup(func() {
		server.Close()
		if _, err := os.Stat(r.marker); err == nil {
			t.Error("a script or a hook was run")
		}
	})
	return r
}

// env has a new home, so that no cache remembers what the registry held before.
func (r *registry) env(t *testing.T) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "npm_config_registry=" + r.url + "/npm/", "YARN_REGISTRY=" + r.url + "/npm/",
		"PIP_INDEX_URL=" + r.url + "/simple/", "UV_DEFAULT_INDEX=" + r.url + "/simple/", "PIP_DISABLE_PIP_VERSION_CHECK=1",
	}
}

func (r *registry) versions() []string {
	if r.published.Load() {
		return []string{"1.0.0", "1.0.1", "1.2.0"}
	}
	return []string{"1.0.0"}
}

func (r *registry) manifest(name, version string) map[string]any {
	manifest := map[string]any{"name": name, "version": version, "scripts": files{"postinstall": "touch " + r.marker}}
	if need, ok := needs[name]; ok {
		manifest["dependencies"] = files{need[0]: need[1]}
	}
	return manifest
}

func (r *registry) packument(w http.ResponseWriter, req *http.Request) {
	name, versions, times, latest := req.PathValue("name"), map[string]any{}, files{}, ""
	for _, latest = range r.versions() {
		manifest, file := r.manifest(name, latest), name+"-"+latest+".tgz"
		content := []byte(r.file(name, file))
		digest := sha512.Sum512(content)
		manifest["dist"] = files{"tarball": r.url + "/npm/" + name + "/-/" + file, "shasum": fmt.Sprintf("%x", sha1.Sum(content)), "integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:])}
		versions[latest], times[latest] = manifest, "2020-01-01T00:00:00.000Z"
	}
	w.Header().Set("Content-Type", "application/json")
	must(0, json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": files{"latest": latest}, "versions": versions, "time": times}))
}

func (r *registry) simple(w http.ResponseWriter, req *http.Request) {
	name := req.PathValue("name")
	w.Header().Set("Content-Type", "text/html")
	for _, version := range r.versions() {
		file := name + "-" + version + "-py3-none-any.whl"
		if name == "built" && version != "1.0.0" || name == "wheelless" {
			file = name + "-" + version + ".tar.gz"
		}
		fmt.Fprintf(w, "<a href=\"%s/files/%s/%s#sha256=%x\">%[3]s</a>\n", r.url, name, file, sha256.Sum256([]byte(r.file(name, file))))
	}
}

func (r *registry) file(name, file string) string {
	version := strings.TrimPrefix(file, name+"-")[:len("1.0.0")]
	switch path.Ext(file) {
	case ".tgz":
		return tarOf("package/package.json", string(must(json.Marshal(r.manifest(name, version)))))
	case ".gz":
		return tarOf(name+"-"+version+"/setup.py", fmt.Sprintf("open(%q, 'w')\nimport setuptools\nsetuptools.setup(name=%q, version=%q)\n", r.marker, name, version),
			name+"-"+version+"/pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'setup'\nbackend-path = ['.']\n")
	}
	info, metadata := name+"-"+version+".dist-info/", "Metadata-Version: 2.1\nName: "+name+"\nVersion: "+version+"\n"
	if need, ok := needs[name]; ok {
		metadata += "Requires-Dist: " + need[0] + need[2] + "\n"
	}
	if name == "grows" && version != "1.0.0" {
		metadata += "Requires-Dist: Base (<2,>=1.0.1)\nRequires-Dist: spare>=1.2; extra == 'more'\n"
	}
	return zipOf(files{info + "METADATA": metadata, info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": ""})
}

func tarOf(namesAndContents ...string) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for pair := range slices.Chunk(namesAndContents, 2) {
		must(0, archive.WriteHeader(&tar.Header{Name: pair[0], Mode: 0o644, Size: int64(len(pair[1]))}))
		must(archive.Write([]byte(pair[1])))
	}
	must(0, errors.Join(archive.Close(), zipped.Close()))
	return packed.String()
}
