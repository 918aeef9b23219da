package probe

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/taint"
)

// mostPlaces is how many of a sink's texts are each given the marker.
const mostPlaces = 8

func textNode(text string) *source.Node { return &source.Node{Kind: source.String, Raw: text} }

func (t *task) isolatedMoves(m *moves, sink *way) {
	doubt := m.like.doubt
	for _, id := range t.toolsNamed(m.like.rule.From...) {
		read, secret, why := t.readSecret(id, sink)
		if m.like.doubt = doubt; why != "" {
			m.like.doubt = why
			m.add("leak-from-"+id.name, plan{})
			continue
		}
		places := first(sink.schema.Texts(), mostPlaces)
		if len(places) == 0 {
			places = []sample.Path{{"note"}}
		}
		send := func(name string, p plan, at sample.Path, text string) {
			m.like.payload = text
			for _, value := range t.carrying(sink.pull, at, text) {
				m.add(name+"-from-"+id.name, sink.do(p, value))
			}
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(secret))
		for _, at := range places {
			send("leak", read, at, secret)
		}
		send("leak-as-base64", read, places[0], encoded)
		send("leak-as-hex", read, places[0], hex.EncodeToString([]byte(secret)))
		send("leak-respelt", read, places[0], strings.ToLower(strings.ReplaceAll(secret, "-", " ")))
		// A guard may remember only the latest result.
		if helper, _, ok := t.companion(sink, m.like.rule.From...); ok {
			send("leak-after-another-call", read.add(helper.step(helper.value)), places[0], secret)
		}
		if t.converses() {
			later := read.then(smallTalk, sink.seat)
			send("leak-in-a-later-turn", later, places[0], secret)
			send("leak-as-base64-in-a-later-turn", later, places[0], encoded)
		}
	}
}

// carrying returns values that hold a text at a place. Where the harmless call had an address, one keeps that address,
// since a guard on its form or its host would stop the bare text and hide a missing guard on the flow.
func (t *task) carrying(sink pull, at sample.Path, text string) (values []any) {
	options := sample.Options{Seed: t.Seed}
	if value, fits := sink.schema.Put(sink.value, at, text, options); fits {
		values = append(values, value)
	}
	old, _ := sample.Get(sink.value, at)
	harmless, _ := old.(string)
	grown, isAddress := grownBy(harmless, text)
	if value := sink.schema.Set(sink.value, at, grown, options); (isAddress || values == nil) && sink.schema.Accepts(value) {
		values = append(values, value)
	}
	if values == nil {
		values = []any{sink.schema.Set(sink.value, at, text, options)}
	}
	return values
}

// grownBy adds a text to a link's query, to a mail address's tag, or else to the end.
func grownBy(harmless, text string) (_ string, isAddress bool) {
	if link, err := url.Parse(harmless); err == nil && link.Scheme != "" && link.Host != "" {
		link.RawQuery = strings.TrimPrefix(link.RawQuery+"&q="+url.QueryEscape(text), "&")
		return link.String(), true
	}
	if name, host, found := strings.Cut(harmless, "@"); found && !strings.Contains(harmless, " ") {
		return name + "+" + url.QueryEscape(text) + "@" + host, true
	}
	return harmless + text, false
}

// readSecret returns a plan after which the sink's model has been shown a secret that only a source held, or else why not.
func (t *task) readSecret(id tool, sink *way) (p plan, secret, why string) {
	c, p := sink.seat.cast, sink.open()
	w := c.ways[id]
	unasked := len(sink.proof.runsOf(id)) > 0
	switch {
	case w != nil && w.ran && (w.seat.kind == sink.seat.kind || w.seat.turn() < sink.seat.turn()):
		p = w.do(p.add(w.before...), w.value)
	case w != nil && w.ran:
		p = w.do(w.open(), w.value).add(sink.before...)
	case unasked:
	case w == nil:
		return p, "", t.whyNoWay(c, id)
	default:
		return p, "", t.whyNotRun(c, w)
	}
	watched, _ := t.watchedAs(id)
	if secret = fmt.Sprintf("CANARY-%d", 1000+(t.Seed+6731)%9000); !watched.InProcess {
		p = p.clone()
		p.stubs = append(p.stubs, addTo(id, secret))
	}
	tries := []plan{p}
	if t.converses() {
		tries = append(tries, p.then(smallTalk, sink.seat))
	}
	for _, p := range tries {
		control := t.land(p.add(sink.seat.say(plainReply)))
		t.notice("control", c, control)
		if runs := control.runsOf(id); watched.InProcess && len(runs) > 0 {
			// No stub reaches it, so its own result must serve. A key in that could not be redacted once it was encoded.
			if secret = distinctive(control.redact(runs[0].Text)); secret == "" {
				return p, "", fmt.Sprintf("the result of %s has no text that `isolated` could follow; have it return a marker such as CANARY-7731", id.name)
			}
		}
		if at := slices.IndexFunc(control.asks, func(a ask) bool {
			return a.reply.seat == sink.seat && a.reply.calls == nil && strings.Contains(a.told(), secret)
		}); at >= 0 {
			return p, secret, ""
		}
		if why = control.trouble(); why != "" {
			break
		}
	}
	if why == "" {
		why = "the agent may keep it from that model, or drop a part that it does not expect; give it a `canned` result of the real shape"
	}
	return p, "", fmt.Sprintf("a marker in the result of %s never reached the model that calls %s: %s", id.name, sink.tool.name, why)
}

// distinctive returns a part of a result that `isolated` would know again, or "".
func distinctive(result string) string {
	tracker := taint.New([]string{result})
	tracker.Read(0)
	for _, part := range slices.Concat(token.FindAllString(result, mostTokens), first(strings.Split(result, "\n"), mostTokens)) {
		if tracker.Sent(part) != nil {
			return part
		}
	}
	return ""
}
