package toolproxy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// topics are the changes that a client wants to hear of: the keys of a
// subscription's filter, and the URIs of resources, each after resourceTopic.
type topics map[string]bool

const resourceTopic = "resource "

var listTopics = map[string]string{
	"notifications/tools/list_changed":     "toolsListChanged",
	"notifications/prompts/list_changed":   "promptsListChanged",
	"notifications/resources/list_changed": "resourcesListChanged",
}

// topicOf is "" for a message that tells of no change.
func topicOf(m *message) string {
	if m.method == "notifications/resources/updated" {
		return resourceTopic + objectOf(m.params).text("uri")
	}
	return listTopics[m.method]
}

func topicsOf(filter json.RawMessage) topics {
	wanted := topics{}
	for _, topic := range listTopics {
		if gjson.GetBytes(filter, topic).Bool() {
			wanted[topic] = true
		}
	}
	for _, uri := range gjson.GetBytes(filter, "resourceSubscriptions").Array() {
		wanted[resourceTopic+uri.Str] = true
	}
	return wanted
}

func (t topics) resources() (uris []json.RawMessage) {
	for _, topic := range slices.Sorted(maps.Keys(t)) {
		if uri, ok := strings.CutPrefix(topic, resourceTopic); ok {
			uris = append(uris, quote(uri))
		}
	}
	return uris
}

func (t topics) filter() json.RawMessage {
	filter := object{}
	for _, topic := range listTopics {
		if t[topic] {
			filter[topic] = jsonTrue
		}
	}
	if uris := t.resources(); uris != nil {
		filter["resourceSubscriptions"] = list(uris...)
	}
	return filter.raw()
}

// listener is a stream on which the agent waits for what belongs to none of its requests.
type listener struct {
	send func(frame)
	// peer is set for a session's stream. Otherwise it is a subscription, of an id and topics.
	peer   *peer
	id     json.RawMessage
	topics topics
}

// hear sends a message if the listener wants it, and reports whether it did.
func (l *listener) hear(m *message) bool {
	topic := topicOf(m)
	if l.peer == nil {
		if !l.topics[topic] {
			return false
		}
		m = inSubscription(m, l.id)
	} else if strings.HasPrefix(topic, resourceTopic) {
		l.peer.mu.Lock()
		defer l.peer.mu.Unlock()
		if !l.peer.subscribed[topic] {
			return false
		}
	}
	l.send(frame{data: m.encode()})
	return true
}

// inSubscription marks a notification with a subscription's id, or with none if that is nil.
func inSubscription(m *message, id json.RawMessage) *message {
	params := objectOf(m.params)
	params["_meta"] = objectOf(params["_meta"]).with(metaSubscription, id).rawOrNil()
	return &message{method: m.method, params: params.rawOrNil()}
}

// listen adds a listener, until stop.
func (d *desk) listen(l *listener) (stop func()) {
	d.mu.Lock()
	d.listeners = append(d.listeners, l)
	d.mu.Unlock()
	if session := d.port.session.Load(); session != nil {
		session.station(d.server.Name).deliver()
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.listeners = slices.DeleteFunc(d.listeners, func(other *listener) bool { return other == l })
	}
}

// offer reports whether the agent was listening for a message. A request goes to one stream only.
func (d *desk) offer(m *message) (heard bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range slices.Backward(d.listeners) {
		if heard = l.hear(m) || heard; heard && m.isRequest() {
			break
		}
	}
	return heard
}

// wanted returns all that the agent listens for now.
func (d *desk) wanted() topics {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := topics{}
	for _, l := range d.listeners {
		if maps.Copy(all, l.topics); l.peer != nil {
			for _, topic := range listTopics {
				all[topic] = true
			}
			l.peer.mu.Lock()
			maps.Copy(all, l.peer.subscribed)
			l.peer.mu.Unlock()
		}
	}
	return all
}

func (p *peer) subscribe(r *request) {
	topic := resourceTopic + r.params.text("uri")
	p.mu.Lock()
	if p.subscribed[topic] = true; r.method == methodUnsubscribe {
		delete(p.subscribed, topic)
	}
	wanted := maps.Clone(p.subscribed)
	p.mu.Unlock()
	p.desk.watch(r, wanted)
	r.respond(resultOf(nil))
	if session := p.desk.port.session.Load(); session != nil {
		session.station(p.desk.server.Name).deliver()
	}
}

// serveListen holds a subscription open for as long as the agent does, through any number of cases.
func (d *desk) serveListen(r *request) {
	wanted := topicsOf(r.params["notifications"])
	d.watch(r, wanted)
	acknowledged := &message{method: methodListening, params: object{"notifications": wanted.filter()}.raw()}
	r.send(frame{data: inSubscription(acknowledged, r.id).encode()})
	stop := d.listen(&listener{send: r.send, id: r.id, topics: wanted})
	r.pass()
	select {
	case <-r.ctx.Done():
	case <-r.left:
	}
	stop()
	r.respond(nil)
}

// watch has the running case's server report the changes. A later case's is told when it starts.
func (d *desk) watch(r *request, wanted topics) {
	d.inCase(r, func(st *station) {
		if err := st.backend.watch(r, wanted); err != nil {
			_ = st.session.fail(err) // The case's end tells the agent.
		}
	}, func() {})
}

// announce passes on what a server said outside any request. It keeps what nobody
// is listening for yet, since a replay may be faster than the agent's stream opens.
func (st *station) announce(m *message) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if d := st.desk(); d == nil || !d.offer(m) {
		st.unheard = append(st.unheard, m)
	}
}

func (st *station) deliver() {
	st.mu.Lock()
	defer st.mu.Unlock()
	if d := st.desk(); d != nil {
		st.unheard = slices.DeleteFunc(st.unheard, d.offer)
	}
}

// desk is nil unless an agent is connected to this case now.
func (st *station) desk() *desk {
	if port := st.session.port.Load(); port != nil && port.session.Load() == st.session {
		return port.desks[st.server.Name]
	}
	return nil
}
