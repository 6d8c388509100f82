package jsonfn

import (
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// JSONTuple returns the array of the one struct that json_tuple(json, name, ...) makes a row of.
func JSONTuple(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) < 2 {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`json_tuple` takes JSON text and then names")
	}
	var names []string
	var members []*expr.Expr
	for i, arg := range args {
		if arg.Type.Kind != types.String {
			return nil, expr.WrongArgument("json_tuple", i, "STRING", arg)
		}
	}
	for i, name := range args[1:] {
		member, err := b.ANSI().Call(jsonMember, args[0], name)
		if err != nil {
			return nil, err
		}
		names = append(names, "c"+strconv.Itoa(i))
		members = append(members, member)
	}
	return b.ANSI().Call("array", expr.Struct(names, members))
}
