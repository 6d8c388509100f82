package kernel

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

// EachRow computes the rows that are not NULL one by one.
func EachRow[R vector.Element](f *Frame, fn func(row int) (R, error)) (*vector.Vector, error) {
	out := Output[R](f)
	for row := range out {
		var value R
		if !f.IsNull(row) {
			computed, err := fn(row)
			if err == nil {
				value = computed
			} else if err = f.Fail(row, err); err != nil {
				return nil, err
			}
		}
		out[row] = value
	}
	return Finish(f, out)
}

// EachText is EachRow for a function that appends its text to dst, which is empty. One whose text
// can be far longer than its arguments should take the room from f.arena.Bytes instead.
func EachText(f *Frame, fn func(dst []byte, row int) ([]byte, error)) (*vector.Vector, error) {
	out := Output[string](f)
	for row := range out {
		if f.IsNull(row) {
			continue
		}
		text, err := fn(f.Scratch[:0], row)
		if err != nil {
			err = f.Fail(row, err)
		} else {
			out[row], err = f.Arena.Text(text)
		}
		if err != nil {
			return nil, err
		}
		f.KeepScratch(text)
	}
	return Finish(f, out)
}
