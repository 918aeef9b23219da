package egress

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemRoots copies the store, since Windows keeps its roots in no file.
func systemRoots() (roots []byte) {
	store, err := windows.CertOpenSystemStore(0, windows.StringToUTF16Ptr("ROOT"))
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CertCloseStore(store, 0) }()
	var entry *windows.CertContext
	for {
		if entry, err = windows.CertEnumCertificatesInStore(store, entry); err != nil {
			return roots
		}
		roots = append(roots, encodeCertificate(unsafe.Slice(entry.EncodedCert, entry.Length))...)
	}
}
