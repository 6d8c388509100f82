package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// moments is a count, means, and sums of products of deviations from the means, in the order of
// a statistic's states. One variable uses the first three.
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
)

func (m *moments) add(x float64) {
	m[weight]++
	dx := x - m[meanX]
	step := dx / m[weight]
	m[meanX] += step
	m[sumXX] += float64(dx * (dx - step))
}

func (m *moments) addPair(x, y float64) {
	m[weight]++
	dx, dy := x-m[meanX], y-m[meanY]
	m[meanX] += dx / m[weight]
	m[meanY] += dy / m[weight]
	m[sumXX] += float64(dx * (x - m[meanX]))
	m[sumYY] += float64(dy * (y - m[meanY]))
	m[sumXY] += float64(dx * (y - m[meanY]))
}

func (m *moments) merge(other *moments) {
	n1, n2 := m[weight], other[weight]
	if n2 == 0 {
		return
	}
	dx, dy := other[meanX]-m[meanX], other[meanY]-m[meanY]
	stepX, stepY := dx/(n1+n2), dy/(n1+n2)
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
}

func (f statistic) accumulator(c Call, q *Quota) Accumulator {
	return &momentKeeper{perGroup[moments]{quota: q}, f, len(f.states(c)), c.Span, c.Dialect}
}

func (k *momentKeeper) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	xs := flat[float64](a, args[0])
	if !k.isPaired() {
		for i, group := range rows.without(a, args[0].Nulls) {
			k.all[group].add(xs[i])
		}
		return
	}
	ys := flat[float64](a, args[1])
	for i, group := range rows.without(a, vector.Either(a, args[0].Nulls, args[1].Nulls)) {
		k.all[group].addPair(xs[i], ys[i])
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
		k.all[group].merge(&other)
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
	values, nulls := vector.Zeroed[float64](a, to-from), vector.Alloc[bool](a, to-from)
	for i, m := range k.all[from:to] {
		freedom := m[weight] - float64(vector.Bit(k.sample))
		if nulls[i] = freedom <= 0; nulls[i] {
			continue
		}
		switch k.measure {
		case variance:
			values[i] = m[sumXX] / freedom
		case deviation:
			values[i] = math.Sqrt(m[sumXX] / freedom)
		case covariance:
			values[i] = m[sumXY] / freedom
		case correlation:
			spread := math.Sqrt(m[sumXX] * m[sumYY])
			if nulls[i] = spread == 0; nulls[i] && k.dialect == expr.ANSI {
				return nil, sqlerr.New("DIVIDE_BY_ZERO", "`corr` divides by zero: an argument has one value throughout a group").At(k.span)
			}
			values[i] = m[sumXY] / spread
		}
	}
	return vector.Wrap(a, types.Of(types.Double), values, vector.NilIfNone(nulls)), nil
}
