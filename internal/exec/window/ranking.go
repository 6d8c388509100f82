package window

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A ranking is a function of where a row stands among its peers and in its partition.
type ranking struct {
	call  analytic.Call
	dense int64 // the last row's dense rank
}

// looksAhead reports whether a function depends on rows after the current one, or on the values of any other.
func looksAhead(c analytic.Call) bool {
	return c.Function != analytic.RowNumber && c.Function != analytic.Rank && c.Function != analytic.DenseRank
}

func (*ranking) rewind() {}

func (*ranking) most(rows *slab) int { return rows.len }

func (r *ranking) compute(a *vector.Arena, rows *slab) (*vector.Vector, error) {
	if r.call.Result.Type.Kind == types.Double {
		return vector.Wrap(a, r.call.Result.Type, r.shares(a, rows), nil), nil
	}
	out := vector.Alloc[int32](a, rows.len)
	all := int64(0) // The OR of all results, so that one test after the loop finds an overflow.
	starts := rows.partition.lo[:len(out)]
	switch r.call.Function {
	case analytic.RowNumber:
		for i, start := range starts {
			number := rows.first + int64(i) - start + 1
			out[i] = int32(number)
			all |= number
		}
	case analytic.Rank:
		for i, start := range starts {
			rank := rows.peers.lo[i] - start + 1
			out[i] = int32(rank)
			all |= rank
		}
	case analytic.DenseRank:
		rank := r.dense
		for i, start := range starts {
			row := rows.first + int64(i)
			// Without a branch: back to 0 where a partition starts, and up by 1 where a run of peers does.
			rank = rank*int64(vector.Bit(row != start)) + int64(vector.Bit(row == rows.peers.lo[i]))
			out[i] = int32(rank)
			all |= rank
		}
		r.dense = rank
	default:
		tiles(out, rows, r.call.Args[0].Value.Int)
	}
	if all > math.MaxInt32 {
		return nil, sqlerr.ArithmeticOverflow.New("`%s` overflows INT; count(*) over the same rows is a BIGINT",
			r.call.Function).At(r.call.Span)
	}
	return vector.Wrap(a, r.call.Result.Type, out, nil), nil
}

// tiles deals each partition into n runs, of which the first are a row longer if they cannot be equal.
func tiles(out []int32, rows *slab, n int64) {
	for i := range out {
		size := rows.partition.hi[i] - rows.partition.lo[i]
		row := rows.first + int64(i) - rows.partition.lo[i]
		short := size / n  // the rows of a short run
		longer := size % n // how many runs have one more
		if row < longer*(short+1) {
			out[i] = int32(row/(short+1)) + 1
		} else {
			out[i] = int32((row-longer)/short) + 1
		}
	}
}

func (r *ranking) shares(a *vector.Arena, rows *slab) []float64 {
	out := vector.Alloc[float64](a, rows.len)
	counted := rows.peers.hi
	less := int64(0)
	if r.call.Function == analytic.PercentRank {
		counted = rows.peers.lo
		less = 1
	}
	for i, start := range rows.partition.lo {
		out[i] = float64(counted[i]-start) / float64(max(rows.partition.hi[i]-start-less, 1))
	}
	return out
}
