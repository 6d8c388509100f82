package expr

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// BitmapBytes is the size of the bitmap of one bucket of numbers.
	BitmapBytes = 4096
	bitmapBits  = 8 * BitmapBytes

	// CheckedBitPosition is the unlisted function that fails unless its argument is a position in a bitmap.
	CheckedBitPosition = "checked_bit_position"
)

func bitmapFunctions() []function {
	long := []param{{types.Long}}
	return []function{
		{
			name: "bitmap_bucket_number", doc: "bitmap_bucket_number(n) is which bitmap of 32,768 bits holds n, from 1 for positive numbers.",
			params: long, result: types.Long, kernel: total1(bitmapBucket),
		},
		{
			name: "bitmap_bit_position", doc: "bitmap_bit_position(n) is the bit of its bucket's bitmap that stands for n.",
			params: long, result: types.Long, kernel: total1(bitmapPosition),
		},
		{
			name: "bitmap_count", doc: "bitmap_count(b) is how many bits of b are set.",
			params: []param{anyParam}, kernel: lift1(bitmapCount),
			resolve: func(args []*Expr) (types.Type, error) {
				if args[0].Type.Kind != types.Binary {
					return types.Type{}, wrongArgument("bitmap_count", 0, "BINARY", args[0])
				}
				return types.Of(types.Long), nil
			},
		},
		{name: CheckedBitPosition, params: long, result: types.Long, fails: mayFail, kernel: lift1(checkBitPosition)},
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
		return 0, sqlerr.InvalidBitmapPosition.New("a bitmap has positions 0 to %d, not %d; use bitmap_bit_position", bitmapBits-1, n)
	}
	return n, nil
}
