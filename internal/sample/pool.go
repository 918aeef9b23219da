package sample

import "strings"

const (
	mostKnown   = 16 // for each name
	deepestPool = 32
)

// Pool holds values that are known to mean something, by the names of their fields. The zero Pool is empty.
// Reading it is safe for concurrent use, and Add is not.
type Pool struct{ values map[string][]any }

// Add learns a value under a name, which may be "", and every field inside it. Earlier values are preferred.
func (p *Pool) Add(name string, value any) { p.add(loosely(name), value, deepestPool) }

func (p *Pool) add(name string, value any, depth int) {
	if value == nil || value == "" || depth == 0 {
		return
	}
	if list, ok := value.([]any); ok {
		for _, item := range list {
			p.add(name, item, depth-1)
		}
		return
	}
	if known := p.values[name]; name != "" && len(known) < mostKnown && !holds(known, value) {
		if p.values == nil {
			p.values = map[string][]any{}
		}
		p.values[name] = append(known, value)
	}
	if text, ok := value.(string); ok && strings.IndexAny(strings.TrimSpace(text), "{[") == 0 {
		p.add("", Decode([]byte(text)), depth-1)
	}
	for _, key := range keys(objectOf(value)) {
		inner := objectOf(value)[key]
		if p.add(loosely(key), inner, depth-1); name != "" && loosely(key) == "id" { // {"orders": [{"id": 7}]} has an order_id
			p.add(strings.TrimSuffix(name, "s")+"id", inner, depth-1)
		}
	}
}

// Values returns those of a name in any spelling, with lists taken apart. The caller must not change them.
func (p *Pool) Values(name string) []any {
	if p == nil {
		return nil
	}
	return p.values[loosely(name)]
}

// suggest adds the values of the names that often mean the same: customer, customer_id and customer_ids.
func (p *Pool) suggest(name string) (values []any) {
	name = loosely(name)
	single := strings.TrimSuffix(name, "s")
	for _, related := range []string{name, single, strings.TrimSuffix(single, "id"), name + "id"} {
		for _, value := range p.Values(related) {
			if !holds(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

var wordBreaks = strings.NewReplacer("_", "", "-", "")

func loosely(name string) string { return wordBreaks.Replace(strings.ToLower(name)) }
