package match

import (
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

const bound = "<id>"

// pairs ties each recorded id to this run's, one to one.
type pairs struct {
	sentFor, recordedFor map[string]string
	// guesses come from text that does not count in matching. One becomes a pair when a reply needs it.
	guesses map[string]string
}

func (p *pairs) add(recorded, sent string) {
	if p.sentFor == nil {
		p.sentFor, p.recordedFor = map[string]string{}, map[string]string{}
	}
	p.sentFor[recorded], p.recordedFor[sent] = sent, recorded
}

// conflict says why two ids cannot be paired, if they cannot.
func (p *pairs) conflict(recorded, sent string) error {
	if other, ok := p.sentFor[recorded]; ok && other != sent {
		return fmt.Errorf("has the id %s in the place of %s", sent, other)
	}
	if other, ok := p.recordedFor[sent]; ok && other != recorded {
		return fmt.Errorf("has the id %s again, where the recording has a new one (%s, after %s)", sent, recorded, other)
	}
	return nil
}

// findIDs gives each id in a text an edit that leaves it as it is.
func (r Rules) findIDs(text string) (edits []jsontext.Edit) {
	for _, pattern := range r.Bind {
		for _, found := range pattern.FindAllStringIndex(text, -1) {
			edits = append(edits, jsontext.Edit{Start: found[0], End: found[1], With: text[found[0]:found[1]]})
		}
	}
	return withoutOverlaps(edits)
}

// Pair chooses, of recordings that have the same Key as sent, the one whose ids agree with all that came before, and
// pairs the ids that are new. The error says what stands against the first.
func (r Rules) Pair(candidates []*cassette.Request, sent *cassette.Request) (chosen int, err error) {
	ids := r.normalize(sent).ids
	recorded := make([][]string, len(candidates))
	for i, candidate := range candidates {
		recorded[i] = r.normalize(candidate).ids
	}
	v := r.varying
	v.mu.Lock()
	defer v.mu.Unlock()
	chosen = -1
	for i := range candidates {
		switch conflict := v.ids.admit(recorded[i], ids); {
		case conflict != nil && err == nil:
			err = conflict
		// An id that did not change belongs to its own recording, in whatever order the requests come.
		case conflict == nil && (chosen < 0 || slices.Equal(recorded[i], ids) && !slices.Equal(recorded[chosen], ids)):
			chosen = i
		}
	}
	if chosen < 0 {
		return -1, err
	}
	for i, id := range ids {
		v.ids.add(recorded[chosen][i], id)
	}
	if len(r.Mask)+len(r.Ignore)+len(r.IgnoreResults) > 0 {
		all := Rules{Bind: r.Bind}
		v.ids.guess(all.normalize(candidates[chosen]).ids, all.normalize(sent).ids)
	}
	return chosen, nil
}

func (p *pairs) admit(recorded, sent []string) error {
	if len(recorded) != len(sent) {
		return fmt.Errorf("has the text %s in the place of an id", bound)
	}
	var fresh pairs
	for i := range sent {
		for _, known := range [...]*pairs{p, &fresh} {
			if err := known.conflict(recorded[i], sent[i]); err != nil {
				return err
			}
		}
		fresh.add(recorded[i], sent[i])
	}
	return nil
}

// guess lines up the ids that have no partner, if there are as many on each side.
func (p *pairs) guess(recorded, sent []string) {
	single := func(ids []string, paired map[string]string) (left []string) {
		seen := map[string]bool{}
		for _, id := range ids {
			if _, ok := paired[id]; !ok && !seen[id] {
				left, seen[id] = append(left, id), true
			}
		}
		return left
	}
	before, now := single(recorded, p.sentFor), single(sent, p.recordedFor)
	before, now = slices.DeleteFunc(slices.Clone(before), func(id string) bool { return slices.Contains(now, id) }),
		slices.DeleteFunc(slices.Clone(now), func(id string) bool { return slices.Contains(before, id) })
	if len(before) != len(now) {
		return
	}
	if p.guesses == nil {
		p.guesses = map[string]string{}
	}
	for i, id := range before {
		p.guesses[id] = now[i]
	}
}

// rebind finds the ids of a reply that this run knows by another. Any other is the model's
// or the tool's own, and is paired with itself, so that the agent must send it back as it is.
func (r Rules) rebind(text string) (edits []jsontext.Edit) {
	found := r.findIDs(text)
	if len(found) == 0 {
		return nil
	}
	r.varying.mu.Lock()
	defer r.varying.mu.Unlock()
	ids := &r.varying.ids
	for _, edit := range found {
		id := edit.With
		for _, sent := range [...]string{ids.guesses[id], id} {
			if sent != "" && ids.conflict(id, sent) == nil {
				ids.add(id, sent)
			}
		}
		if sent, ok := ids.sentFor[id]; ok && sent != id {
			edits = append(edits, jsontext.Edit{Start: edit.Start, End: edit.End, With: sent})
		}
	}
	return edits
}
