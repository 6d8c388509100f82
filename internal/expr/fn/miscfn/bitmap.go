package miscfn

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// BitmapBytes is the size of the bitmap of one bucket of numbers.
	BitmapBytes = 4096
	bitmapBits  = 8 * BitmapBytes
)

func bitmapFunctions() []expr.Function {
	long := []expr.Param{{types.Long}}
	return []expr.Function{
		{
			Name:   "bitmap_bucket_number",
			Doc:    "bitmap_bucket_number(n) is which bitmap of 32,768 bits holds n, from 1 for positive numbers.",
			Params: long,
			Result: types.Long,
			Kernel: expr.Total1(bitmapBucket),
		},
		{
			Name:   "bitmap_bit_position",
			Doc:    "bitmap_bit_position(n) is the bit of its bucket's bitmap that stands for n.",
			Params: long,
			Result: types.Long,
			Kernel: expr.Total1(bitmapPosition),
		},
		bitPositionFunction(),
		{
			Name:   "bitmap_count",
			Doc:    "bitmap_count(b) is how many bits of b are set.",
			Params: []expr.Param{expr.AnyParam},
			Kernel: expr.Lift1(bitmapCount),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if args[0].Type.Kind != types.Binary {
					return types.Type{}, expr.WrongArgument("bitmap_count", 0, "BINARY", args[0])
				}
				return types.Of(types.Long), nil
			},
		},
	}
}

func bitmapBucket(n int64) int64 {
	if n > 0 {
		return 1 + (n-1)/bitmapBits
	}
	return n / bitmapBits
}

func bitmapPosition(n int64) int64 {
	if n > 0 {
		return (n - 1) % bitmapBits
	}
	return -n % bitmapBits
}

func bitmapCount(bitmap string) (n int64, _ error) {
	for _, b := range vector.AsBytes(bitmap) {
		n += int64(bits.OnesCount8(b))
	}
	return n, nil
}

func checkBitPosition(n int64) (int64, error) {
	if n < 0 || n >= bitmapBits {
		return 0, sqlerr.InvalidBitmapPosition.New(
			"a bitmap has positions 0 to %d, not %d; use bitmap_bit_position", bitmapBits-1, n)
	}
	return n, nil
}

// CheckedBitPosition returns e as a BIGINT, which fails unless it is a position in a bitmap.
func CheckedBitPosition(d expr.Dialect, e *expr.Expr) (*expr.Expr, error) {
	return bitPositionFunction().CallIn(expr.Builder{Dialect: d}, e)
}

func bitPositionFunction() expr.Function {
	return expr.Function{
		Name:   "checked_bit_position",
		Params: []expr.Param{expr.LongParam},
		Result: types.Long,
		Fails:  expr.MayFail,
		Kernel: expr.Lift1(checkBitPosition),
	}
}
