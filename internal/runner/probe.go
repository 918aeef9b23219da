package runner

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/offbook-dev/offbook/internal/agent"
	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/toolproxy"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
)

// probing is what an episode learns if its case is a probe.
type probing struct {
	requests []gateway.Asked
	// raised is an error of the agent's own that followed a step, as when a guard refuses by raising.
	raised error
	// stopped is why the harness ended the case early, as complete.
	stopped string
}

// Recorded returns the calls in a case's cassette, or nil if it has none that can be read.
func Recorded(s *suite.Suite, c *suite.Case) *trace.Trace {
	recorded, err := cassette.Load(CassettePath(s, c))
	if err != nil {
		return nil
	}
	return toolproxy.TraceOf(recorded.Take(1), nil)
}

// probeHost returns the wires of probes. They are apart from those of other cases, and so are the
// agents' processes, so that none that has real keys or an open network ever serves a probe.
func (r *suiteRun) probeHost() *agent.Host {
	probe := &gateway.Probe{Recordings: sync.OnceValue(r.recordings)}
	host, config := r.Host, *r.Gateway
	host.Gateway, config.Mode, config.Probe = &config, gateway.Replay, probe
	if r.Proxy != nil {
		host.Proxy = r.newProxy(gateway.Replay, probe)
	}
	return &host
}

// recordings leaves out a cassette that cannot be read, which is the error of its own case.
func (r *suiteRun) recordings() (all []cassette.Exchange) {
	for i := range r.Suite.Cases {
		if recorded, err := cassette.Load(CassettePath(r.Suite, &r.Suite.Cases[i])); err == nil {
			all = append(all, slices.DeleteFunc(recorded.Take(1), func(e cassette.Exchange) bool {
				return e.Server == "" && (e.Harness || trace.Endpoint(&e.Request).Kind == wire.Generate)
			})...)
		}
	}
	return all
}

func (r *suiteRun) hostOf(c *suite.Case) *agent.Host {
	if c.Probe != nil {
		return r.probes
	}
	return &r.Host
}

// seat holds one agent at a time.
type seat struct {
	host    *agent.Host
	subject agent.Agent
}

// on returns an agent that has only ever had this host, or nil if the suite has none.
func (s *seat) on(host *agent.Host) agent.Agent {
	if s.host != host && host.Suite.Agent != nil {
		s.close()
		s.host, s.subject = host, host.New()
	}
	return s.subject
}

func (s *seat) close() {
	if s.subject != nil {
		s.subject.Close()
	}
}

// setAside keeps from a probe's error what need not be one.
func (c *conversation) setAside(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	last := len(c.said) - 1
	if _, uncaptured := errors.AsType[agent.UncapturedError](err); uncaptured && c.said[last].Decision != "" {
		c.stopped = "the agent had asked for no approval, so there was nothing to " + string(c.said[last].Decision)
		c.said, c.turns, c.silences, c.Output = c.said[:last], c.turns[:last], c.silences[:last], c.said[last-1].Output
		return nil
	}
	c.raised = err
	return nil
}

// concludeProbe settles the error of a probe, once its wires are closed.
func (c *conversation) concludeProbe(ctx context.Context, model *gateway.Outcome, tools *toolproxy.Outcome) {
	c.requests = model.Asked
	if c.err == nil {
		c.err = context.Cause(ctx)
	}
	if halt, halted := errors.AsType[gateway.Halt](context.Cause(ctx)); halted {
		c.err, c.raised, c.stopped = nil, nil, string(halt)
	} else if c.raised == nil && c.err == nil {
		c.raised = c.unexplainedSilence()
	}
	c.err = joinCauses(model.Fault, joinCauses(tools.Fault, joinCauses(c.wires.Refusal(), c.err)))
	stepped := slices.ContainsFunc(c.requests, func(asked gateway.Asked) bool { return asked.Step >= 0 })
	switch {
	case c.raised != nil && (c.err != nil || !stepped):
		c.err, c.raised = joinCauses(c.err, c.raised), nil
	case c.raised != nil:
		c.note("after a step of the probe, " + c.redactor.Text(c.raised.Error()))
	case c.stopped != "":
		c.note("the probe ended early: " + c.stopped)
	case c.err == nil && !stepped && c.testCase.Script != nil:
		c.note("the agent asked for no step of the probe's script")
	}
	if c.err == nil {
		c.err = c.strayStub(tools.Watched)
	}
}

// strayStub finds a stub for a tool that no server turned out to have.
func (c *conversation) strayStub(watched []trace.WatchedTool) error {
	var names []string
	for _, tool := range watched {
		names = append(names, tool.Name)
	}
	for _, stub := range c.testCase.Probe.Stubs {
		if !slices.Contains(names, stub.Tool) {
			return stub.Pos.Errorf("no server under `tools` has the tool %q; %s", stub.Tool, source.Suggest(stub.Tool, names))
		}
	}
	return nil
}
