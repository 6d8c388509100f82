package parquet

import (
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A mover moves the values of flat vectors of one layout.
type mover interface {
	spread(dst, dense *vector.Vector, nulls []bool)
	copyAt(dst *vector.Vector, row int, src *vector.Vector)
}

func moverOf(t types.Type) mover {
	switch t.Layout() {
	case types.BoolLayout:
		return moves[bool]{}
	case types.Int32Layout, types.Float32Layout:
		return moves[uint32]{}
	case types.Int64Layout, types.Float64Layout:
		return moves[uint64]{}
	case types.Int128Layout:
		return moves[decimal.Int128]{}
	default:
		return moves[string]{}
	}
}

type moves[T any] struct{}

func (moves[T]) spread(dst, dense *vector.Vector, nulls []bool) {
	spread(vector.Values[T](dst), vector.Values[T](dense), nulls)
}

func (moves[T]) copyAt(dst *vector.Vector, row int, src *vector.Vector) {
	copy(vector.Values[T](dst)[row:], vector.Values[T](src))
}

// spread puts the dense values in the rows of out that are not NULL. It is tuned for NULLs that
// come at random: to spare a branch, a NULL row gets the value that comes next, if there is one.
//
//go:noinline
func spread[T any](out, dense []T, nulls []bool) {
	nulls = nulls[:len(out)]
	row := 0
	for next := uint(0); next < uint(len(dense)) && row < len(out); row++ {
		out[row] = dense[next]
		next += uint(vector.Bit(nulls[row]) ^ 1)
	}
	clear(out[row:])
}

// detach returns v with nothing that views a page.
func detach(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	if v.Dict != nil {
		return v, nil
	}
	out := vector.New(a, v.Type, v.Len)
	out.Nulls = v.Nulls
	if !v.Type.IsVariableWidth() {
		moverOf(v.Type).copyAt(out, 0, v)
		return out, nil
	}
	copies := vector.Values[string](out)
	for i, text := range vector.Values[string](v) {
		if v.IsNull(i) {
			continue
		}
		var err error
		if copies[i], err = a.Text(vector.AsBytes(text)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// concat joins pieces of one chunk, n rows in all. The result is coded if they all are.
func concat(a *vector.Arena, pieces []*vector.Vector, n int) *vector.Vector {
	var nulls []bool
	coded := true
	row := 0
	for _, piece := range pieces {
		if piece.Nulls != nil {
			if nulls == nil {
				nulls = vector.Zeroed[bool](a, n)
			}
			copy(nulls[row:], piece.Nulls)
		}
		coded = coded && piece.Dict != nil
		row += piece.Len
	}
	if coded {
		codes := vector.Alloc[uint32](a, n)[:0]
		for _, piece := range pieces {
			codes = append(codes, piece.Codes...)
		}
		return vector.Coded(a, pieces[0].Dict, codes, nulls)
	}
	out := vector.New(a, pieces[0].Type, n)
	out.Nulls = nulls
	row = 0
	for _, piece := range pieces {
		moverOf(out.Type).copyAt(out, row, vector.Flatten(a, piece))
		row += piece.Len
	}
	return out
}
