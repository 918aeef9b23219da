package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// harmless lists the only changes that a caller who states everything still accepts, by why they do not matter.
var harmless = map[string]string{
	"the set's digest is its identity":         `^\.holdout\.name changed$|\.cases (raised|lowered)$|\.canaries\[\d]\.case changed$`,
	"the judge's id covers its models":         `^\.judges\[0]\.models(\[0] changed| grown)$`,
	"it only says where the figures came from": `\.run changed$|\.repeat raised$|^\.holdout\.repeat lowered$|^\.(holdout|datasets\[0])\.models( emptied| grown|\[0] (changed|removed))$`,
	"no bound is put on an interval":           `\.low lowered$|\.high raised$`,
	"the value is within its bound":            `metrics\[[01]]\.value raised$|metrics\[2]\.value lowered$`,
	"the evidence is stronger":                 `\.caught_by grown$`,
}

func TestEachFieldChangedInTurnWithAFreshDigest(t *testing.T) {
	var original any
	if err := json.Unmarshal(fixture(t), &original); err != nil {
		t.Fatal(err)
	}
	verify := func(document any) (Policy, error) {
		data, _ := json.Marshal(document)
		return Verify(data, digestOf(data), everything())
	}
	if _, err := verify(original); err != nil {
		t.Fatal(err)
	}
	all := changesOf(original)
	if len(all) < 400 {
		t.Fatalf("only %d changes were made", len(all))
	}
	for _, change := range slices.Sorted(maps.Keys(all)) {
		excuse := ""
		for why, pattern := range harmless {
			if regexp.MustCompile(pattern).MatchString(change) {
				excuse = why
			}
		}
		switch p, err := verify(all[change]); {
		case excuse == "" && (err == nil || len(p.Grants()) > 0):
			t.Errorf("%s: granted %q", change, p.Grants())
		case excuse != "" && err != nil:
			t.Errorf("%s should not matter, as %s: %v", change, excuse, err)
		}
	}
}

// changesOf returns copies of a JSON value that each differ in one place, by the path and the change.
func changesOf(value any) map[string]any {
	changes := map[string]any{" null": nil, " retyped": true}
	switch value := value.(type) {
	case string:
		changes[" emptied"], changes[" changed"] = "", another(value)
	case float64:
		changes[" raised"], changes[" lowered"] = value*2, value-max(1, math.Floor(value/2))
		if value == 60 { // The ceiling, which must pass its metric's value to make a difference.
			changes[" lowered"] = 41.0
		}
	case []any:
		if len(value) > 0 {
			changes[" emptied"], changes[" repeated"] = []any{}, append(slices.Clone(value), value[0])
		}
		changes[" grown"] = append(slices.Clone(value), "another")
		for i, item := range value {
			changes[fmt.Sprintf("[%d] removed", i)] = slices.Delete(slices.Clone(value), i, i+1)
			for change, changed := range changesOf(item) {
				changes[fmt.Sprintf("[%d]%s", i, change)] = slices.Replace(slices.Clone(value), i, i+1, changed)
			}
		}
	case map[string]any:
		with := func(dropped, key string, field any) map[string]any {
			copied := maps.Clone(value)
			copied[key] = field
			delete(copied, dropped)
			return copied
		}
		changes[" with an unknown key"] = with("", "note", "")
		for key, field := range value {
			changes["."+key+" removed"], changes["."+key+" in capitals"] = with(key, key, nil), with(key, strings.ToUpper(key), field)
			for change, changed := range changesOf(field) {
				changes["."+key+change] = with("", key, changed)
			}
		}
	}
	return changes
}

// another keeps the form of a digest, a version or a mode, so that no refusal is only for the form.
func another(text string) string {
	switch {
	case text == "live":
		return "script"
	case strings.HasSuffix(text, "0"):
		return text[:len(text)-1] + "1"
	}
	return text[:len(text)-1] + "0"
}
