package egress

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, address string) {
	far, farReader, err := p.connect(r.Context(), address)
	if err != nil {
		http.Error(w, "offbook: "+err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer context.AfterFunc(r.Context(), func() { far.Close() })()
	// A failed copy means that one side has gone, which ends the tunnel.
	_, _ = io.WriteString(near, established)
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, farReader)
}

// connect goes through the user's own proxy, if there is one.
func (p *Proxy) connect(ctx context.Context, address string) (net.Conn, io.Reader, error) {
	outer, err := p.outer(&http.Request{URL: &url.URL{Scheme: "https", Host: address}})
	if err != nil || outer != nil && outer.Scheme != "http" {
		return nil, nil, fmt.Errorf("%s can be reached only through an http:// proxy, and that in HTTPS_PROXY or ALL_PROXY is not one", address)
	}
	if outer == nil {
		far, err := p.dial(ctx, "tcp", address)
		return far, far, err
	}
	far, err := p.dial(ctx, "tcp", net.JoinHostPort(outer.Hostname(), cmp.Or(outer.Port(), "80")))
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { far.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if outer.User != nil {
		password, _ := outer.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(outer.User.Username()+":"+password)))
	}
	reader := bufio.NewReader(far)
	if err = request.Write(far); err == nil {
		var response *http.Response
		//nolint:bodyclose // Its body is the tunnel.
		if response, err = http.ReadResponse(reader, request); err == nil && response.StatusCode != http.StatusOK {
			err = fmt.Errorf("your proxy answered %s", response.Status)
		}
	}
	if err != nil {
		far.Close()
	}
	return far, reader, err
}
