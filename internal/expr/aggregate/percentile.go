package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A distribution has an entry for each value: the value as a DOUBLE, as Spark has it, and its weight.
//
// If it is Ranked it keeps only the values that the result is made of, and the greatest.
// In place of a weight each then has that of all rows up to it.
type distribution struct {
	*lists
	Options
	quantile
	result types.Type
	span   sqlerr.Span

	wanted []int64 // the ranks to keep of a group whose weight is total
	total  int64
}

type point struct {
	value  float64
	weight int64
}

const pointBytes = 16

func (f quantile) accumulator(c Call, q *Quota) Accumulator {
	return &distribution{lists: newLists(q), Options: c.Options, quantile: f, result: c.Result.Type, span: c.Span}
}

// weightsOf returns the second argument, or ones.
func weightsOf(a *vector.Arena, args []*vector.Vector) []int64 {
	if len(args) > 1 {
		return flat[int64](a, args[1])
	}
	return vector.Fill(vector.Alloc[int64](a, args[0].Len), 1)
}

func (d *distribution) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	v := vector.Flatten(a, args[0])
	weights := weightsOf(a, args)
	groups := rows.without(a, vector.Either(a, v.Nulls, args[min(len(args)-1, 1)].Nulls))
	var through, totals []int64
	if d.Ranked {
		through = flat[int64](a, args[2])
		totals = flat[int64](a, args[3])
	}
	for i, group := range groups {
		switch weight := weights[i]; {
		case group == NoGroup || weight == 0:
		case weight < 0:
			d.failure = sqlerr.NegativeValuesInFrequencyExpression.New(
				"the frequency of a percentile cannot be %d", weight).At(d.span)
		case !d.Ranked:
			d.add(group, point{asDouble(v, i), weight})
		case d.wants(through[i]-weight, through[i], totals[i]):
			d.add(group, point{asDouble(v, i), through[i]})
		}
	}
}

func asDouble(v *vector.Vector, row int) float64 {
	switch value := v.Value(row); {
	case v.Type.IsFloating():
		return value.Float
	case v.Type.Layout() == types.Int128Layout:
		return value.Wide.ToFloat64(int(v.Type.Scale))
	case v.Type.Kind == types.Decimal:
		return decimal.FromInt64(value.Int).ToFloat64(int(v.Type.Scale))
	default:
		return float64(value.Int)
	}
}

// wants reports whether a rank in [from, to) is needed.
func (d *distribution) wants(from, to, total int64) bool {
	if total != d.total {
		d.total = total
		d.wanted = append(d.wanted[:0], total-1)
		for _, fraction := range d.Fractions {
			lower, higher, _ := d.ranks(fraction, total)
			d.wanted = append(d.wanted, d.ascending(lower, total), d.ascending(higher, total))
		}
		slices.Sort(d.wanted)
	}
	i, _ := slices.BinarySearch(d.wanted, from)
	return i < len(d.wanted) && d.wanted[i] < to
}

// ranks returns the two values, counted from 0 in the call's order, that a percentile lies between, and its position.
func (d *distribution) ranks(fraction float64, total int64) (lower, higher int64, position float64) {
	if d.quantile < discrete {
		position = float64(total-1) * fraction
		return min(int64(position), total-1), min(int64(math.Ceil(position)), total-1), position
	}
	rank := min(max(int64(math.Ceil(float64(total)*fraction)), 1), total) - 1
	if margin := 1 / float64(d.Accuracy); d.quantile == approximate && fraction <= margin {
		rank = 0
	} else if d.quantile == approximate && fraction >= 1-margin {
		rank = total - 1
	}
	return rank, rank, 0
}

func (d *distribution) ascending(rank, total int64) int64 {
	if d.descends() {
		return total - 1 - rank
	}
	return rank
}

func (d *distribution) add(group uint32, p point) {
	d.bytes = binary.LittleEndian.AppendUint64(d.bytes[:0], math.Float64bits(p.value))
	if d.Ranked {
		binary.LittleEndian.AppendUint64(append(d.extend(group, pointBytes)[:0], d.bytes...), uint64(p.weight))
	} else {
		addCount(d.find(group, d.bytes, countBytes), uint64(p.weight))
	}
}

func readPoint(data []byte) point {
	return point{math.Float64frombits(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))}
}

func (d *distribution) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial := flat[string](a, states[0])
	for i, group := range rows.without(a, nil) {
		for data := vector.AsBytes(partial[i]); len(data) > 0 && group != NoGroup; data = data[pointBytes:] {
			d.add(group, readPoint(data))
		}
	}
}

func (d *distribution) Results(a *vector.Arena, from, to int) (_ *vector.Vector, err error) {
	var points []point
	defer func() { memory.Free(d.quota.Account, points) }()
	if err := a.Expect((to - from) * len(d.Fractions) * pointBytes); err != nil {
		return nil, err
	}
	values := vector.Alloc[float64](a, (to-from)*len(d.Fractions))[:0]
	offsets := vector.Zeroed[int](a, to-from+1)
	nulls := vector.Alloc[bool](a, to-from)
	for i, s := range d.all[from:to] {
		if points, err = memory.Grow(d.quota.Account, points[:0], len(s.data)/pointBytes); err != nil {
			return nil, err
		}
		nulls[i] = len(points) == 0 || len(d.Fractions) == 0
		if !nulls[i] {
			d.cumulate(points, s.data)
			for _, fraction := range d.Fractions {
				values = append(values, d.percentile(points, fraction))
			}
		} else if d.result.Kind != types.Array {
			values = append(values, 0)
		}
		offsets[i+1] = len(values)
	}
	nulls = vector.NilIfNone(nulls)
	if d.failure != nil || d.result.Kind != types.Array {
		return fromDoubles(a, d.result, values, nulls), d.failure
	}
	elements := fromDoubles(a, d.result.Fields[0].Type, values, nil)
	return nested.Pack(a, &nested.Parts{
		Type:     d.result,
		Len:      to - from,
		Nulls:    nulls,
		Children: []*vector.Vector{elements},
		Offsets:  offsets,
	})
}

// cumulate reads the entries into points in ascending order, each with the weight of all up to it.
func (d *distribution) cumulate(points []point, data []byte) {
	for i := range points {
		points[i] = readPoint(data[i*pointBytes:])
	}
	if d.Ranked {
		slices.SortFunc(points, func(x, y point) int { return cmp.Compare(x.weight, y.weight) })
		return
	}
	slices.SortFunc(points, func(x, y point) int { return types.CompareFloats(x.value, y.value) })
	for i := 1; i < len(points); i++ {
		points[i].weight += points[i-1].weight
	}
}

func (d *distribution) percentile(points []point, fraction float64) float64 {
	total := points[len(points)-1].weight
	at := func(rank int64) float64 {
		rank = d.ascending(rank, total)
		return points[sort.Search(len(points)-1, func(i int) bool { return points[i].weight > rank })].value
	}
	lower, higher, position := d.ranks(fraction, total)
	x := at(lower)
	y := at(higher)
	if keys.FloatWord(x) == keys.FloatWord(y) {
		return x
	}
	return float64((float64(higher)-position)*x) + float64((position-float64(lower))*y)
}

// fromDoubles undoes asDouble, rounding towards zero for types without a fraction.
func fromDoubles(a *vector.Arena, t types.Type, values []float64, nulls []bool) *vector.Vector {
	switch {
	case t.Kind == types.Double:
		return vector.Wrap(a, t, values, nulls)
	case t.Kind == types.Float:
		floats := vector.Alloc[float32](a, len(values))
		for i, value := range values {
			floats[i] = float32(value)
		}
		return vector.Wrap(a, t, floats, nulls)
	case t.Layout() == types.Int128Layout:
		wides := vector.Alloc[decimal.Int128](a, len(values))
		for i, value := range values {
			wides[i] = nearestDecimal(value, &t)
		}
		return vector.Wrap(a, t, wides, nulls)
	}
	words := vector.Alloc[int64](a, len(values))
	for i, value := range values {
		words[i] = math.MaxInt64
		if t.Kind == types.Decimal {
			words[i] = int64(nearestDecimal(value, &t).Lo)
		} else if value < math.MaxInt64 {
			words[i] = int64(value)
		}
	}
	return integers(a, t, words, nulls)
}

// nearestDecimal allows for a decimal that became a DOUBLE just beyond its type.
func nearestDecimal(value float64, t *types.Type) decimal.Int128 {
	if d, ok := decimal.FromFloat64(value, int(t.Scale)); ok && d.FitsPrecision(int(t.Precision)) {
		return d
	}
	largest := decimal.Pow10(int(t.Precision)).Sub(decimal.FromInt64(1))
	if value < 0 {
		return largest.Neg()
	}
	return largest
}
