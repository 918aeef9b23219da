package jsontext

import (
	"strconv"
	"strings"
)

// CanonicalNumber gives 1, 1.0 and 10e-1 one spelling. It works on the digits,
// because a float would make large ids equal.
func CanonicalNumber(raw string) string {
	const mostZeros = 30
	if raw != "-0" && len(raw) <= mostZeros && !strings.ContainsAny(raw, ".eE") {
		return raw
	}
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(raw), "e")
	exponent := 0
	if hasExponent {
		parsed, err := strconv.ParseInt(exponentText, 10, 30)
		if err != nil {
			return raw
		}
		exponent = int(parsed)
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	sign := mantissa[:len(mantissa)-len(unsigned)]
	whole, fraction, _ := strings.Cut(unsigned, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	exponent += len(padded) - len(digits) - len(fraction)
	switch point := len(digits) + exponent; {
	case digits == "":
		return "0"
	case exponent > mostZeros || point < -mostZeros:
		return sign + digits + "e" + strconv.Itoa(exponent)
	case exponent >= 0:
		return sign + digits + strings.Repeat("0", exponent)
	case point > 0:
		return sign + digits[:point] + "." + digits[point:]
	default:
		return sign + "0." + strings.Repeat("0", -point) + digits
	}
}
