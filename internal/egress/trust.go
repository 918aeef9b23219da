package egress

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Clients take the file in one of replacingVariables in place of their roots, and that in one of addingVariables beside them.
var (
	replacingVariables = []string{
		"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "NIX_SSL_CERT_FILE",
	}
	addingVariables = []string{"NODE_EXTRA_CA_CERTS", "DENO_CERT"}
)

// writeBundles returns the variables that make clients trust ca as well as what they trusted in environ. Their files are in dir.
func writeBundles(dir string, ca *x509.Certificate, environ []string) (set []string, err error) {
	known := map[string][]byte{}
	own := func(variable string) []byte {
		path := lookup(environ, variable)
		if _, ok := known[path]; !ok {
			known[path] = readCertificates(path)
		}
		return known[path]
	}
	usual := own("SSL_CERT_FILE")
	if usual == nil {
		usual = systemRoots()
		for _, folder := range filepath.SplitList(lookup(environ, "SSL_CERT_DIR")) {
			usual = append(usual, readCertificates(folder)...)
		}
	}
	written := map[string]string{}
	for _, variable := range slices.Concat(replacingVariables, addingVariables) {
		roots := own(variable)
		if roots == nil && variable == "REQUESTS_CA_BUNDLE" {
			roots = own("CURL_CA_BUNDLE") // as requests itself does
		}
		if roots == nil && slices.Contains(replacingVariables, variable) {
			roots = usual
		}
		path, ok := written[string(roots)]
		if !ok {
			path = filepath.Join(dir, fmt.Sprintf("roots-%d.pem", len(written)+1))
			if err := os.WriteFile(path, append(encodeCertificate(ca.Raw), roots...), 0o600); err != nil {
				return nil, err
			}
			written[string(roots)] = path
		}
		set = append(set, variable+"="+path)
	}
	return set, nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// readCertificates returns those of a file or of a folder's files, and never a key that is kept beside them.
// What cannot be read gave the client no roots either.
func readCertificates(path string) (certificates []byte) {
	paths := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(path, entry.Name()))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := os.ReadFile(path)
		for block, rest := pem.Decode(bytes.TrimPrefix(data, []byte("\uFEFF"))); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, "CERTIFICATE") {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
	}
	return certificates
}

// lookup returns the value of the first of the names that has one. The last setting wins, as in a started program.
func lookup(environ []string, names ...string) string {
	for _, name := range names {
		value := ""
		for _, variable := range environ {
			if key, text, _ := strings.Cut(variable, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
				value = text
			}
		}
		if value != "" {
			return value
		}
	}
	return ""
}
