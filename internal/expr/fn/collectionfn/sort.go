package collectionfn

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func resolveSortArray(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if len(args) == 2 {
		if _, err := define.ConstantArgument("sort_array", args, 1); err != nil {
			return types.Type{}, err
		}
	}
	return args[0].Type, expr.RequireOrder("`sort_array`", args[0].Type)
}

// sortArrays sorts the first argument. The signs are 1 for ascending, and for NULLs last.
func sortArrays(f *kernel.Frame, sign, nullSign int) (*vector.Vector, error) {
	lists := kernel.PartsOf(f.Args[0])
	order := kernel.OrderingOf(f.Type.Fields[0].Type)
	compare := func(x, y string) int {
		if x == kernel.NullPart || y == kernel.NullPart {
			return nullSign * (vector.Bit(x == kernel.NullPart) - vector.Bit(y == kernel.NullPart))
		}
		return sign * strings.Compare(order.Key(x), order.Key(y))
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		out = append(out, lists.At(row)...)
		if order.Floats == nil {
			slices.SortFunc(out, compare)
		} else {
			slices.SortStableFunc(out, compare) // The zeros are equal and look different.
		}
		return out, nil
	})
}
