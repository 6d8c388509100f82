package collectionfn

import (
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Stack returns the array of structs that stack(n, value, ...) makes rows of.
func Stack(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) < 2 {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`stack` takes a number of rows and then values")
	}
	if args[0].Type.Kind != types.Int {
		return nil, expr.WrongArgument("stack", 0, "INT", args[0])
	}
	count, err := define.ConstantArgument("stack", args, 0)
	if err != nil {
		return nil, err
	}
	if count.Null || count.Int < 1 {
		return nil, sqlerr.DatatypeMismatchValueOutOfRange.New("`stack` must make at least one row").At(args[0].Span)
	}
	height := int(count.Int)
	values := args[1:]
	names := make([]string, (len(values)+height-1)/height)
	for i := range names {
		names[i] = "col" + strconv.Itoa(i)
	}
	if err := checkStackTypes(values, len(names)); err != nil {
		return nil, err
	}
	nulls := slices.Repeat([]*expr.Expr{expr.Literal(types.Of(types.Null), types.Value{Null: true})}, len(names))
	var rows []*expr.Expr
	for row := range slices.Chunk(values, len(names)) {
		rows = append(rows, expr.Struct(names, slices.Concat(row, nulls[len(row):])))
	}
	array, err := b.ANSI().Call("array", rows...)
	if err != nil || len(rows) == height {
		return array, err
	}
	return b.ANSI().Call("array_insert", array, expr.IntLiteral(height), expr.Struct(names, nulls))
}

func checkStackTypes(values []*expr.Expr, width int) error {
	columns := make([]types.Type, width)
	for i, value := range values {
		if t := &columns[i%width]; t.Kind == types.Null {
			*t = value.Type
		} else if value.Type.Kind != types.Null && !value.Type.Equal(*t) {
			return sqlerr.DatatypeMismatchStackColumnDiffTypes.New("column %d of `stack` mixes %s and %s; add a CAST",
				i%width+1, t.SQL(), value.Type.SQL()).At(value.Span)
		}
	}
	return nil
}
