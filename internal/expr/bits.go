package expr

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func bitFunctions() []Function {
	return []Function{
		bitwise("&", "a & b is the bits set in both.", func(x, y int64) int64 { return x & y }),
		bitwise("|", "a | b is the bits set in either.", func(x, y int64) int64 { return x | y }),
		bitwise("^", "a ^ b is the bits set in just one.", func(x, y int64) int64 { return x ^ y }),
		{
			Name:    "~",
			Title:   Title{Patterns: map[string]string{"~/1": "~%"}},
			Doc:     "~a is a with every bit flipped.",
			Params:  []Param{integralParam},
			Resolve: TypeOfFirst,
			Kernel:  byWidth(Total1(func(x int32) int32 { return ^x }), Total1(func(x int64) int64 { return ^x })),
		},
		shift("shiftleft", "<<", "shiftleft(a, n) moves a's bits n places up.",
			func(x, n int32) int32 { return x << (n & 31) }, func(x int64, n int32) int64 { return x << (n & 63) }),
		shift("shiftright", ">>", "shiftright(a, n) moves a's bits n places down, keeping its sign.",
			func(x, n int32) int32 { return x >> (n & 31) }, func(x int64, n int32) int64 { return x >> (n & 63) }),
		shift("shiftrightunsigned", ">>>", "shiftrightunsigned(a, n) moves a's bits n places down, bringing in zeros.",
			func(x, n int32) int32 { return int32(uint32(x) >> (n & 31)) }, func(x int64, n int32) int64 {
				return int64(uint64(x) >> (n & 63))
			}),
		{
			Name:   "bit_count",
			Doc:    "bit_count(a) is how many bits of a, as a BIGINT, are set.",
			Params: []Param{{types.Int, types.Byte, types.Short, types.Long, types.Boolean}},
			Result: types.Int,
			Kernel: fromExact(func(x decimal.Int128) int32 { return int32(bits.OnesCount64(x.Lo)) }),
		},
		{
			Name:    "bit_get",
			Aliases: []string{"getbit"},
			Doc:     "bit_get(a, n) is bit n of a, counting from 0 for the lowest.",
			Params:  []Param{integralParam.Uncast(), {types.Int}},
			Result:  types.Byte,
			Fails:   MayFail,
			Kernel:  bitGetKernel,
		},
	}
}

func bitwise(name, doc string, fn func(x, y int64) int64) Function {
	return Function{
		Name:   name,
		Doc:    doc,
		Params: []Param{AnyParam, AnyParam},
		Resolve: func(d Dialect, args []*Expr) (types.Type, error) {
			if args[0].Type.Kind == types.Null && args[1].Type.Kind == types.Null {
				args[0] = Coerce(args[0], types.Of(types.Int))
			}
			d.readNumbers(args)
			t, err := d.Unify(name, args)
			if err == nil && !t.IsIntegral() {
				err = wrongOperands(name, t)
			}
			return t, err
		},
		Kernel: byWidth(Total2(func(x, y int32) int32 { return int32(fn(int64(x), int64(y))) }), Total2(fn)),
	}
}

func shift[N, W vector.Element](name, symbol, doc string, narrow func(N, int32) N, wide func(W, int32) W) Function {
	return Function{
		Name:    name,
		Aliases: []string{symbol},
		Doc:     doc,
		Params:  []Param{{types.Int, types.Long}, {types.Int}},
		Resolve: TypeOfFirst,
		Kernel:  byWidth(Total2(narrow), Total2(wide)),
	}
}

func bitGetKernel(e *Expr, env Env) (kernel.Func, error) {
	width := uint64(kernel.BitWidth(e.Args[0].Type))
	return exact2(func(x, n decimal.Int128) (decimal.Int128, error) {
		if n.Lo >= width {
			return n, sqlerr.InvalidParameterValueBitPositionRange.New(
				"`bit_get` takes a position from 0 to %d, not %d", width-1, int64(n.Lo))
		}
		return decimal.Int128{Lo: x.Lo >> n.Lo & 1}, nil
	})(e, env)
}
