package textcodec

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type csvWriter struct {
	*csvtext.Writer
	times   *TimeFormats
	frame   *kernel.Frame
	scratch []byte
}

// ToCSV returns the kernel that spells structs as records.
func ToCSV(options *CSVOptions) (kernel.Func, error) {
	times, err := NewTimeFormats(options.Patterns, options.zone)
	if err != nil {
		return nil, err
	}
	w := &csvWriter{Writer: csvtext.NewWriter(options.Syntax, '\n'), times: times}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		records := kernel.OperandOf[string](f.Args[0])
		w.frame = f
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return w.record(dst, f.Args[0].Type, records.At(row))
		})
	}, nil
}

func (w *csvWriter) record(dst []byte, t types.Type, value string) (_ []byte, err error) {
	for i, v := range nested.All(t, value) {
		text := v.Str
		if field := t.Fields[i].Type; !v.Null && field.Kind != types.String {
			spelled, err := w.spell(w.scratch[:0], field, v)
			if err != nil {
				return nil, err
			}
			text = vector.AsString(spelled)
			if !field.IsNested() && field.Kind != types.Binary {
				w.scratch = spelled // Any other may be in the arena.
			}
		}
		if dst, err = w.frame.Grow(dst, 2*(len(text)+len(w.NullValue)+1)+len(w.EmptyValue)+len(w.Separator)); err != nil {
			return nil, err
		}
		if i > 0 {
			dst = append(dst, w.Separator...)
		}
		if v.Null {
			dst = w.AppendNull(dst, i)
		} else {
			dst = w.AppendCell(dst, text, i)
		}
	}
	if len(dst) == 0 {
		return nil, kernel.ErrNull
	}
	return dst, nil
}

func (w *csvWriter) spell(dst []byte, t types.Type, v types.Value) (_ []byte, err error) {
	if t.IsNested() {
		return w.spellNested(dst, t, v.Str)
	}
	if !t.IsVariableWidth() {
		return AppendCSVText(dst, t, v, w.times)
	}
	if dst, err = w.frame.Grow(dst, 3*len(v.Str)+2); err != nil {
		return nil, err
	}
	return AppendCSVText(dst, t, v, w.times)
}

// spellNested is like CAST AS STRING, but with the options' spelling of times and of NULL.
func (w *csvWriter) spellNested(dst []byte, t types.Type, value string) (_ []byte, err error) {
	const widestScalar = 128
	brackets := "{}"
	separator := ""
	if t.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range nested.All(t, value) {
		if dst, err = w.frame.Grow(dst, widestScalar+len(w.NullValue)); err != nil {
			return nil, err
		}
		if part.Null {
			dst = append(dst, strings.TrimSuffix(separator, " ")...)
			if w.NullValue != "" {
				dst = append(append(dst, ' '), w.NullValue...)
			}
		} else if dst, err = w.spell(append(dst, separator...), t.Fields[i].Type, part); err != nil {
			return nil, err
		}
		separator = ", "
		if t.Kind == types.Map && i == 0 {
			separator = " -> "
		}
	}
	return append(dst, brackets[1]), nil
}

// AppendCSVText appends the text of a scalar that is not NULL, before any quoting.
func AppendCSVText(dst []byte, t types.Type, v types.Value, times *TimeFormats) ([]byte, error) {
	switch {
	case t.IsDatetime():
		return times.Append(dst, t.Kind, v.Int)
	case t.Kind == types.Binary:
		return fmt.Appendf(dst, "[% X]", v.Str), nil
	case t.Kind == types.Decimal:
		return expr.AppendJavaDecimal(dst, t, v), nil
	}
	return expr.AppendText(dst, t, v, expr.Env{}), nil
}
