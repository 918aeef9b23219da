package suite

import (
	"bytes"
	_ "embed"
	"encoding/json"

	"github.com/offbook-dev/offbook/internal/check"
)

// schemaFrame lacks only the schema of a check, which package check keeps beside each kind.
//
//go:embed suite.schema.json
var schemaFrame []byte

// Schema returns the JSON Schema of a suite file, for editors.
func Schema() []byte {
	whole := bytes.Replace(schemaFrame, []byte(`{"$comment": "filled in by Schema"}`), check.Schema(), 1)
	var out bytes.Buffer
	if err := json.Indent(&out, whole, "", "  "); err != nil {
		panic("the suite's schema is not JSON: " + err.Error())
	}
	return out.Bytes()
}
