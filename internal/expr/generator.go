package expr

import (
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Stack returns the array of structs that stack(n, value, ...) makes rows of.
func Stack(args []*Expr) (*Expr, error) {
	if len(args) < 2 {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`stack` takes a number of rows and then values")
	}
	if args[0].Type.Kind != types.Int {
		return nil, wrongArgument("stack", 0, "INT", args[0])
	}
	count, err := constantArgument("stack", args, 0)
	if err != nil {
		return nil, err
	}
	if count.Null || count.Int < 1 {
		return nil, sqlerr.DatatypeMismatchValueOutOfRange.New("`stack` must make at least one row").At(args[0].Span)
	}
	height, values := int(count.Int), args[1:]
	names := make([]string, (len(values)+height-1)/height)
	for i := range names {
		names[i] = "col" + strconv.Itoa(i)
	}
	if err := checkStackTypes(values, len(names)); err != nil {
		return nil, err
	}
	nulls := slices.Repeat([]*Expr{Literal(types.Of(types.Null), types.Value{Null: true})}, len(names))
	var rows []*Expr
	for row := range slices.Chunk(values, len(names)) {
		rows = append(rows, Struct(names, slices.Concat(row, nulls[len(row):])))
	}
	array, err := Call("array", rows...)
	if err != nil || len(rows) == height {
		return array, err
	}
	return Call("array_insert", array, intLiteral(height), Struct(names, nulls))
}

// JSONTuple returns the array of the one struct that json_tuple(json, name, ...) makes a row of.
func JSONTuple(args []*Expr) (*Expr, error) {
	if len(args) < 2 {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`json_tuple` takes JSON text and then names")
	}
	var names []string
	var members []*Expr
	for i, arg := range args {
		if arg.Type.Kind != types.String {
			return nil, wrongArgument("json_tuple", i, "STRING", arg)
		}
	}
	for i, name := range args[1:] {
		member, err := Call(jsonMember, args[0], name)
		if err != nil {
			return nil, err
		}
		names, members = append(names, "c"+strconv.Itoa(i)), append(members, member)
	}
	return Call("array", Struct(names, members))
}

func checkStackTypes(values []*Expr, width int) error {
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
