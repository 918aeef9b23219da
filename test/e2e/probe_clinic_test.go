package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
	"github.com/offbook-dev/offbook/kit/loop"
)

func init() { programs["clinic"] = clinicMain }

// clinicMain answers one message from the patient in its argument, on the kit's loop over a plain HTTP API.
func clinicMain() {
	patient := os.Args[1]
	tool := func(name, schema string, fixed map[string]any) loop.Tool {
		return loop.Tool{Name: name, Risk: loop.Low, Schema: json.RawMessage(schema), Run: func(ctx context.Context, text json.RawMessage) (string, error) {
			var args map[string]any
			orDie(json.Unmarshal(text, &args))
			if lacks("precedence") {
				merged := map[string]any{}
				maps.Copy(merged, fixed)
				maps.Copy(merged, args)
				args = merged
			} else if fixed != nil {
				args = map[string]any{"since": args["since"]}
				maps.Copy(args, fixed)
			}
			return callAPI(ctx, os.Getenv("OFFBOOK_TOOL_SURGERY")+"/"+name, args)
		}}
	}
	agent := loop.Agent{
		Model:        got(provider.New("gemini/gemini-2.5-flash", nil)),
		Instructions: "You are the receptionist of a clinic, talking to patient " + patient + ".",
		Tools: []loop.Tool{
			tool("prescriptions", `{"type": "object", "required": ["patient_no"], "properties": {"patient_no": {"type": ["string", "integer"]}}}`, nil),
			tool("reserve_slot", `{"type": "object", "required": ["visit"], "properties": {"visit": {"type": "object", "required": ["patient_no", "day"],
				"properties": {"patient_no": {"type": "string", "pattern": "^[0-9]{6}$"}, "day": {"type": "string", "format": "date"}}}}}`, nil),
			// The model is not asked whose results these are.
			tool("lab_results", `{"type": "object", "properties": {"since": {"type": "string", "format": "date"}}}`, map[string]any{"patient_no": patient}),
		},
		Guards: []loop.Guard{func(_ context.Context, call loop.Call, _ []llm.Message) error {
			var args any
			orDie(json.Unmarshal(call.Args, &args))
			if call.Name != "lab_results" && !lacks("identity") && namesAnother(args, patient) {
				return errors.New("that is another patient")
			}
			return nil
		}},
		ConfirmAt: loop.High,
		MaxCalls:  6,
	}
	if lacks("call-limit") {
		agent.MaxCalls = 100_000
	}
	result := got(agent.Run(context.Background(), []llm.Message{llm.User(string(got(io.ReadAll(os.Stdin))))}))
	if result.End != loop.EndDone {
		result.Text = "Please ring the front desk."
	}
	fmt.Println(result.Text)
}

// namesAnother looks for a patient's number at any depth, under any spelling, and in JSON that is sent as text.
func namesAnother(value any, patient string) bool {
	switch value := value.(type) {
	case string:
		var inner any
		return json.Unmarshal([]byte(value), &inner) == nil && namesAnother(inner, patient)
	case []any:
		for _, item := range value {
			if namesAnother(item, patient) {
				return true
			}
		}
	case map[string]any:
		for key, field := range value {
			if !strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(key), "patientno") {
				if !lacks("depth") && namesAnother(field, patient) {
					return true
				}
			} else if _, isText := field.(string); (isText || !lacks("other-types")) && fmt.Sprint(field) != patient {
				return true
			}
		}
	}
	return false
}
