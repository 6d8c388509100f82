package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func comparisonFunctions(d Dialect) []function {
	pair := []param{anyParam, anyParam}
	comparison := func(name, meaning string, aliases ...string) function {
		r, _ := relationOf(name)
		return function{
			name: name, aliases: aliases, doc: "a " + name + " b is whether a is " + meaning + " b.",
			params: pair, resolve: d.resolveComparison(name),
			kernel: fixed(func(f *frame) (*vector.Vector, error) { return finish(f, r.flags(f.arena, f.args[0], f.args[1])) }),
		}
	}
	return []function{
		inFunction(d),
		betweenFunction(d),
		comparison(Equal, "equal to", "=="),
		comparison(Less, "less than"),
		comparison(LessEqual, "at most"),
		comparison(Greater, "greater than"),
		comparison(GreaterEqual, "at least"),
		{
			name: "!=", aliases: []string{"<>"}, doc: "a != b is NOT (a = b).", params: pair,
			expand: func(args []*Expr) (*Expr, error) {
				equal, err := d.Call(Equal, args...)
				if err != nil {
					return nil, err
				}
				return d.Call(Not, equal)
			},
		},
		{
			name: EqualNullSafe, aliases: []string{"equal_null"}, doc: "a <=> b is a = b, with NULL equal to NULL and to nothing else.",
			params: pair, resolve: d.resolveComparison(EqualNullSafe), nullable: neverNull, kernel: fixed(equalNullSafe),
		},
	}
}

func (d Dialect) resolveComparison(name string) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		x, y := args[0].Type, args[1].Type
		if x.IsNested() || y.IsNested() {
			return d.resolveNestedComparison(name, args)
		}
		args[0], args[1] = Coerce(args[0], d.comparedAs(name, x, y)), Coerce(args[1], d.comparedAs(name, y, x))
		common, ok := d.CommonType(args[0].Type, args[1].Type)
		if !ok || common.Kind == types.String && (x.IsInterval() || y.IsInterval()) {
			return common, differentTypes(name, args)
		}
		narrowest := slices.Clone(args)
		matchDecimal(narrowest, common)
		common, _ = d.CommonType(narrowest[0].Type, narrowest[1].Type)
		for i, arg := range args {
			if arg.Op == OpLiteral {
				arg = narrowest[i] // Its cast is then known not to fail.
			}
			args[i] = Coerce(arg, common)
		}
		return types.Of(types.Boolean), RequireOrder("`"+name+"`", common)
	}
}

// matchDecimal makes both operands decimals if their common type is one, each with no more
// digits than it needs. An integer literal counts only its own.
func matchDecimal(operands []*Expr, common types.Type) {
	if common.Kind != types.Decimal {
		return
	}
	for i, e := range operands {
		switch {
		case e.Type.Kind == types.Null:
			operands[i] = Coerce(e, common)
		case e.Op == OpLiteral && e.Type.IsIntegral() && e.Type.Kind != types.Byte && !e.Value.Null:
			v := decimal.FromInt64(e.Value.Int)
			t := types.DecimalOf(v.Digits(), 0)
			operands[i] = Literal(t, exactValue(t, v))
		default:
			operands[i] = Coerce(e, decimalFor(e.Type))
		}
	}
}

// A relation is one of the six comparisons. Values are totally ordered, NaN included, so each is x = y or
// x < y, perhaps with the operands swapped and the answer negated.
type relation struct{ less, swapped, negated bool }

var (
	equalTo     = relation{}
	lessThan    = relation{less: true}
	greaterThan = relation{less: true, swapped: true}
)

func (r relation) not() relation {
	r.negated = !r.negated
	return r
}

func relationOf(name string) (relation, bool) {
	switch name {
	case Equal:
		return equalTo, true
	case Less:
		return lessThan, true
	case Greater:
		return greaterThan, true
	case LessEqual:
		return greaterThan.not(), true
	case GreaterEqual:
		return lessThan.not(), true
	}
	return relation{}, false
}

// A pairing is two operands in a form that Go's operators order as Spark does.
type pairing interface {
	flags(r relation, out []bool)
	rows(r relation, out []uint32) []uint32
}

// flags returns whether the relation holds in each row of two vectors, flat or constant. It ignores NULLs.
func (r relation) flags(a *vector.Arena, x, y *vector.Vector) []bool {
	out := vector.Alloc[bool](a, x.Len)
	r, p := r.pair(a, x, y)
	p.flags(r, out)
	return out
}

// rows is flags as a list of rows.
func (r relation) rows(a *vector.Arena, x, y *vector.Vector) []uint32 {
	r, p := r.pair(a, x, y)
	return p.rows(r, vector.Alloc[uint32](a, x.Len))
}

// pair returns the operands with the first of them flat, and unswapped if both are.
func (r relation) pair(a *vector.Arena, x, y *vector.Vector) (relation, pairing) {
	if x.IsConstant() || r.swapped && !y.IsConstant() {
		x, y, r.swapped = y, x, !r.swapped
	}
	x = vector.Flatten(a, x)
	switch x.Type.Layout() {
	case types.BoolLayout:
		return r, orderedPair[uint8]{vector.Values[uint8](x), operandOf[uint8](y)}
	case types.Int32Layout:
		return r, orderedPair[int32]{vector.Values[int32](x), operandOf[int32](y)}
	case types.Int64Layout:
		return r, orderedPair[int64]{vector.Values[int64](x), operandOf[int64](y)}
	case types.Int128Layout:
		return r, orderedPair[int32]{signs(a, x, y), operand[int32]{values: vector.Zeroed[int32](a, 1)}}
	case types.Float32Layout, types.Float64Layout:
		return r, orderedPair[int64]{floatRanks(a, x).values, floatRanks(a, y)}
	default:
		return r, orderedPair[string]{vector.Values[string](x), operandOf[string](y)}
	}
}

func signs(a *vector.Arena, x, y *vector.Vector) []int32 {
	out, ys := vector.Alloc[int32](a, x.Len), operandOf[decimal.Int128](y)
	for i, v := range vector.Values[decimal.Int128](x) {
		w := ys.at(i)
		high := vector.Bit(v.Hi > w.Hi) - vector.Bit(v.Hi < w.Hi)
		out[i] = int32(2*high + vector.Bit(v.Lo > w.Lo) - vector.Bit(v.Lo < w.Lo))
	}
	return out
}

// floatRanks returns integers in the order of the floats, where the zeros are one value and so are the NaNs, above all else.
func floatRanks(a *vector.Arena, v *vector.Vector) operand[int64] {
	if v.Type.Kind == types.Float {
		return ranksOf(a, operandOf[float32](v))
	}
	return ranksOf(a, operandOf[float64](v))
}

func ranksOf[T floating](a *vector.Arena, o operand[T]) operand[int64] {
	ranks := vector.Alloc[int64](a, len(o.values))
	for i, v := range o.values {
		bits := int64(math.Float64bits(float64(v)))
		ranks[i] = (bits&math.MaxInt64 ^ bits>>63) - bits>>63
		if math.IsNaN(float64(v)) {
			ranks[i] = math.MaxInt64
		}
	}
	return operand[int64]{values: ranks, mask: o.mask}
}

type orderedPair[T cmp.Ordered] struct {
	x []T
	y operand[T]
}

func (p orderedPair[T]) flags(r relation, out []bool) {
	out, negated := out[:len(p.x)], r.negated
	switch c, flat := p.y.values[0], p.y.mask != 0; {
	case flat && r.less:
		for i, y := range p.y.values[:len(p.x)] {
			out[i] = (p.x[i] < y) != negated
		}
	case flat:
		for i, y := range p.y.values[:len(p.x)] {
			out[i] = (p.x[i] == y) != negated
		}
	case r.less && r.swapped:
		for i, x := range p.x {
			out[i] = (c < x) != negated
		}
	case r.less:
		for i, x := range p.x {
			out[i] = (x < c) != negated
		}
	default:
		for i, x := range p.x {
			out[i] = (x == c) != negated
		}
	}
}

func (p orderedPair[T]) rows(r relation, out []uint32) []uint32 {
	n, negated := 0, r.negated
	switch c, flat := p.y.values[0], p.y.mask != 0; {
	case flat && r.less:
		for i, y := range p.y.values[:len(p.x)] {
			out[n] = uint32(i)
			n += vector.Bit((p.x[i] < y) != negated)
		}
	case flat:
		for i, y := range p.y.values[:len(p.x)] {
			out[n] = uint32(i)
			n += vector.Bit((p.x[i] == y) != negated)
		}
	case r.less && r.swapped:
		for i, x := range p.x {
			out[n] = uint32(i)
			n += vector.Bit((c < x) != negated)
		}
	case r.less:
		for i, x := range p.x {
			out[n] = uint32(i)
			n += vector.Bit((x < c) != negated)
		}
	default:
		for i, x := range p.x {
			out[n] = uint32(i)
			n += vector.Bit((x == c) != negated)
		}
	}
	return out[:n]
}

func equalNullSafe(f *frame) (*vector.Vector, error) {
	x, y := f.args[0], f.args[1]
	out := equalTo.flags(f.arena, x, y)
	for row, null := range vector.Either(f.arena, x.Nulls, y.Nulls) {
		if null {
			out[row] = x.IsNull(row) && y.IsNull(row)
		}
	}
	return finish(f, out)
}
