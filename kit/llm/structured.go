package llm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// ErrOutput is wrapped by the error of GenerateAs when the model answered, but gave no valid value.
var ErrOutput = errors.New("the model gave no valid output")

// GenerateAs asks for a reply of T's schema, in place of any request.Output, and returns its value.
//
// The reply must fit the schema (see SchemaFor), pass T's method Validate() error if it has one,
// and pass each of the checks. If it does not, the model is told why and asked once more. A second
// such reply, a refusal, a tool call and a reply that was cut off are ErrOutput. Both calls are
// metered, and both go to request.OnDelta.
//
// A T that is no JSON object is asked for as {"value": ...}. A T that holds a map or an interface
// is asked for without OpenAI's strict mode, and Anthropic refuses it.
func GenerateAs[T any](ctx context.Context, c Client, request Request, checks ...func(T) error) (T, error) {
	var none T
	form, err := formOf(reflect.TypeFor[T]())
	if err != nil {
		return none, err
	}
	request.Output = form.output
	for retried := false; ; retried = true {
		reply, err := Metered(c).Generate(ctx, request)
		if err != nil {
			return none, err
		}
		if err := unanswered(reply); err != nil {
			return none, fmt.Errorf("%w: %w", ErrOutput, err)
		}
		value, reason := readAs(form, reply.Message.Text(), checks)
		if reason == nil {
			return value, nil
		}
		if retried {
			return none, fmt.Errorf("%w, in two tries: %w", ErrOutput, reason)
		}
		request.Messages = withCorrection(request, reply.Message, reason)
	}
}

// unanswered finds the replies that asking again would not mend.
func unanswered(reply *Response) error {
	isRefusal := func(part Part) bool { return part.Kind == PartRefusal }
	if reply.Stop == StopRefusal || slices.ContainsFunc(reply.Message.Parts, isRefusal) {
		return fmt.Errorf("it refused: %.200q", reply.Message.Text())
	}
	if reply.Stop == StopLength {
		return errors.New("its reply was cut off; raise MaxTokens")
	}
	if reply.Stop == StopPaused {
		return errors.New("it paused before the end of its reply")
	}
	if calls := reply.Message.ToolCalls(); len(calls) > 0 {
		return fmt.Errorf("it asked for the tool %.200q; set ToolChoice.None", calls[0].Name)
	}
	return nil
}

func readAs[T any](form *form, text string, checks []func(T) error) (T, error) {
	var value T
	if err := form.read(text, &value); err != nil {
		return value, err
	}
	// The method may be on *T, or T may itself be a pointer.
	for _, receiver := range []any{&value, value} {
		if validator, ok := receiver.(interface{ Validate() error }); ok {
			if err := validator.Validate(); err != nil {
				return value, err
			}
			break
		}
	}
	for _, check := range checks {
		if err := check(value); err != nil {
			return value, err
		}
	}
	return value, nil
}

// withCorrection repeats the schema in words, for the hosts that ignore it in a request.
func withCorrection(request Request, reply Message, reason error) []Message {
	history := slices.Clone(request.Messages)
	if strings.TrimSpace(reply.Text()) != "" { // Providers refuse an empty turn.
		history = append(history, reply)
	}
	const correction = "Your reply was not valid:\n%.4000s\n\nReply again, with only JSON that fits this schema:\n%s"
	return append(history, User(fmt.Sprintf(correction, reason, request.Output.Schema)))
}
