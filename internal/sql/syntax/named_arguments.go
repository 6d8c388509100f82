package syntax

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// parametersOf returns the names by which a function takes arguments, and the defaults of the last few.
func parametersOf(function string) (names []string, defaults []types.Value) {
	switch function {
	case "mask":
		return []string{"str", "upperChar", "lowerChar", "digitChar", "otherChar"},
			[]types.Value{{Str: "X"}, {Str: "x"}, {Str: "n"}, {Null: true}}
	case "explode", "explode_outer", "posexplode", "posexplode_outer":
		return []string{"collection"}, nil
	case "inline", "inline_outer":
		return []string{"input"}, nil
	}
	return nil, nil
}

// placeNamed moves named arguments to their parameters' positions, if the function takes any by name.
func (p *parser) placeNamed(start int, function string, args []Expr) []Expr {
	names, defaults := parametersOf(function)
	first := slices.IndexFunc(args, func(arg Expr) bool {
		_, named := arg.(*NamedArgument)
		return named
	})
	if names == nil || first < 0 {
		return args
	}
	placed := append(slices.Clone(args[:first]), make([]Expr, max(len(names)-first, 0))...)
	for _, arg := range args[first:] {
		named, ok := arg.(*NamedArgument)
		if !ok {
			p.fail(sqlerr.UnexpectedPositionalArgument.New(
				"an argument without a name cannot follow one with a name").At(arg.Where()))
		}
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, named.Name) })
		if i < 0 {
			p.fail(sqlerr.UnrecognizedParameterName.New("`%s` has no parameter `%s`%s",
				function, named.Name, sqlerr.DidYouMean(named.Name, names)).At(named.Span))
		}
		if placed[i] != nil {
			p.fail(sqlerr.DuplicateRoutineParameterAssignment.New("the argument `%s` is given twice", names[i]).At(named.Span))
		}
		placed[i] = named.Value
	}
	required := len(names) - len(defaults)
	for i, arg := range placed {
		switch {
		case arg != nil:
		case i < required:
			p.fail(sqlerr.RequiredParameterNotFound.New("`%s` needs the argument `%s`", function, names[i]).At(p.since(start)))
		default:
			placed[i] = &Literal{Origin: p.origin(start), Type: types.Of(types.String), Value: defaults[i-required]}
		}
	}
	return placed
}
