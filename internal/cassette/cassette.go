// Package cassette stores recorded HTTP exchanges in files that read well in a
// pull request and still give back the exact bytes.
package cassette

// Version is the newest format that this build reads, and the one that it writes.
const Version = 1

// MaxBody is the largest request or reply, after decompression.
const MaxBody = 64 << 20

// MaxFile is the largest cassette.
const MaxFile = 512 << 20

// Cassette is the recording of one case, or of one use of serve or exec.
type Cassette struct {
	Case      string
	Exchanges []Exchange
}

// Exchange is a request and its reply.
type Exchange struct {
	// Repeat is the repeat of the case that made the request, from 1.
	Repeat int
	// Server is the tool server that the agent called, or "" for a model. Tool is set if it called a tool there.
	Server, Tool string
	// Harness marks a model call that Offbook made itself, as a simulated user or for a check.
	Harness bool
	// Host and Model say where the reply came from.
	Host     string
	Model    string
	Request  Request
	Response Response
	// Began orders the exchanges of a recording under way. It is not stored.
	Began int
}

// Request is what a request is matched on. Path begins with the upstream's name.
// A JSON Body keeps its tokens, but not its spacing.
type Request struct {
	Method      string
	Path        string
	Query       string
	ContentType string
	Header      Header
	Body        string
}

// Response is a reply, decompressed. Header names are in lower case.
type Response struct {
	Status int
	Header map[string]string
	Body   string
}

// ContentType returns the reply's media type, with its parameters.
func (r *Response) ContentType() string { return r.Header["content-type"] }

// Interleave merges two recordings as they happened, and keeps the order of each.
func Interleave(a, b []Exchange) []Exchange {
	all := make([]Exchange, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if a[0].Began < b[0].Began {
			all, a = append(all, a[0]), a[1:]
		} else {
			all, b = append(all, b[0]), b[1:]
		}
	}
	return append(append(all, a...), b...)
}

// Take returns the exchanges of one repeat.
func (c *Cassette) Take(repeat int) []Exchange {
	if c.Repeats() == 1 && repeat == 1 {
		return c.Exchanges
	}
	var take []Exchange
	for _, exchange := range c.Exchanges {
		if exchange.Repeat == repeat {
			take = append(take, exchange)
		}
	}
	return take
}

// Repeats returns how many repeats were recorded.
func (c *Cassette) Repeats() int {
	repeats := 0
	for i := range c.Exchanges {
		repeats = max(repeats, c.Exchanges[i].Repeat)
	}
	return repeats
}
