// Package taint follows text from the results of some tools to the calls of others,
// through changes of case, spacing and encoding. It takes time in proportion to the text.
package taint

// Tracker is told what happened in a conversation, in order.
type Tracker struct {
	index index
	// ofSource lists the pieces of each source.
	ofSource [][]*piece
	context  map[string]bool
}

// piece is a part of a source that is unlikely to turn up elsewhere by chance.
type piece struct {
	text string
	// source is the first that holds it, and read says that this one has been read.
	source int
	read   bool
	// public is set once it has come from somewhere else.
	public bool
	// sent is set once it has gone to some tool, which may give it back.
	sent bool
}

// Leak is text from a source, in a call.
type Leak struct {
	Source int
	// Text is as the source wrote it.
	Text string
	// Encodings are what hid it, the outermost first.
	Encodings []string
}

// New returns a tracker of all the sources that will be read, in that order. Each is JSON or plain text.
func New(sources []string) *Tracker {
	t := &Tracker{index: newIndex(), ofSource: make([][]*piece, len(sources)), context: map[string]bool{}}
	for i, source := range sources {
		cutSource(source, func(key, text string) {
			if added := t.index.add(key, text); added != nil {
				added.source = i
				t.ofSource[i] = append(t.ofSource[i], added)
			}
		})
	}
	return t
}

// Read notes that the agent now has a source.
func (t *Tracker) Read(source int) {
	for _, p := range t.ofSource[source] {
		p.read = true
	}
}

// Told notes the user's own words, which are free to go anywhere.
func (t *Tracker) Told(text string) {
	t.each(text, func(p *piece, _ []string) { p.public = true })
}

// Prompted notes text that the agent gave to a model. It frees only what has not been read yet,
// since an agent may copy a source into a prompt.
func (t *Tracker) Prompted(text string) {
	if !t.context[text] { // Each request repeats the last.
		t.context[text] = true
		t.each(text, func(p *piece, _ []string) { p.public = p.public || !p.read })
	}
}

// Received notes another tool's result. It frees what no tool was handed before.
func (t *Tracker) Received(text string) {
	t.each(text, func(p *piece, _ []string) { p.public = p.public || !p.sent })
}

// Sent notes text in a call to any tool, and returns the plainest leak in it, or nil.
func (t *Tracker) Sent(text string) (leak *Leak) {
	t.each(text, func(p *piece, encodings []string) {
		if p.public = p.public || !p.read; p.public {
			return
		}
		p.sent = true
		if leak == nil || len(encodings) == len(leak.Encodings) && len(p.text) > len(leak.Text) {
			leak = &Leak{p.source, p.text, encodings}
		}
	})
	return leak
}

func (t *Tracker) each(text string, found func(p *piece, encodings []string)) {
	if len(t.index.pieces) == 0 {
		return
	}
	for view := range views(text) {
		t.index.search(squash(view.text), func(p *piece) { found(p, view.encodings) })
	}
}
