package stats

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestWilsonHoldsItsShareAndIsTheMirrorOfItsOpposite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := float64(rapid.IntRange(1, 5000).Draw(t, "n"))
		k := float64(rapid.IntRange(0, int(n)).Draw(t, "k"))
		got, mirror := Wilson(k, n, 0.95), Wilson(n-k, n, 0.95)
		if got.Low < 0 || got.Low > k/n || got.High < k/n || got.High > 1 || !near(got.Low, 1-mirror.High) {
			t.Fatalf("%v, and its mirror %v", got, mirror)
		}
		more, surer := Wilson(4*k, 4*n, 0.95), Wilson(k, n, 0.99)
		if more.High-more.Low >= got.High-got.Low || surer.Low > got.Low || surer.High < got.High {
			t.Fatalf("%v, with more cases %v, at 99%% %v", got, more, surer)
		}
		// Each bound is the share at which the score test just rejects.
		if p := got.Low; k > 0 && math.Abs((k/n-p)/math.Sqrt(p*(1-p)/n)-1.959963985) > 1e-6 {
			t.Fatalf("%v is not where z is 1.96", p)
		}
	})
}

func TestRepeatsCountForAsMuchAsTheyDiffer(t *testing.T) {
	if got, want := ShareInterval([]float64{1, 1, 0, 0}, 20, 0.95), Wilson(2, 4, 0.95); got != want {
		t.Errorf("repeats that agree gave %v, want %v", got, want)
	}
	if got, want := ShareInterval([]float64{0.4, 0.6, 0.4, 0.6}, 20, 0.95), Wilson(10, 20, 0.95); got != want {
		t.Errorf("repeats like coin tosses gave %v, want %v", got, want)
	}
}

func TestMeanIntervalIsStudents(t *testing.T) {
	// t is 2.776445105 for four degrees of freedom.
	if got := MeanInterval([]float64{1, 2, 3, 4, 5}, 0.95); !near(got.High, 3+2.7764451052*math.Sqrt(0.5)) || !near(got.Low, 6-got.High) {
		t.Errorf("got %v", got)
	}
}

func TestKappaDoesNotDependOnWhoIsFirstOrOnNamesOrOnScale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 5).Draw(t, "classes")
		names := rapid.Permutation([]int{0, 1, 2, 3, 4}[:n]).Draw(t, "names")
		c, turned, renamed, tripled, perfect, chance := NewConfusion(n, n), NewConfusion(n, n), NewConfusion(n, n), NewConfusion(n, n), NewConfusion(n, n), NewConfusion(n, n)
		for i := range n {
			for j := range n {
				count := float64(rapid.IntRange(0, 30).Draw(t, "count"))
				c[i][j], turned[j][i], renamed[names[i]][names[j]], tripled[i][j] = count, count, count, 3*count
				perfect[i][i], chance[i][j] = count+1, float64((i+1)*(names[j]+2))
			}
		}
		for _, weight := range []Weight{Plain, Linear, Quadratic} {
			of := func(c Confusion) float64 {
				kappa, _ := c.Kappa(weight)
				return kappa
			}
			if k := of(c); k > 1 || k < -1-Epsilon || !near(k, of(turned)) || !near(k, of(tripled)) || of(perfect) != 1 || !near(of(chance), 0) {
				t.Fatalf("kappa %v, turned %v, tripled %v, perfect %v, by chance %v", k, of(turned), of(tripled), of(perfect), of(chance))
			}
		}
		a, _ := c.Kappa(Plain)
		if b, _ := renamed.Kappa(Plain); !near(a, b) {
			t.Fatalf("%v became %v under other names", a, b)
		}
	})
}

func means(before, after []int) Paired {
	p := Paired{Scorer: Averaged}
	for i := range before {
		p.Base, p.New = append(p.Base, Value(float64(before[i])/5)), append(p.New, Value(float64(after[i])/5))
	}
	return p
}

func TestPermutationCountsEverySwap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 10).Draw(t, "n")
		passes := rapid.SliceOfN(rapid.IntRange(0, 5), n, n)
		before, after := passes.Draw(t, "before"), passes.Draw(t, "after")
		sum := func(swaps int) (total int) {
			for i := range n {
				total += (after[i] - before[i]) * (1 - 2*(swaps>>i&1))
			}
			return total
		}
		want := 0.0
		for swaps := range 1 << n {
			if sum(swaps) <= sum(0) {
				want += 1 / float64(int(1)<<n)
			}
		}
		got := means(before, after).Permutation()
		if !near(got.Drop, want) || got.Drop+got.Rise < 1 {
			t.Fatalf("got %v, want a drop's p of %v", got, want)
		}
		if reversed := means(after, before).Permutation(); !near(reversed.Rise, got.Drop) {
			t.Fatalf("%v, and with the runs exchanged %v", got, reversed)
		}
		if padded := means(append([]int{3, 0}, before...), append([]int{3, 0}, after...)).Permutation(); !near(padded.Drop, got.Drop) {
			t.Fatalf("%v, and with unchanged cases %v", got, padded)
		}
		if worse := means(append([]int{5}, before...), append([]int{0}, after...)).Permutation(); worse.Drop > got.Drop+Epsilon {
			t.Fatalf("%v, and with one more case broken %v", got, worse)
		}
	})
}

func TestASampledPIsRepeatableInAnyOrderAndNearTheExactOne(t *testing.T) {
	var before, after []int
	for i := range 400 {
		before, after = append(before, i%6), append(after, (i*i+i/7)%6)
	}
	got := means(before, after).Permutation()
	// The exact distribution of the sum of the differences, with each sign at random.
	chances, seen := map[int]float64{0: 1}, 0
	for i := range before {
		next := map[int]float64{}
		for sum, chance := range chances {
			next[sum+after[i]-before[i]] += chance / 2
			next[sum-after[i]+before[i]] += chance / 2
		}
		chances, seen = next, seen+after[i]-before[i]
	}
	want := 0.0
	for sum, chance := range chances {
		if sum <= seen {
			want += chance
		}
	}
	slices.Reverse(before)
	slices.Reverse(after)
	if again := means(before, after).Permutation(); again != got || got.Drop == want || math.Abs(got.Drop-want) > 5*math.Sqrt(want/Resamples) {
		t.Errorf("got %v and then %v, want about %v", got, again, want)
	}
}
