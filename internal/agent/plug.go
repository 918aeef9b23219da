package agent

import (
	"maps"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/offbook-dev/offbook/internal/egress"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/otlp"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/toolproxy"
)

// plug is the set of addresses that one agent process is given. They lead to the wires of whichever case it is running.
type plug struct {
	host    *Host
	line    *gateway.Line
	port    *toolproxy.Port
	spans   otlp.Receiver
	egress  *egress.Proxy
	environ []string
	wires   atomic.Pointer[Wires]
}

func (h *Host) openPlug(wires *Wires) (_ *plug, err error) {
	p := &plug{host: h}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	beside := map[string]http.Handler{otlp.Path: &p.spans}
	if h.Proxy != nil {
		p.port = h.Proxy.Open()
		beside[gateway.ToolsPath] = p.port
	}
	p.line = h.Board.Open(beside)
	p.environ = otlp.Environ(h.Gateway.Environ(h.Environ, p.line.URL), p.line.URL+otlp.Path)
	if p.port != nil {
		if p.environ, err = p.port.Environ(p.line.URL+gateway.ToolsPath, p.environ); err != nil {
			return nil, err
		}
	}
	p.wires.Store(wires)
	if replay := h.Gateway.Mode == gateway.Replay; replay || h.Interceptor != nil {
		p.egress, err = h.Interceptor.Listen(egress.Wiring{
			Board: h.Board, LineURL: p.line.URL, Replay: replay, Rules: h.Suite.Egress, Environ: h.Environ,
			OnStray: p.reportStray, OnFault: func(err error) { p.wires.Load().OnStray(err) },
		})
		if err != nil {
			return nil, err
		}
		p.environ = p.egress.Environ(p.environ)
	}
	p.connect(wires)
	return p, nil
}

// StrayError is the address of a connection that replay refused.
type StrayError string

func (e StrayError) Error() string {
	return "stray traffic: the agent tried to reach " + string(e) + " in replay, and was refused; put that service under `tools`, " +
		"or list it under `egress` (`allow` lets it through, and `ignore` refuses it quietly)"
}

func (p *plug) reportStray(address string) { p.wires.Load().OnStray(StrayError(address)) }

func (p *plug) connect(wires *Wires) {
	wires.plug.Store(p)
	p.wires.Store(wires)
	wires.Varying.Set("gateway", p.line.URL)
	host, token, _ := strings.Cut(strings.TrimPrefix(p.line.URL, "http://"), "/")
	wires.Varying.Set("gateway.host", host)
	if token != "" {
		wires.Varying.Set("gateway.id", token)
	}
	if p.egress != nil {
		wires.Varying.Set("proxy", p.egress.Address())
	}
	p.line.Connect(wires.Session)
	p.spans.Connect(wires.Spans)
	if p.port != nil {
		p.port.Connect(wires.Tools)
	}
}

func (p *plug) close() {
	p.line.Close()
	p.spans.Close()
	if p.port != nil {
		p.port.Close()
	}
	if p.egress != nil {
		p.egress.Close()
	}
}

// spec fills in the agent's command and environment. The suite's own variables come last, and win.
func (p *plug) spec(q Question, builtins map[string]string) (process.Spec, error) {
	s, scope := p.host.Suite, q.Scope
	scope.Builtins = map[string]string{"gateway": p.line.URL}
	maps.Copy(scope.Builtins, q.Scope.Builtins)
	maps.Copy(scope.Builtins, builtins)
	for _, server := range s.Tools {
		scope.Builtins["tool."+server.Name] = p.line.URL + gateway.ToolsPath + "/" + server.Name
	}
	spec, err := q.Folders.Command(s.Dir, s.Agent.Command, scope, p.environ)
	if err != nil {
		return spec, s.Agent.Pos.Errorf("%v", err)
	}
	for _, variable := range s.Agent.Env {
		text, err := variable.Value.Render(scope)
		if err != nil {
			return spec, s.Agent.Pos.Errorf("%v", err)
		}
		spec.Env = append(spec.Env, variable.Name+"="+text)
	}
	q.Redactor.LearnEnviron(spec.Env[len(p.environ):])
	return spec, nil
}
