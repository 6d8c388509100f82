package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func comparisonFunctions() []Function {
	pair := []Param{AnyParam, AnyParam}
	comparison := func(name, meaning string, aliases ...string) Function {
		r, _ := relationOf(name)
		return Function{
			Name:    name,
			Aliases: aliases,
			Doc:     "a " + name + " b is whether a is " + meaning + " b.",
			Params:  pair,
			Resolve: resolveComparison(name),
			Kernel: FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
				return kernel.Finish(f, r.flags(f.Arena, f.Args[0], f.Args[1]))
			}),
		}
	}
	return []Function{
		inFunction(),
		betweenFunction(),
		comparison(Equal, "equal to", "=="),
		comparison(Less, "less than"),
		comparison(LessEqual, "at most"),
		comparison(Greater, "greater than"),
		comparison(GreaterEqual, "at least"),
		{
			Name:    "!=",
			Aliases: []string{"<>"},
			Doc:     "a != b is NOT (a = b).",
			Params:  pair,
			Expand: func(b Builder, args []*Expr) (*Expr, error) {
				equal, err := b.Call(Equal, args...)
				if err != nil {
					return nil, err
				}
				return b.Call(Not, equal)
			},
		},
		{
			Name:     EqualNullSafe,
			Aliases:  []string{"equal_null"},
			Doc:      "a <=> b is a = b, with NULL equal to NULL and to nothing else.",
			Params:   pair,
			Resolve:  resolveComparison(EqualNullSafe),
			Nullable: NeverNull,
			Kernel:   FixedKernel(equalNullSafe),
		},
	}
}

func resolveComparison(name string) Resolver {
	return func(d Dialect, args []*Expr) (types.Type, error) {
		x := args[0].Type
		y := args[1].Type
		if x.IsNested() || y.IsNested() {
			return d.resolveNestedComparison(name, args)
		}
		args[0] = Coerce(args[0], d.comparedAs(name, x, y))
		args[1] = Coerce(args[1], d.comparedAs(name, y, x))
		common, ok := d.CommonType(args[0].Type, args[1].Type)
		if !ok || common.Kind == types.String && (x.IsInterval() || y.IsInterval()) {
			return common, DifferentTypes(name, args)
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
			operands[i] = Literal(t, kernel.ExactValue(t, v))
		default:
			operands[i] = Coerce(e, DecimalFor(e.Type))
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
		x, y = y, x
		r.swapped = !r.swapped
	}
	x = vector.Flatten(a, x)
	switch x.Type.Layout() {
	case types.BoolLayout:
		return r, orderedPair[uint8]{vector.Values[uint8](x), kernel.OperandOf[uint8](y)}
	case types.Int32Layout:
		return r, orderedPair[int32]{vector.Values[int32](x), kernel.OperandOf[int32](y)}
	case types.Int64Layout:
		return r, orderedPair[int64]{vector.Values[int64](x), kernel.OperandOf[int64](y)}
	case types.Int128Layout:
		return r, orderedPair[int32]{signs(a, x, y), kernel.Operand[int32]{Values: vector.Zeroed[int32](a, 1)}}
	case types.Float32Layout, types.Float64Layout:
		return r, orderedPair[int64]{floatRanks(a, x).Values, floatRanks(a, y)}
	default:
		return r, orderedPair[string]{vector.Values[string](x), kernel.OperandOf[string](y)}
	}
}

func signs(a *vector.Arena, x, y *vector.Vector) []int32 {
	out := vector.Alloc[int32](a, x.Len)
	ys := kernel.OperandOf[decimal.Int128](y)
	for i, v := range vector.Values[decimal.Int128](x) {
		w := ys.At(i)
		high := vector.Bit(v.Hi > w.Hi) - vector.Bit(v.Hi < w.Hi)
		out[i] = int32(2*high + vector.Bit(v.Lo > w.Lo) - vector.Bit(v.Lo < w.Lo))
	}
	return out
}

// floatRanks returns integers in the order of the floats, where the zeros are one value and so are the NaNs, above all
// else.
func floatRanks(a *vector.Arena, v *vector.Vector) kernel.Operand[int64] {
	if v.Type.Kind == types.Float {
		return ranksOf(a, kernel.OperandOf[float32](v))
	}
	return ranksOf(a, kernel.OperandOf[float64](v))
}

func ranksOf[T kernel.Floating](a *vector.Arena, o kernel.Operand[T]) kernel.Operand[int64] {
	ranks := vector.Alloc[int64](a, len(o.Values))
	for i, v := range o.Values {
		bits := int64(math.Float64bits(float64(v)))
		ranks[i] = (bits&math.MaxInt64 ^ bits>>63) - bits>>63
		if math.IsNaN(float64(v)) {
			ranks[i] = math.MaxInt64
		}
	}
	return kernel.Operand[int64]{Values: ranks, Mask: o.Mask}
}

type orderedPair[T cmp.Ordered] struct {
	x []T
	y kernel.Operand[T]
}

func (p orderedPair[T]) flags(r relation, out []bool) {
	out = out[:len(p.x)]
	negated := r.negated
	c := p.y.Values[0]
	flat := p.y.Mask != 0
	switch {
	case flat && r.less:
		for i, y := range p.y.Values[:len(p.x)] {
			out[i] = (p.x[i] < y) != negated
		}
	case flat:
		for i, y := range p.y.Values[:len(p.x)] {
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
	n := 0
	negated := r.negated
	c := p.y.Values[0]
	flat := p.y.Mask != 0
	switch {
	case flat && r.less:
		for i, y := range p.y.Values[:len(p.x)] {
			out[n] = uint32(i)
			n += vector.Bit((p.x[i] < y) != negated)
		}
	case flat:
		for i, y := range p.y.Values[:len(p.x)] {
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

func equalNullSafe(f *kernel.Frame) (*vector.Vector, error) {
	x := f.Args[0]
	y := f.Args[1]
	out := equalTo.flags(f.Arena, x, y)
	for row, null := range vector.Either(f.Arena, x.Nulls, y.Nulls) {
		if null {
			out[row] = x.IsNull(row) && y.IsNull(row)
		}
	}
	return kernel.Finish(f, out)
}
