package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (f summing) accumulator(c Call, q *Quota) Accumulator {
	stateType := f.states(c)[0].Type
	if stateType.Kind == types.Double {
		return &floatSum{totals[float64]{perGroup[total[float64]]{quota: q}, f, stateType}}
	}
	return &exactSum{totals[decimal.Int128]{perGroup[total[decimal.Int128]]{quota: q}, f, stateType}, c}
}

// A total is a sum and the number of its terms.
type total[T any] struct {
	sum   T
	count int64
}

// totals is what sums of both kinds have in common.
type totals[T float64 | decimal.Int128] struct {
	perGroup[total[T]]
	summing
	stateType types.Type
}

// mergeCounts follows the adding of partial sums, which counted each as one term.
func (t *totals[T]) mergeCounts(a *vector.Arena, states []*vector.Vector, rows Rows) {
	if !t.mean {
		return
	}
	counts := flat[int64](a, states[1])
	for i, group := range rows.without(a, states[0].Nulls) {
		t.all[group].count += counts[i] - 1
	}
}

func (t *totals[T]) columns(a *vector.Arena, from, to int) (sums *vector.Vector, counts []int64) {
	values := vector.Alloc[T](a, to-from)
	nulls := vector.Alloc[bool](a, to-from)
	counts = vector.Alloc[int64](a, to-from)
	for i, state := range t.all[from:to] {
		values[i] = state.sum
		counts[i] = state.count
		nulls[i] = state.count == 0
	}
	return vector.Wrap(a, t.stateType, values, vector.NilIfNone(nulls)), counts
}

func (t *totals[T]) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	sums, counts := t.columns(a, from, to)
	if t.mean {
		return append(into, sums, vector.Wrap(a, countField.Type, counts, nil))
	}
	return append(into, sums)
}

// A floatSum adds in DOUBLE, in the order of the rows. Spark takes the mean of integers so too.
type floatSum struct{ totals[float64] }

func (s *floatSum) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	switch v := args[0]; v.Type.Layout() {
	case types.Int32Layout:
		addFloats[int32](a, s.all, v, rows)
	case types.Int64Layout:
		addFloats[int64](a, s.all, v, rows)
	case types.Float32Layout:
		addFloats[float32](a, s.all, v, rows)
	default:
		addFloats[float64](a, s.all, v, rows)
	}
}

func addFloats[T int32 | int64 | float32 | float64](
	a *vector.Arena, all []total[float64], v *vector.Vector, rows Rows,
) {
	if rows.Groups == nil {
		values := present[T](a, v)
		sum := all[FirstGroup].sum
		for _, value := range values {
			sum += float64(value)
		}
		all[FirstGroup] = total[float64]{sum, all[FirstGroup].count + int64(len(values))}
		return
	}
	groups := rows.without(a, v.Nulls)
	for i, value := range flat[T](a, v)[:len(groups)] {
		t := &all[groups[i]]
		t.sum += float64(value)
		t.count++
	}
}

func (s *floatSum) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	s.Update(a, states, rows)
	s.mergeCounts(a, states, rows)
}

func (s *floatSum) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	out, counts := s.columns(a, from, to)
	if s.mean {
		values := vector.Values[float64](out)
		for i, count := range counts {
			values[i] /= float64(count)
		}
	}
	return out, nil
}

// An exactSum adds integers, decimals and intervals in 128 bits, which terms of 64 cannot overflow.
type exactSum struct {
	totals[decimal.Int128]
	call Call
}

// overflowedHi is the high word of a sum that once passed 128 bits. It fits no type, and stays.
const overflowedHi = math.MinInt64

func (s *exactSum) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	switch v := args[0]; v.Type.Layout() {
	case types.Int32Layout:
		addNarrow[int32](a, s.all, v, rows)
	case types.Int64Layout:
		addNarrow[int64](a, s.all, v, rows)
	default:
		addWide(s.all, flat[decimal.Int128](a, v), rows.without(a, v.Nulls))
	}
}

func addNarrow[T int32 | int64](a *vector.Arena, all []total[decimal.Int128], v *vector.Vector, rows Rows) {
	if rows.Groups == nil {
		values := present[T](a, v)
		all[FirstGroup].sum = all[FirstGroup].sum.Add(sumOf(values))
		all[FirstGroup].count += int64(len(values))
		return
	}
	addByGroup(all, flat[T](a, v), rows.without(a, v.Nulls))
}

//go:noinline
func sumOf[T int32 | int64](values []T) (sum decimal.Int128) {
	for _, value := range values {
		sum = sum.Add(decimal.FromInt64(int64(value)))
	}
	return sum
}

//go:noinline
func addByGroup[T int32 | int64](all []total[decimal.Int128], values []T, groups []uint32) {
	values = values[:len(groups)]
	for i, group := range groups {
		t := &all[group]
		t.sum = t.sum.Add(decimal.FromInt64(int64(values[i])))
		t.count++
	}
}

func addWide(all []total[decimal.Int128], values []decimal.Int128, groups []uint32) {
	values = values[:len(groups)]
	for i, group := range groups {
		t := &all[group]
		sum, ok := t.sum.AddChecked(values[i])
		if !ok || t.sum.Hi == overflowedHi || values[i].Hi == overflowedHi {
			sum.Hi = overflowedHi
		}
		t.sum = sum
		t.count++
	}
}

func (s *exactSum) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	s.Update(a, states, rows)
	s.mergeCounts(a, states, rows)
}

func (s *exactSum) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	t := s.call.Result.Type
	sumType := sumType(s.call.Args[0].Type)
	values := vector.Zeroed[decimal.Int128](a, to-from)
	nulls := vector.Fill(vector.Alloc[bool](a, to-from), true)
	for i, state := range s.all[from:to] {
		if state.count == 0 {
			continue
		}
		value := state.sum
		ok := fits(state.sum, &sumType)
		if ok && s.mean {
			value, ok = s.divide(state)
		}
		switch {
		case ok:
			values[i] = value
			nulls[i] = false
		case s.lenient:
		case s.call.Dialect == expr.Legacy && t.IsIntegral():
			values[i] = state.sum
			nulls[i] = false // Its low word is the sum that wraps.
		case s.call.Dialect == expr.ANSI || t.IsInterval():
			return nil, s.overflow(state.sum, sumType)
		}
	}
	nulls = vector.NilIfNone(nulls)
	if t.Layout() == types.Int128Layout {
		return vector.Wrap(a, t, values, nulls), nil
	}
	words := vector.Alloc[int64](a, len(values))
	for i, value := range values {
		words[i] = int64(value.Lo)
	}
	return integers(a, t, words, nulls), nil
}

func fits(value decimal.Int128, t *types.Type) bool {
	switch t.Kind {
	case types.Decimal:
		return value.FitsPrecision(int(t.Precision))
	case types.YearMonthInterval:
		return value == decimal.FromInt64(int64(int32(value.Lo)))
	default:
		return value.IsInt64()
	}
}

// maxDoubleDigits is the precision up to which Spark's optimizer works out a decimal mean as a
// DOUBLE. That shows in the last digit, when the mean lies halfway between two decimals.
const maxDoubleDigits = 15

func (s *exactSum) divide(state total[decimal.Int128]) (mean decimal.Int128, ok bool) {
	t := &s.call.Result.Type
	scales := decimal.Scales{Left: int(s.stateType.Scale), Result: int(t.Scale)}
	if t.Kind == types.Decimal && t.Precision <= maxDoubleDigits {
		mean, ok = decimal.FromFloat64(state.sum.ToFloat64(0)/float64(state.count)/math.Pow10(scales.Left),
			scales.Result)
	} else {
		mean, ok = scales.Div(state.sum, decimal.FromInt64(state.count))
	}
	return mean, ok && fits(mean, t)
}

func (s *exactSum) overflow(sum decimal.Int128, sumType types.Type) error {
	condition := sqlerr.ArithmeticOverflow
	t := sumType
	switch {
	case t.IsInterval():
		condition = sqlerr.IntervalArithmeticOverflowWithoutSuggestion
	case fits(sum, &sumType):
		condition = sqlerr.NumericValueOutOfRangeWithSuggestion
		t = s.call.Result.Type
	}
	name := s.call.Function
	return condition.New("`%s` overflows %s; use `try_%s` to get NULL instead", name, t.SQL(), name).At(s.call.Span)
}

// integers returns the words as a vector of a type that is held in an int32 or an int64.
func integers(a *vector.Arena, t types.Type, words []int64, nulls []bool) *vector.Vector {
	if t.Layout() == types.Int64Layout {
		return vector.Wrap(a, t, words, nulls)
	}
	values := vector.Alloc[int32](a, len(words))
	for i, word := range words {
		values[i] = int32(word)
	}
	return vector.Wrap(a, t, values, nulls)
}
