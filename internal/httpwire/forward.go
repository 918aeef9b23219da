package httpwire

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"sync"
)

// Transport is used without a Client, so that a redirect never carries a key to another host.
var Transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.DisableCompression = 0, 256, true
	return t
})

// SourceHeader marks a reply that a script wrote, so that a recording of it says so too.
const SourceHeader = "x-offbook-source"

var storedHeaders = []string{
	"content-type", "content-disposition", "location", "retry-after", "retry-after-ms", "x-should-retry", SourceHeader,
}

// StoredHeader returns the headers that a client acts on. The rest identify an account or change with every call.
func StoredHeader(header http.Header) map[string]string {
	stored := map[string]string{}
	for _, name := range storedHeaders {
		if value := header.Get(name); value != "" {
			stored[name] = value
		}
	}
	return stored
}

var connectionHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Http2-Settings", "Expect", "Content-Length", "Content-Encoding", "Accept-Encoding",
}

// CopyHeader leaves out the headers that describe one hop, or an encoding that has been undone.
func CopyHeader(to, from http.Header) {
	maps.Copy(to, from)
	for _, name := range connectionHeaders {
		delete(to, name)
	}
}

// CauseOf says why a call ended, without its URL, whose query may hold a key.
func CauseOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
