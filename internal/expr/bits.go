package expr

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func bitFunctions(d Dialect) []function {
	return []function{
		d.bitwise("&", "a & b is the bits set in both.", func(x, y int64) int64 { return x & y }),
		d.bitwise("|", "a | b is the bits set in either.", func(x, y int64) int64 { return x | y }),
		d.bitwise("^", "a ^ b is the bits set in just one.", func(x, y int64) int64 { return x ^ y }),
		{
			name: "~", doc: "~a is a with every bit flipped.", params: []param{integralParam}, resolve: typeOfFirst,
			kernel: byWidth(total1(func(x int32) int32 { return ^x }), total1(func(x int64) int64 { return ^x })),
		},
		shift("shiftleft", "<<", "shiftleft(a, n) moves a's bits n places up.",
			func(x, n int32) int32 { return x << (n & 31) }, func(x int64, n int32) int64 { return x << (n & 63) }),
		shift("shiftright", ">>", "shiftright(a, n) moves a's bits n places down, keeping its sign.",
			func(x, n int32) int32 { return x >> (n & 31) }, func(x int64, n int32) int64 { return x >> (n & 63) }),
		shift("shiftrightunsigned", ">>>", "shiftrightunsigned(a, n) moves a's bits n places down, bringing in zeros.",
			func(x, n int32) int32 { return int32(uint32(x) >> (n & 31)) }, func(x int64, n int32) int64 { return int64(uint64(x) >> (n & 63)) }),
		{
			name: "bit_count", doc: "bit_count(a) is how many bits of a, as a BIGINT, are set.",
			params: []param{{types.Int, types.Byte, types.Short, types.Long, types.Boolean}}, result: types.Int,
			kernel: fromExact(func(x decimal.Int128) int32 { return int32(bits.OnesCount64(x.Lo)) }),
		},
		{
			name: "bit_get", aliases: []string{"getbit"}, doc: "bit_get(a, n) is bit n of a, counting from 0 for the lowest.",
			params: []param{integralParam.uncast(), {types.Int}}, result: types.Byte,
			fails: mayFail, kernel: bitGetKernel,
		},
	}
}

// byWidth chooses a kernel by whether the result is held in 32 or in 64 bits.
func byWidth(narrow, wide maker) maker {
	return func(e *Expr, env Env) (kernel, error) {
		if e.Type.Layout() == types.Int32Layout {
			return narrow(e, env)
		}
		return wide(e, env)
	}
}

func (d Dialect) bitwise(name, doc string, fn func(x, y int64) int64) function {
	return function{
		name: name, doc: doc, params: []param{anyParam, anyParam},
		resolve: func(args []*Expr) (types.Type, error) {
			if args[0].Type.Kind == types.Null && args[1].Type.Kind == types.Null {
				args[0] = Coerce(args[0], types.Of(types.Int))
			}
			d.readNumbers(args)
			t, err := d.unify(name, args)
			if err == nil && !t.IsIntegral() {
				err = wrongOperands(name, t)
			}
			return t, err
		},
		kernel: byWidth(total2(func(x, y int32) int32 { return int32(fn(int64(x), int64(y))) }), total2(fn)),
	}
}

func shift[N, W vector.Element](name, symbol, doc string, narrow func(N, int32) N, wide func(W, int32) W) function {
	return function{
		name: name, aliases: []string{symbol}, doc: doc, params: []param{{types.Int, types.Long}, {types.Int}},
		resolve: typeOfFirst, kernel: byWidth(total2(narrow), total2(wide)),
	}
}

func bitGetKernel(e *Expr, env Env) (kernel, error) {
	width := uint64(bitWidth(e.Args[0].Type))
	return exact2(func(x, n decimal.Int128) (decimal.Int128, error) {
		if n.Lo >= width {
			return n, sqlerr.InvalidParameterValueBitPositionRange.New("`bit_get` takes a position from 0 to %d, not %d", width-1, int64(n.Lo))
		}
		return decimal.Int128{Lo: x.Lo >> n.Lo & 1}, nil
	})(e, env)
}
