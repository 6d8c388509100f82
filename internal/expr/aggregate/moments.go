package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// moments is a count, means, and sums of products of deviations from the means, in the order of
// a statistic's states. One variable uses the first three, and two more for its higher moments.
//
// The steps are Welford's and Chan's, in Spark's order of operations so that the last digits
// agree. Products are converted to float64 to keep the compiler from fusing them with an addition.
type moments [6]float64

const (
	weight = iota
	meanX
	sumXX
	meanY
	sumYY
	sumXY

	sumXXX  = meanY
	sumXXXX = sumYY
)

func (m *moments) add(x float64) {
	m[weight]++
	dx := x - m[meanX]
	step := dx / m[weight]
	m[meanX] += step
	m[sumXX] += float64(dx * (dx - step))
}

func (m *moments) addHigher(x float64) {
	dx := x - m[meanX]
	m.add(x)
	step := dx / m[weight]
	dx2 := float64(dx * dx)
	step2 := float64(step * step)
	m[sumXXX] = m[sumXXX] - float64(3*step*m[sumXX]) + float64(dx*(dx2-step2))
	m[sumXXXX] = m[sumXXXX] - float64(4*step*m[sumXXX]) - float64(6*step2*m[sumXX]) +
		float64(dx*(float64(dx*dx2)-float64(step*step2)))
}

// addPoint is addPair for a line, whose x has the digits of a variance.
func (m *moments) addPoint(x, y float64) {
	alone := *m
	alone.add(x)
	m.addPair(x, y)
	m[sumXX] = alone[sumXX]
}

func (m *moments) mergeHigher(other *moments) {
	n1 := m[weight]
	n2 := other[weight]
	if n2 == 0 {
		return
	}
	dx := other[meanX] - m[meanX]
	step := dx / (n1 + n2)
	third := m[sumXXX] + other[sumXXX] + float64(step*step*dx*n1*n2*(n1-n2)) +
		float64(3*step*(float64(n1*other[sumXX])-float64(n2*m[sumXX])))
	fourth := m[sumXXXX] + other[sumXXXX] +
		float64(step*step*step*dx*n1*n2*(float64(n1*n1)-float64(n1*n2)+float64(n2*n2))) +
		float64(6*step*step*(float64(n1*n1*other[sumXX])+float64(n2*n2*m[sumXX]))) +
		float64(4*step*(float64(n1*other[sumXXX])-float64(n2*m[sumXXX])))
	m.merge(other)
	m[sumXXX] = third
	m[sumXXXX] = fourth
	m[sumXY] = 0
}

func (m *moments) addPair(x, y float64) {
	m[weight]++
	dx := x - m[meanX]
	dy := y - m[meanY]
	m[meanX] += dx / m[weight]
	m[meanY] += dy / m[weight]
	m[sumXX] += float64(dx * (x - m[meanX]))
	m[sumYY] += float64(dy * (y - m[meanY]))
	m[sumXY] += float64(dx * (y - m[meanY]))
}

func (m *moments) merge(other *moments) {
	n1 := m[weight]
	n2 := other[weight]
	if n2 == 0 {
		return
	}
	dx := other[meanX] - m[meanX]
	dy := other[meanY] - m[meanY]
	stepX := dx / (n1 + n2)
	stepY := dy / (n1 + n2)
	m[weight] += n2
	m[meanX] += float64(stepX * n2)
	m[meanY] += float64(stepY * n2)
	m[sumXX] = m[sumXX] + other[sumXX] + float64(dx*stepX*n1*n2)
	m[sumYY] = m[sumYY] + other[sumYY] + float64(dy*stepY*n1*n2)
	m[sumXY] = m[sumXY] + other[sumXY] + float64(dx*stepY*n1*n2)
}

type momentKeeper struct {
	perGroup[moments]
	statistic
	columns int
	span    sqlerr.Span
	dialect expr.Dialect
	framed  bool // the groups are frames of a window
}

func (f statistic) accumulator(c Call, q *Quota) Accumulator {
	return &momentKeeper{
		perGroup:  perGroup[moments]{quota: q},
		statistic: f,
		columns:   len(f.states(c)),
		span:      c.Span,
		dialect:   c.Dialect,
	}
}

func (k *momentKeeper) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	first := args[0]
	last := args[len(args)-1]
	if k.measure >= slope { // These take y first.
		first, last = last, first
	}
	xs := flat[float64](a, first)
	groups := rows.without(a, vector.Either(a, first.Nulls, last.Nulls))
	if k.measure <= deviation {
		for i, group := range groups {
			k.all[group].add(xs[i])
		}
		return
	}
	for i, y := range flat[float64](a, last) {
		k.add(&k.all[groups[i]], xs[i], y)
	}
}

// add adds a row. A statistic of one variable ignores y.
func (f statistic) add(m *moments, x, y float64) {
	switch {
	case f.measure >= slope:
		m.addPoint(x, y)
	case f.isPaired():
		m.addPair(x, y)
	case f.isHigher():
		m.addHigher(x)
	default:
		m.add(x)
	}
}

func (f statistic) merge(m, other *moments) {
	if f.isHigher() {
		m.mergeHigher(other)
	} else {
		m.merge(other)
	}
}

func (k *momentKeeper) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	var (
		columns [len(moments{})][]float64
		other   moments
	)
	for c, state := range states {
		columns[c] = flat[float64](a, state)
	}
	for i, group := range rows.without(a, nil) {
		for c := range states {
			other[c] = columns[c][i]
		}
		k.merge(&k.all[group], &other)
	}
}

func (k *momentKeeper) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	for c := range k.columns {
		values := vector.Alloc[float64](a, to-from)
		for i := range values {
			values[i] = k.all[from+i][c]
		}
		into = append(into, vector.Wrap(a, types.Of(types.Double), values, nil))
	}
	return into
}

func (k *momentKeeper) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	values := vector.Zeroed[float64](a, to-from)
	nulls := vector.Alloc[bool](a, to-from)
	for i, m := range k.all[from:to] {
		if !k.framed {
			m = k.mergedIntoEmpty(m)
		}
		freedom := m[weight] - float64(vector.Bit(k.sample))
		nulls[i] = freedom <= 0
		if nulls[i] {
			continue
		}
		if k.measure == correlation && m[sumXX]*m[sumYY] == 0 && k.dialect == expr.ANSI {
			return nil, sqlerr.DivideByZero.New(
				"`corr` divides by zero: an argument has one value throughout a group").At(k.span)
		}
		values[i], nulls[i] = k.of(&m, freedom)
	}
	return vector.Wrap(a, types.Of(types.Double), values, vector.NilIfNone(nulls)), nil
}

// mergedIntoEmpty returns a group's moments after the merge with which Spark ends every aggregation.
// That multiplies products of the means by a count of 0, which gives NaN where such a product is infinite.
func (f statistic) mergedIntoEmpty(m moments) moments {
	var merged moments
	f.merge(&merged, &m)
	for i, value := range merged {
		// The rest is left alone: m may have had this merge already, and another would round it again.
		if math.IsNaN(value) {
			m[i] = value
		}
	}
	return m
}

func (f statistic) of(m *moments, freedom float64) (value float64, null bool) {
	n := m[weight]
	xx := m[sumXX]
	switch f.measure {
	case variance:
		return xx / freedom, false
	case deviation:
		return math.Sqrt(xx / freedom), false
	case skewness:
		return math.Sqrt(n) * m[sumXXX] / math.Sqrt(xx*xx*xx), xx == 0
	case kurtosis:
		return n*m[sumXXXX]/(xx*xx) - 3, xx == 0
	case squaresX, squaresY:
		return xx, false
	case covariance:
		return m[sumXY] / freedom, false
	case products:
		return m[sumXY], false
	case slope:
		return m[sumXY] / xx, xx == 0
	case intercept:
		return m[meanY] - float64(m[sumXY]/xx*m[meanX]), xx == 0
	case correlation, determination: // Both follow from r.
	}
	r := m[sumXY] / math.Sqrt(xx*m[sumYY])
	if f.measure == correlation {
		return r, xx*m[sumYY] == 0
	}
	if xx == 0 { // The first argument is the line's y.
		r = 1
	}
	return r * r, m[sumYY] == 0
}
