package define

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// WithFirstPart returns an array or a map with its elements or its keys cast to t.
func WithFirstPart(d expr.Dialect, e *expr.Expr, t types.Type) *expr.Expr {
	fields := slices.Clone(e.Type.Fields)
	fields[0].Nullable = e.Type.Kind == types.Array && d.Coerce(expr.PartRef(fields[0]), t).Nullable
	fields[0].Type = t
	return d.Coerce(e, types.Type{Kind: e.Type.Kind, Fields: fields})
}

// Rearranging lifts a function that changes the elements of an array in place.
func Rearranging(change func(parts []string) []string) expr.Maker {
	return expr.OnParts(func(f *kernel.Frame) (*vector.Vector, error) {
		f.KeepNulls(f.Args[0])
		lists := kernel.PartsOf(f.Args[0])
		return kernel.EachList(f, func(out []string, row int) ([]string, error) {
			return change(append(out, lists.At(row)...)), nil
		})
	})
}

// EachMap is EachList for a function whose keys may be NULL or repeat, which are errors.
func EachMap(f *kernel.Frame, fn func(out []string, row int) ([]string, error)) (*vector.Vector, error) {
	t := f.Type.Fields[0].Type
	keys, err := f.NewPartSet(kernel.OrderingOf(t), f.LongParts/2)
	if err != nil {
		return nil, err
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		out, err := fn(out, row)
		if err != nil {
			return nil, err
		}
		keys.Reset()
		for i := 0; i < len(out); i += 2 {
			switch {
			case out[i] == kernel.NullPart:
				return nil, sqlerr.NullMapKey.New("the key of a map cannot be NULL")
			case !keys.Add(out[i]):
				return nil, sqlerr.DuplicatedMapKey.New(
					"a map cannot have the key %s twice", expr.ValueSQL(t, nested.PartValue(t, out[i]), expr.Env{}))
			case t.IsFloating():
				out[i] = keys.Key(out[i])
			}
		}
		return out, nil
	})
}
