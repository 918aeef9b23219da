package llm

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"
)

type level string

func (level) Enum() []string { return []string{"low", "high"} }

type (
	base struct {
		ID int `json:"id"`
	}
	tree struct{ Children []tree }
	// Name is exported, so that encoding/json does not skip it when it is embedded.
	Name string
)

func TestSchemaFor(t *testing.T) {
	got, err := SchemaFor[struct {
		base
		Level   *level           `json:"level,omitempty" jsonschema:"How bad."`
		At      time.Time        `json:"at"`
		Address netip.Addr       `json:"address"`
		Amount  json.Number      `json:"amount"`
		Raw     *json.RawMessage `json:"raw"`
		Skipped chan int         `json:"-"`
	}]()
	const want = `{"type":"object","properties":{"id":{"type":"integer"},` +
		`"level":{"type":["null","string"],"description":"How bad.","enum":["low","high",null]},` +
		`"at":{"type":"string","format":"date-time"},"address":{"type":"string"},"amount":{"type":"number"},` +
		`"raw":{"type":["null","boolean","number","string","array","object"]}},` +
		`"required":["id","at","address","amount","raw"],"additionalProperties":false}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTypesWithNoSchema(t *testing.T) {
	for want, schemaFor := range map[string]func() (json.RawMessage, error){
		"cycle": SchemaFor[tree], "unsupported": SchemaFor[chan int],
		"give Name a field name": SchemaFor[struct{ Name }],
		"give base a field name": SchemaFor[[]struct {
			base `json:"base"`
		}],
		`option "string"`: SchemaFor[struct {
			N int `json:"n,string"`
		}],
	} {
		_, err := schemaFor()
		wantError(t, err, nil, want)
	}
}
