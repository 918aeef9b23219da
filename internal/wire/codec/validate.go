package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Validate refuses a message that could not be written without losing some of it.
func Validate(message llm.Message) error {
	switch message.Role {
	case llm.RoleSystem, llm.RoleUser, llm.RoleAssistant, llm.RoleTool:
	default:
		return fmt.Errorf("the role %q is not system, user, assistant or tool", message.Role)
	}
	for i, part := range message.Parts {
		if err := validatePart(message.Role, part); err != nil {
			return fmt.Errorf("part %d: %w", i+1, err)
		}
	}
	return nil
}

func validatePart(role llm.Role, part llm.Part) error {
	if (role == llm.RoleTool) != (part.Kind == llm.PartToolResult) {
		return errors.New("tool results, and nothing else, belong in messages of the role tool")
	}
	if part.Native != nil {
		if _, err := Parse(string(part.Native.JSON)); err != nil {
			return fmt.Errorf("cannot write its native form: %w", err)
		}
	}
	complete := true
	switch part.Kind {
	case llm.PartText, llm.PartReasoning, llm.PartRefusal:
	case llm.PartMedia:
		complete = part.Media != nil && !isEmpty(*part.Media)
	case llm.PartToolResult:
		complete = part.Result != nil && !slices.ContainsFunc(part.Result.Media, isEmpty)
	case llm.PartOpaque:
		complete = part.Native != nil
	case llm.PartToolCall, llm.PartProviderTool:
		if complete = part.Call != nil; complete && len(part.Call.Args) > 0 {
			if args, _ := Parse(string(part.Call.Args)); !args.IsObject() {
				return fmt.Errorf("the arguments of %q are not a JSON object of at most %d levels", part.Call.Name, MaxDepth)
			}
		}
	default:
		return fmt.Errorf("the kind %q is unknown", part.Kind)
	}
	if !complete {
		return fmt.Errorf("it is of the kind %s but lacks that content", part.Kind)
	}
	return nil
}

func isEmpty(media llm.Media) bool {
	return len(media.Data) == 0 && media.URL == "" && media.FileID == ""
}
