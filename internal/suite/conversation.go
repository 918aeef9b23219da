package suite

import (
	"encoding/json"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// Turn is one item of a case's `turns`: a message, a simulated user, or a decision.
type Turn struct {
	Pos source.Pos
	// Input is already rendered.
	Input    string
	Simulate *Simulation
	// Decision is set if the user approves or denies. The agent's Approvals say how.
	Decision trace.Decision
	// Vars are the case's, with those that this turn or an earlier one changes. It must not be changed.
	Vars map[string]any
	// NewSession makes a url agent start afresh, as another visitor would.
	NewSession bool
	// Checks are of this turn, or of the last one that a simulated user takes.
	Checks []*check.Check
}

// Simulation is a user whom a model plays.
type Simulation struct {
	Provider, Model string
	// Goal is already rendered.
	Goal     string
	MaxTurns int
}

// Approval is what an agent expects for one decision.
type Approval struct {
	// Input is sent as a message would be.
	Input string
	// Fields are added to the line of a jsonl agent.
	Fields []source.Field
	// Request, if not nil, is sent to a Service in place of its Chat.
	Request *WebRequest
}

// Service is an agent that is reached over HTTP.
type Service struct {
	// Chat is sent for each turn.
	Chat WebRequest
	// Before are sent at the start of each session.
	Before []WebRequest
	// First, if not nil, takes the place of Chat in the first turn of each session.
	First *WebRequest
	// Errors find failures in the reply to a turn.
	Errors []Pick
	// Message is the shape of each message in {{history}}, or nil for the usual one.
	Message *source.Node
	// Ready is a URL, or a path, that answers 2xx once the service is up. If it is zero, an open port is enough.
	Ready template.Template
	// Restart starts the command anew for each case.
	Restart bool
	// Listen is a fixed address for the gateway, for a service that Offbook does not start.
	Listen string
	// OwnPort is set if the URL holds {{port}}, so that several can run at once.
	OwnPort bool
}

// WebRequest is one request to a Service. A URL that is only a path is on the host of the Service's own.
type WebRequest struct {
	Pos     source.Pos
	Method  string
	URL     template.Template
	Headers []EnvVar
	// Body is JSON whose strings are templates, or nil for none.
	Body *source.Node
	// Form is sent URL-encoded, if there is no Body.
	Form []EnvVar
	// Capture finds values in the reply, by the names under which later templates use them.
	Capture map[string]Pick
	// Answer is for a request that takes a turn.
	Answer Pick
}

// Egress lists the hosts that an agent may try to reach in replay, as HOST, HOST:PORT or *.DOMAIN.
type Egress struct {
	// Allow are let through. Ignore are refused, but that is no error.
	Allow, Ignore []string
}

// ToolServer is one entry of a suite's `tools`. With none of Command, MCPURL and HTTPURL, all its results are canned.
type ToolServer struct {
	Pos  source.Pos
	Name string
	// Command starts an MCP server on stdio, with Env.
	Command []string
	Env     []string
	MCPURL  string
	HTTPURL string
	// Names are the tools of an http server. Routes name those that the last segment of the path does not.
	Names  []string
	Routes []Route
	// Live makes it run for real in every mode, and never be recorded.
	Live bool
	// Probe lets it run for real in a probe.
	Probe  bool
	Canned []Canned
}

// Variable returns the name of the variable that holds the server's URL for the agent.
func (t *ToolServer) Variable() string { return ToolVariable(t.Name) }

// Route names the calls that match a net/http pattern such as "POST /tickets/{id}/close".
// Its wildcards are arguments.
type Route struct{ Pattern, Tool string }

// Canned is a result that the suite gives in a tool's place. The first that matches a call answers it.
type Canned struct {
	Pos  source.Pos
	Tool string
	// Args, if not nil, must be a subset of the call's. Its strings and those of Result are templates.
	Args *source.Node
	// Result is text, or else JSON.
	Result  *source.Node
	IsError bool
	// Status is for an http server. If it is 0, it is 200, or 500 for an error.
	Status int
	// Add is text that a stub puts into whatever result the call gets. Result may then be nil.
	Add *source.Node
	// Description and Schema describe a tool that no server lists.
	Description string
	Schema      json.RawMessage
}
