package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/suite"
)

// service is an agent behind a URL, which the suite's command may start.
type service struct {
	host *Host
	spec *suite.Service

	server *server
	// plug is set for a service that runs by itself, and calls the gateway at a fixed address.
	plug    *plug
	visitor *visitor
}

type server struct {
	program
	port   string
	stdout process.Tail
}

func (s *service) Ask(ctx context.Context, q Question) (answer Answer, err error) {
	if q.turn() == 1 {
		err = s.attach(ctx, q)
	}
	if err == nil && (q.turn() == 1 || q.NewSession) {
		s.visitor = s.newVisitor()
		err = s.visitor.arrive(ctx, q)
	}
	if err == nil {
		answer, err = s.visitor.say(ctx, q)
	}
	if err == nil && s.host.Suite.Agent.Approvals == nil {
		err, answer.Silence = answer.Silence, nil
	}
	if running := s.server; running != nil {
		if errors.Is(err, errNoReply) && ctx.Err() == nil && running.exitsSoon() {
			err = blame(ctx, running.exitError("it answered"))
		}
		// Work that it is still doing for this case must not reach the next.
		if err != nil {
			s.stop()
		}
		answer.Stderr = running.stdout.Take() + running.stderr.Take()
	}
	return answer, err
}

func (s *service) end() {
	if s.spec.Restart {
		s.stop()
	}
}

func (s *service) Close() {
	if s.stop(); s.plug != nil {
		s.plug.close()
		s.plug = nil
	}
}

func (s *service) stop() {
	if s.server != nil {
		s.server.retire((*process.Process).Stop)
		releasePort(s.server.port)
		s.server = nil
	}
}

// attach sends the service's traffic to this case, and starts the service if need be.
func (s *service) attach(ctx context.Context, q Question) (err error) {
	if s.server != nil && (s.server.exited() || len(s.server.floods) > 0) {
		s.stop()
	}
	switch {
	case s.server != nil:
		s.server.serve(q.Wires)
	case len(s.host.Suite.Agent.Command) > 0:
		err = s.start(ctx, q)
	case s.plug != nil:
		s.plug.connect(q.Wires)
	case s.spec.Listen != "":
		s.plug, err = s.host.openPlug(q.Wires)
	}
	if err == nil && s.server == nil && s.spec.Ready.String() != "" {
		err = s.awaitReady(ctx, q)
	}
	return err
}

func (s *service) start(ctx context.Context, q Question) error {
	port, err := reservePort(ctx)
	if err != nil {
		return err
	}
	starting := &server{port: port}
	probe := s.visitorOf(starting)
	address, err := probe.address(s.spec.Chat.URL, q)
	if err == nil && accepts(ctx, address) {
		err = fmt.Errorf("something already listens at %s, so the agent was not started; stop it, or use {{port}} in `url` and `command`", address.Host)
	}
	if err == nil {
		err = starting.start(ctx, s.host, q, probe.builtins, func(r io.Reader) { starting.keep(&starting.stdout, r) })
	}
	if err != nil {
		releasePort(port)
		return err
	}
	s.server = starting
	return s.awaitReady(ctx, q)
}

func (s *service) awaitReady(ctx context.Context, q Question) error {
	probe := s.newVisitor()
	address, err := probe.address(s.spec.Chat.URL, q)
	if err != nil {
		return err
	}
	var exited <-chan struct{}
	if s.server != nil {
		exited = s.server.process.Exited()
	}
	for pause := time.Millisecond; !accepts(ctx, address) || !probe.ready(ctx, q); pause = min(pause+pause/2, 100*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-exited:
			return blame(ctx, s.server.exitError("it was ready"))
		case <-ctx.Done():
			return fmt.Errorf("%w\nit never became ready at %s", context.Cause(ctx), address.Host)
		}
	}
	return nil
}

// exitsSoon allows for a crash that the broken connection shows first.
func (s *server) exitsSoon() bool {
	select {
	case <-s.process.Exited():
		return true
	case <-time.After(250 * time.Millisecond):
		return false
	}
}

func accepts(ctx context.Context, address *url.URL) bool {
	port := address.Port()
	if port == "" {
		port = address.Scheme
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), port))
	if err == nil {
		connection.Close()
	}
	return err == nil
}

// reserved holds the ports that agents were given and may not have opened yet.
var reserved sync.Map

// reservePort picks below the range from which systems hand out ports, so that
// no connection or listener of ours takes it before the agent does.
func reservePort(ctx context.Context) (string, error) {
	const first, count = 20_000, 12_000
	for range 200 {
		port := strconv.Itoa(first + rand.IntN(count))
		if _, taken := reserved.LoadOrStore(port, true); taken {
			continue
		}
		// Listening to find out would not do: a process being forked holds the socket open until it execs.
		if !accepts(ctx, &url.URL{Host: "127.0.0.1:" + port}) {
			return port, nil
		}
		releasePort(port)
	}
	return "", errors.New("found no free port for the agent")
}

func releasePort(port string) { reserved.Delete(port) }
