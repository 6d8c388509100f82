package window

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A splitter finds the rows whose keys differ from those of the row before.
type splitter struct {
	keys int           // how many
	last []types.Value // of the batch before; empty before the first
}

// mark sets the flags of those rows, given their keys.
func (s *splitter) mark(a *vector.Arena, columns []*vector.Vector, flags []bool) {
	for k, v := range columns {
		if k == len(s.last) {
			s.last = append(s.last, types.Value{})
		} else if differ(v.Type, s.last[k], v.Value(0)) {
			flags[0] = true
		}
		s.last[k] = v.Value(v.Len - 1)
		if v.Type.IsVariableWidth() {
			markChanges(flags, vector.Values[string](vector.Flatten(a, v)), v.Nulls)
		}
		for part := range keys.WordCount(v.Type) {
			markChanges(flags, keys.Word(a, v, part), v.Nulls)
		}
	}
}

// differ compares as grouping does, where NULL equals NULL.
func differ(t types.Type, x, y types.Value) bool {
	return x.Null != y.Null || !x.Null && types.Compare(t, x, y) != 0
}

func markChanges[T int64 | string](flags []bool, values []T, nulls []bool) {
	if nulls == nil {
		for i := 1; i < len(flags); i++ {
			flags[i] = values[i] != values[i-1] || flags[i]
		}
		return
	}
	for i := 1; i < len(flags); i++ {
		flags[i] = nulls[i] != nulls[i-1] || !nulls[i] && values[i] != values[i-1] || flags[i]
	}
}

// A span is, for each of some rows, the range of rows [lo, hi). Both ends ascend.
type span struct{ lo, hi []int64 }

func newSpan(a *vector.Arena, n int) span {
	return span{vector.Alloc[int64](a, n), vector.Alloc[int64](a, n)}
}

func (s span) slice(from, to int) span { return span{s.lo[from:to], s.hi[from:to]} }

// runs finds the partition, or the peers, of one row after another. A flag on the tape marks the first row of each run.
type runs struct {
	column     int
	ahead      *reader // nil if no function needs to know where runs end
	start, end int64   // of the last row's run
}

// of returns the runs of the next rows, given the number of the first and the flag of each.
func (r *runs) of(a *vector.Arena, first int64, flags []bool) (span, error) {
	s := newSpan(a, len(flags))
	start := r.start
	for i, flag := range flags {
		if flag {
			start = first + int64(i)
		}
		s.lo[i] = start
	}
	r.start = start
	if r.ahead == nil {
		return s, nil
	}
	if err := r.findEnd(first + int64(len(flags))); err != nil {
		return s, err
	}
	end := r.end
	for i := len(flags) - 1; i >= 0; i-- {
		s.hi[i] = end
		if flags[i] {
			end = first + int64(i)
		}
	}
	return s, nil
}

// findEnd moves the end to the first start of a run from a row on.
func (r *runs) findEnd(row int64) error {
	if r.end >= row {
		return nil
	}
	for r.end = row; r.end < r.ahead.tape.len; r.end = r.ahead.end {
		if err := r.ahead.seek(r.end); err != nil {
			return err
		}
		if i := slices.Index(vector.Values[bool](r.ahead.column(r.column))[r.end-r.ahead.first:], true); i >= 0 {
			r.end += int64(i)
			break
		}
	}
	return nil
}
