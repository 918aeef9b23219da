package stats

import "math"

// Confusion counts cases by true class, in rows, and by the class given to them, in columns. Columns past
// the last row hold answers that are no class: each is a miss for its true class, and a false alarm for none.
type Confusion [][]float64

// NewConfusion returns an empty matrix.
func NewConfusion(rows, columns int) Confusion {
	c := make(Confusion, rows)
	for i := range c {
		c[i] = make([]float64, columns)
	}
	return c
}

// Counts are the true positives, false positives and false negatives of one class.
type Counts struct{ TP, FP, FN float64 }

// Precision is 0 if the class was never given.
func (c Counts) Precision() float64 { return ratio(c.TP, c.TP+c.FP) }

// Recall is 0 if the class was never true.
func (c Counts) Recall() float64 { return ratio(c.TP, c.TP+c.FN) }

// F1 is 0 if the class was neither.
func (c Counts) F1() float64 { return ratio(2*c.TP, 2*c.TP+c.FP+c.FN) }

// margins returns the sums of the rows, of the columns and of all.
func (c Confusion) margins() (rows, columns []float64, total float64) {
	for _, row := range c {
		if columns == nil {
			columns = make([]float64, len(row))
		}
		sum := 0.0
		for j, count := range row {
			sum += count
			columns[j] += count
		}
		rows, total = append(rows, sum), total+sum
	}
	return rows, columns, total
}

// Agreed returns the count on the diagonal, and the count of all.
func (c Confusion) Agreed() (agreed, total float64) {
	for i, row := range c {
		agreed += row[i]
	}
	_, _, total = c.margins()
	return agreed, total
}

// Weight says how far the classes at two places disagree.
type Weight func(row, column int) float64

// Plain counts every disagreement alike.
func Plain(row, column int) float64 { return min(1, Linear(row, column)) }

// Linear counts a disagreement by its distance on a scale.
func Linear(row, column int) float64 { return math.Abs(float64(row - column)) }

// Quadratic counts it by the square of that.
func Quadratic(row, column int) float64 { return float64((row - column) * (row - column)) }

// Kappa returns Cohen's kappa. It is not defined if chance alone would give full agreement.
func (c Confusion) Kappa(weight Weight) (kappa float64, defined bool) {
	rows, columns, total := c.margins()
	var seen, byChance float64
	for i, row := range c {
		for j, count := range row {
			seen += weight(i, j) * count
			byChance += weight(i, j) * ratio(rows[i]*columns[j], total)
		}
	}
	if byChance == 0 {
		return 0, false
	}
	return 1 - seen/byChance, true
}
