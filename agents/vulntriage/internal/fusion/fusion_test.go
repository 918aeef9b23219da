package fusion

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func same(a, b Hit[string]) bool { return a.ID == b.ID && math.Abs(a.Score-b.Score) <= 1e-12 }

func TestAgreementBeatsOneFirstPlaceAndARepeatEarnsNothing(t *testing.T) {
	got := Fuse(2, []string{"z", "b", "z"}, []string{"a", "b"})
	if want := []Hit[string]{{"b", 0.5}, {"a", 1.0 / 3}, {"z", 1.0 / 3}}; !slices.EqualFunc(got, want, same) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCorpusReference(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder that holds stats/")
	}
	var reference struct {
		RRF struct {
			Cases []struct {
				Name  string
				Input struct {
					Rankings [][]string
					K        int
				}
				Expected []Hit[string]
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(corpus, "stats", "reference.json"))
	if err == nil {
		err = json.Unmarshal(text, &reference)
	}
	if err != nil || len(reference.RRF.Cases) != 8 {
		t.Fatalf("read %d cases: %v", len(reference.RRF.Cases), err)
	}
	for _, c := range reference.RRF.Cases {
		if got := Fuse(c.Input.K, c.Input.Rankings...); !slices.EqualFunc(got, c.Expected, same) {
			t.Errorf("%s: got %v, want %v", c.Name, got, c.Expected)
		}
	}
}
