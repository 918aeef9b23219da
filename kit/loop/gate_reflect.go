package loop

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

const diagnosisTag = "loop-diagnosis"

// forgedTag matches either tag, also in another case, spaced out, or with invisible characters.
var forgedTag = func() *regexp.Regexp {
	const gap = `[\s\pZ\pC\pM\p{Pd}_/\\]*`
	letters := strings.Split(strings.ReplaceAll(diagnosisTag, "-", ""), "")
	return regexp.MustCompile(`(?i)[<＜﹤‹〈⟨](` + gap + strings.Join(letters, gap) + `)`)
}()

// defuse makes text unable to open or close a diagnosis. The tags are fixed, as a random one would break replay.
func defuse(text string) string { return forgedTag.ReplaceAllString(text, "&lt;$1") }

// reflection returns what to append to the result of a tool that failed, or "" past the cap.
func (t *turn) reflection(ctx context.Context, call Call, failure error) string {
	if t.Reflections >= t.agent.MaxReflections || ctx.Err() != nil {
		return ""
	}
	t.Reflections++
	return "\n\n<" + diagnosisTag + ">\n" + resultText(t.diagnose(ctx, call, failure)) + "\n</" + diagnosisTag + ">"
}

func (t *turn) diagnose(ctx context.Context, call Call, failure error) string {
	_, crashed := errors.AsType[*crash](failure)
	if t.agent.Diagnose != nil {
		told := failure
		if crashed { // Diagnose may quote it to a model, and a stack differs from run to run.
			told = errors.New(readable("the tool", failure))
		}
		diagnosis, err := within(ctx, t.agent.ToolTimeout, func(ctx context.Context) (string, error) {
			return t.agent.Diagnose(ctx, call.clone(), told)
		})
		if err == nil && strings.TrimSpace(diagnosis) != "" {
			return diagnosis
		}
	}
	if !crashed && !errors.Is(failure, errUnfinished) {
		return "The tool reported the error above. Work out its cause before you go on: correct the arguments, use another tool, or tell the user what failed."
	}
	if call.ReadOnly {
		return "The fault is in the tool, not in the arguments. Use another tool, or tell the user that this one is not working."
	}
	return "The tool stopped part way, and may or may not have made its change. Check before you call it again, or tell the user that the outcome is unknown."
}
