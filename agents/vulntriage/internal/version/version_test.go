package version

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

type failer interface{ Fatal(...any) }

func parse(t failer, ecosystem finding.Ecosystem, text string) Version {
	v, err := Parse(ecosystem, text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// ladders ascend. Spellings of one version are joined with a bar.
var ladders = map[finding.Ecosystem]string{
	finding.NPM: `0.0.0 0.9.0 0.10.0 1.0.0-0 1.0.0-2|1.0.0-02 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta|1.0.0beta
		1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1 1.0.0|v1.0.0|=1.0.0|1.0.0+build.5|1.0|1|01.00.0 1.0.1 99999999999999999999.0.0`,
	finding.PyPI: `0.dev0 0|0.0 0.0.1 0.9 0.10 1.0.dev0|1.0dev|1.0-dev.0 1.0.dev456 1.0a0|1.0a 1.0a1|1.0alpha1|1.0.A.1 1.0a2.dev456 1.0a12.dev456 1.0a12
		1.0a12.post0 1.0b1.dev456 1.0b2|1.0-beta_2 1.0b2.post345.dev456 1.0b2.post345 1.0rc1.dev456 1.0rc1|1.0c1|1.0pre1|1.0preview1
		1.0|1|v1.0.0|0!1.0|01.0 1.0+abc 1.0+abc.5|1.0+ABC-05 1.0+abc.10 1.0+abcd 1.0+b.a 1.0+5 1.0.post0.dev0 1.0.post0|1.0.post|1.0r
		1.0.post456.dev34 1.0.post456|1.0-456|1.0rev456 1.0.post456+a 1.0.0.1 1.0.15 1.1.dev1 99999999999999999999 1!0.1`,
	finding.Go: `0.0.0-20190308221718-c2843e01d9a2 v0.0.0-20200101000000-0123456789ab 0.1.0 0.1.1-0.20200101000000-0123456789ab 0.1.1
		go1.20|1.20.0 1.21.0-0 go1.21beta1 go1.21rc2|1.21rc2|1.21.0-rc.2 go1.21rc10 go1.21.0|1.21|go1.21.0-vendor 1.21.3-rc.1|go1.21.3rc1 go1.21.10
		2.0.0+incompatible|v2.0.0`,
}

func TestOrder(t *testing.T) {
	for ecosystem, ladder := range ladders {
		rung := map[string]int{}
		for i, spellings := range strings.Fields(ladder) {
			for text := range strings.SplitSeq(spellings, "|") {
				rung[text] = i
			}
		}
		for a := range rung {
			for b := range rung {
				if got, err := Compare(ecosystem, a, b); err != nil || got != cmp.Compare(rung[a], rung[b]) {
					t.Errorf("%s: Compare(%s, %s) = %d, %v", ecosystem, a, b, got, err)
				}
			}
		}
	}
}

func TestWhatIsNoVersion(t *testing.T) {
	for _, ecosystem := range finding.Ecosystems {
		for _, text := range []string{"", "latest", "1..2", "1.2.x", "1.0.0-a..b", "^1.0.0", "1.0.0+", strings.Repeat("1", longest+1)} {
			_, first := Compare(ecosystem, text, "1.0.0")
			_, second := Compare(ecosystem, "1.0.0", text)
			if first == nil || second == nil {
				t.Errorf("%s takes %q", ecosystem, text)
			}
		}
		if text := strings.Repeat("1", longest); parse(t, ecosystem, " "+text+"\n").String() != text {
			t.Errorf("%s does not keep the text", ecosystem)
		}
	}
	if _, err := Parse("Maven", "1.0.0"); err == nil {
		t.Error("an unknown ecosystem has versions")
	}
}

var forms = map[finding.Ecosystem]*rapid.Generator[string]{
	finding.NPM:  rapid.StringMatching(`[0-2]\.[0-2]\.[0-2](-(0|1|a|b)(\.(1|10|a))?)?`),
	finding.Go:   rapid.StringMatching(`v?[0-2]\.[0-2]\.[0-2](-0\.202[01]0101000000-abcdefabcdef|-rc\.1)?(\+incompatible)?`),
	finding.PyPI: rapid.StringMatching(`(1!)?[0-2](\.[0-2]){0,3}((a|b|rc)[01])?(\.post[01])?(\.dev[01])?(\+(a|1))?`),
}

func TestOrderIsTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ecosystem := rapid.SampledFrom(finding.Ecosystems).Draw(t, "ecosystem")
		var versions []Version
		for _, text := range rapid.SliceOfN(forms[ecosystem], 3, 12).Draw(t, "versions") {
			versions = append(versions, parse(t, ecosystem, text))
		}
		slices.SortFunc(versions, Version.Compare)
		for i, a := range versions {
			for _, b := range versions[i:] {
				if a.Compare(b) > 0 || a.Compare(b) != -b.Compare(a) {
					t.Fatalf("%v and %v are out of order in %v", a, b, versions)
				}
			}
		}
	})
}

func TestReleasesOrderAsNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ecosystem := rapid.SampledFrom(finding.Ecosystems).Draw(t, "ecosystem")
		release := rapid.SliceOfN(rapid.Uint64(), 3, 3)
		a, b := release.Draw(t, "a"), release.Draw(t, "b")
		text := func(r []uint64) string { return fmt.Sprintf("%d.%d.%d", r[0], r[1], r[2]) }
		if got, err := Compare(ecosystem, text(a), text(b)); err != nil || got != slices.Compare(a, b) {
			t.Fatalf("got %d, %v", got, err)
		}
	})
}

func TestNextAddsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0189]{1,25}`).Draw(t, "digits")
		want, _ := new(big.Int).SetString(digits, 10)
		if got := number(digits).next().String(); got != want.Add(want, big.NewInt(1)).String() {
			t.Fatalf("got %s", got)
		}
	})
}
