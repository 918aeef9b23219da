package capability

import (
	"context"
	"encoding/json"
	"reflect"
	"testing"
	"time"
	"unsafe"
)

type embedded struct{ Inner []string }

type record struct {
	embedded
	Pointer *string
	Rows    [][]string
	Array   [1]*string
	Map     map[string][]string
	Raw     json.RawMessage
	Nil     []string
	When    time.Time
	private struct{ when [1]time.Time }
	Self    *record
}

func newRecord() *record {
	r := &record{
		embedded: embedded{[]string{"a"}}, Pointer: new("a"), Rows: [][]string{{"a"}, {}}, Array: [1]*string{new("a")},
		Map: map[string][]string{"k": {"a"}}, Raw: []byte("1"), When: time.Unix(1, 0),
	}
	r.Self, r.private.when[0] = r, r.When
	return r
}

func (r *record) spoil() {
	r.Inner[0], *r.Pointer, r.Rows[0][0], *r.Array[0], r.Map["k"][0], r.Raw[0] = "x", "x", "x", "x", "x", 'x'
	r.Map["new"], r.Self.When = nil, time.Time{}
}

func TestNothingIsSharedAcrossAFieldOrATool(t *testing.T) {
	check := func(where string, r *record) {
		if !reflect.DeepEqual(r, newRecord()) {
			t.Errorf("%s: got %+v", where, r)
		}
	}
	in, out := NewField[*record]("in"), NewField[*record]("out")
	given, cached := newRecord(), newRecord()
	tool := NewTool("tool", ToolOptions{}, func(_ context.Context, arg *record) (*record, error) {
		arg.spoil()
		return cached, nil
	})
	result, err := build(t, Spec{Inputs: fields{in}, Steps: chain(Step{
		Reads: fields{in}, Writes: fields{out}, Calls: tools{tool},
		Run: func(ctx context.Context, s *Scope) (string, error) {
			given.spoil()
			in.Get(s).spoil()
			mine := in.Get(s)
			got, err := tool.Call(ctx, s, mine)
			got.spoil()
			check("an input, a read or a tool's argument", mine)
			out.Set(s, mine)
			mine.spoil()
			return End, err
		},
	})}).Run(t.Context(), in.With(given))
	if err != nil {
		t.Fatal(err)
	}
	check("a tool's result", cached)
	first, _ := out.From(result)
	first.spoil()
	second, _ := out.From(result)
	check("a write or a result", second)
}

func TestCloneKeepsTheShapeOfAValue(t *testing.T) {
	type (
		list []list
		tree map[string]tree
		odd  struct {
			List        list
			Tree        tree
			Short, Long []int
			Keys        map[*int]int
		}
	)
	numbers := []int{1, 2, 3}
	value := odd{make(list, 1), tree{}, numbers[:1], numbers[:2], map[*int]int{&numbers[0]: 5}}
	value.List[0], value.Tree["self"] = value.List, value.Tree
	if err := copyable(reflect.TypeOf(value)); err != nil {
		t.Fatal(err)
	}
	got := clone(value)
	got.Tree["new"] = nil
	if &got.List[0] != &got.List[0][0] || &got.List[0] == &value.List[0] || len(got.Tree["self"]) != 2 || len(value.Tree) != 1 {
		t.Error("a cycle was not copied as a cycle")
	}
	if cap(got.Short) != 1 || !reflect.DeepEqual(got.Long, []int{1, 2}) {
		t.Errorf("got %v and %v", got.Short, got.Long)
	}
	if _, shared := got.Keys[&numbers[0]]; shared || len(got.Keys) != 1 {
		t.Error("a key is shared or lost")
	}
}

func TestTypesThatCannotBeCopied(t *testing.T) {
	type hidden struct{ list [1][]int }
	type names []string
	for want, value := range map[string]any{
		"the interface type interface {}":               map[string]any{},
		"the interface type error":                      map[error]int{},
		"the func type func()":                          []struct{ F func() }{},
		"the chan type chan int":                        &[1]chan int{},
		"type unsafe.Pointer":                           unsafe.Pointer(nil),
		"the unexported field list of capability.hidde": struct{ H hidden }{hidden{list: [1][]int{}}},
		"the unexported field embedded":                 struct{ *embedded }{},
		"the unexported field names":                    struct{ names }{},
		"the unexported field named":                    struct{ named embedded }{},
	} {
		wantError(t, copyable(reflect.TypeOf(value)), want)
	}
}
