package broadband

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Money is in pence. JSON has it in pounds, as people and models write it.
type Money int64

// Pound is 100 pence.
const Pound Money = 100

// ParseMoney reads a number of pounds. It never rounds.
func ParseMoney(pounds string) (Money, error) {
	value, err := strconv.ParseFloat(pounds, 64)
	pence := math.Round(value * 100)
	if err != nil || value < 0 || value > 1e6 || pence/100 != value {
		return 0, errors.New("an amount is a number of pounds, from 0 to a million, with at most two decimals")
	}
	return Money(pence), nil
}

func (m Money) String() string { return fmt.Sprintf("£%d.%02d", m/Pound, m%Pound) }

// MarshalJSON writes pounds.
func (m Money) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(m)/100, 'f', -1, 64), nil
}

// UnmarshalJSON reads pounds.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMoney(string(data))
	return err
}

// Date is a day such as 2026-04-01, so dates sort as text.
type Date string

// DateOf returns the day of t.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time returns the start of the day in UTC, or the zero time for no date.
func (d Date) Time() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d))
	return t
}

// Long writes the date for a customer.
func (d Date) Long() string { return d.Time().Format("2 January 2006") }

// UnmarshalText refuses what is not a day of the calendar.
func (d *Date) UnmarshalText(text []byte) error {
	if Date(text).Time().IsZero() {
		return errors.New("a date is written as YYYY-MM-DD")
	}
	*d = Date(text)
	return nil
}
