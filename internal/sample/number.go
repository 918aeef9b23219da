package sample

import (
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

// longestNumber is in characters, and bounds the exponent too. It is above what a float64 holds.
const longestNumber = 400

// rational returns a number's exact value, or nil.
func rational(value any) *big.Rat {
	number, _ := value.(json.Number)
	if number == "" || len(number) > longestNumber {
		return nil
	}
	if _, exponent, ok := strings.Cut(strings.ToLower(string(number)), "e"); ok {
		if n, err := strconv.Atoi(exponent); err != nil || n < -longestNumber || n > longestNumber {
			return nil
		}
	}
	exact, _ := new(big.Rat).SetString(string(number))
	return exact
}

func numberOf(n *big.Rat) json.Number {
	places, _ := n.FloatPrec()
	return json.Number(n.FloatString(places))
}

func whole(n int64) *big.Rat { return big.NewRat(n, 1) }

func sum(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }

// bound returns the tighter of a form's two bounds on one side: -1 for below, and 1 for above. It may be nil.
func (f form) bound(side int) (at *big.Rat, exclusive bool) {
	closed, open := rational(f.words["minimum"]), rational(f.words["exclusiveMinimum"])
	if side > 0 {
		closed, open = rational(f.words["maximum"]), rational(f.words["exclusiveMaximum"])
	}
	if open != nil && (closed == nil || open.Cmp(closed) != side) {
		return open, true
	}
	return closed, false
}

func (f form) beyond(side int, n *big.Rat) bool {
	at, exclusive := f.bound(side)
	return at != nil && (n.Cmp(at) == side || exclusive && n.Cmp(at) == 0)
}

func (f form) admitsNumber(n *big.Rat) bool {
	if n == nil || f.beyond(-1, n) || f.beyond(1, n) {
		return false
	}
	step := f.step()
	return step == nil || new(big.Rat).Quo(n, step).IsInt()
}

// step returns what every value is a multiple of, or nil.
func (f form) step() *big.Rat {
	step := rational(f.words["multipleOf"])
	switch {
	case step != nil && step.Sign() <= 0:
		return nil
	case f.kind != "integer":
		return step
	case step == nil:
		return whole(1)
	}
	return new(big.Rat).SetInt(step.Num())
}

// near returns a valid number that is close to target, and round if it can be.
func (f form) near(target *big.Rat) (json.Number, bool) {
	for _, side := range []int{-1, 1} {
		if f.beyond(side, target) {
			target, _ = f.bound(side)
		}
	}
	if f.admitsNumber(target) {
		return numberOf(target), true
	}
	steps := []*big.Rat{f.step()}
	if steps[0] == nil {
		steps = []*big.Rat{whole(1), big.NewRat(1, 100), big.NewRat(1, 1e6), big.NewRat(1, 1e18)}
	}
	for _, step := range steps {
		ratio := new(big.Rat).Quo(target, step)
		below := new(big.Rat).SetInt(new(big.Int).Div(ratio.Num(), ratio.Denom()))
		for _, offset := range []int64{1, 0, -1} {
			if n := new(big.Rat).Mul(sum(below, whole(offset)), step); f.admitsNumber(n) {
				return numberOf(n), true
			}
		}
	}
	return "", false
}
