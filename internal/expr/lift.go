package expr

import "github.com/dovetail/dovetail/internal/value/vector"

// This file lifts functions of one row to kernels. The Go types of their parameters and results are
// those of the layouts. They are not called for NULL rows, and may return errNull. A string result may
// be a part of an argument. To depend on the call or the Env, write a maker that ends in
// `return lift1(fn)(e, env)`.

// fixed returns the maker of a kernel that has no state and needs no preparation.
func fixed(k kernel) maker { return func(*Expr, Env) (kernel, error) { return k, nil } }

// eachRow computes the rows that are not NULL one by one.
func eachRow[R vector.Element](f *frame, fn func(row int) (R, error)) (*vector.Vector, error) {
	out := output[R](f)
	for row := range out {
		var value R
		if !f.isNull(row) {
			computed, err := fn(row)
			if err == nil {
				value = computed
			} else if err = f.fail(row, err); err != nil {
				return nil, err
			}
		}
		out[row] = value
	}
	return finish(f, out)
}

// maxKeptScratch bounds the buffer that a kernel keeps outside the budget.
const maxKeptScratch = 64 << 10

// eachText is eachRow for a function that appends its text to dst, which is empty. One whose text
// can be far longer than its arguments should take the room from f.arena.Bytes instead.
func eachText(f *frame, fn func(dst []byte, row int) ([]byte, error)) (*vector.Vector, error) {
	out := output[string](f)
	for row := range out {
		if f.isNull(row) {
			continue
		}
		text, err := fn(f.scratch[:0], row)
		if err != nil {
			err = f.fail(row, err)
		} else {
			out[row], err = f.arena.Text(text)
		}
		if err != nil {
			return nil, err
		}
		f.keepScratch(text)
	}
	return finish(f, out)
}

// keepScratch makes the scratch buffer large enough for the next text like this one.
func (f *frame) keepScratch(text []byte) {
	if cap(text) > cap(f.scratch) && cap(text) <= maxKeptScratch {
		f.scratch = make([]byte, 0, cap(text))
	}
}

// total1 lifts a function that is defined for every value, those under NULLs included.
func total1[A, R vector.Element](fn func(A) R) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		out, x := output[R](f), operandOf[A](f.args[0])
		for row := range out {
			out[row] = fn(x.at(row))
		}
		return finish(f, out)
	})
}

// total2 is total1 for two arguments.
func total2[A, B, R vector.Element](fn func(A, B) R) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		out, x, y := output[R](f), operandOf[A](f.args[0]), operandOf[B](f.args[1])
		for row := range out {
			out[row] = fn(x.at(row), y.at(row))
		}
		return finish(f, out)
	})
}

func lift1[A, R vector.Element](fn func(A) (R, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x := operandOf[A](f.args[0])
		return eachRow(f, func(row int) (R, error) { return fn(x.at(row)) })
	})
}

func lift2[A, B, R vector.Element](fn func(A, B) (R, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x, y := operandOf[A](f.args[0]), operandOf[B](f.args[1])
		return eachRow(f, func(row int) (R, error) { return fn(x.at(row), y.at(row)) })
	})
}

func lift3[A, B, C, R vector.Element](fn func(A, B, C) (R, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x, y, z := operandOf[A](f.args[0]), operandOf[B](f.args[1]), operandOf[C](f.args[2])
		return eachRow(f, func(row int) (R, error) { return fn(x.at(row), y.at(row), z.at(row)) })
	})
}

func text1[A vector.Element](fn func(dst []byte, a A) ([]byte, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x := operandOf[A](f.args[0])
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return fn(dst, x.at(row)) })
	})
}

func text2[A, B vector.Element](fn func(dst []byte, a A, b B) ([]byte, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x, y := operandOf[A](f.args[0]), operandOf[B](f.args[1])
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return fn(dst, x.at(row), y.at(row)) })
	})
}

func text3[A, B, C vector.Element](fn func(dst []byte, a A, b B, c C) ([]byte, error)) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		x, y, z := operandOf[A](f.args[0]), operandOf[B](f.args[1]), operandOf[C](f.args[2])
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return fn(dst, x.at(row), y.at(row), z.at(row)) })
	})
}
