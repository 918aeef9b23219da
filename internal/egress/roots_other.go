//go:build !windows

package egress

// systemBundles are where Linux distributions, macOS and the BSDs keep their roots.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

func systemRoots() []byte {
	for _, path := range systemBundles {
		if roots := readCertificates(path); roots != nil {
			return roots
		}
	}
	return nil
}
