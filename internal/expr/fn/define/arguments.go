package define

import (
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// RequireStrings is for arguments that Spark does not cast.
func RequireStrings(name string, args []*expr.Expr) error {
	for i, arg := range args {
		if arg.Type.Kind != types.String && arg.Type.Kind != types.Null {
			return expr.WrongArgument(name, i, "STRING", arg)
		}
		args[i] = expr.Coerce(arg, types.Of(types.String))
	}
	return nil
}

// EachOption reads the constant map at an index of the arguments, if there is one.
// It passes on the format's honoured options, by their main names in lower case.
func EachOption(
	known fileoption.Table, name string, args []*expr.Expr, index int, env expr.Env, set func(key, value string) error,
) error {
	if index >= len(args) {
		return nil
	}
	given := args[index]
	text := types.Of(types.String)
	if !given.IsConstant() || !given.Type.Equal(types.MapOf(text, text, true)) {
		return sqlerr.InvalidOptionsNonMapFunction.New(
			"the options of `%s` must be a constant map of strings, as in map('mode', 'FAILFAST')", name).At(given.Span)
	}
	entries, err := expr.Constant(given, env)
	if err != nil || entries.Null {
		return err
	}
	all := map[string]string{}
	var key string
	for i, part := range nested.All(given.Type, entries.Str) {
		if i == 0 {
			key = strings.ToLower(part.Str)
		} else {
			all[key] = part.Str
		}
	}
	kept, err := known.Keep(fileoption.Function, all)
	if err != nil {
		return sqlerr.Locate(err, given.Span)
	}
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		if err := set(key, kept[key]); err != nil {
			return sqlerr.Locate(err, given.Span)
		}
	}
	return nil
}

// ConstantArgument returns the value of an argument that must not depend on the row.
func ConstantArgument(name string, args []*expr.Expr, index int) (types.Value, error) {
	if !args[index].IsConstant() {
		return types.Value{}, sqlerr.DatatypeMismatchNonFoldableInput.New(
			"argument %d of `%s` must be a constant", index+1, name).At(args[index].Span)
	}
	return expr.Constant(args[index], expr.Env{})
}

// ResultType is the Resolver of a function whose type is fixed, and has parameters.
func ResultType(t types.Type) expr.Resolver {
	return func(expr.Dialect, []*expr.Expr) (types.Type, error) { return t, nil }
}
