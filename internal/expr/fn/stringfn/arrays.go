package stringfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// orOnArrays returns a function of text that takes arrays too, with a resolve and a kernel for those.
func orOnArrays(f expr.Function, resolve expr.Resolver, k expr.Maker) expr.Function {
	onText := f
	f.Resolve = func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
		switch {
		case slices.ContainsFunc(args, isArray):
			return resolve(d, args)
		case onText.Resolve != nil:
			return onText.Resolve(d, args)
		}
		return types.Of(f.Result), nil
	}
	f.Kernel = func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
		if slices.ContainsFunc(e.Args, isArray) {
			return k(e, env)
		}
		return onText.Kernel(e, env)
	}
	return f
}

func isArray(e *expr.Expr) bool { return e.Type.Kind == types.Array }

func reverseParts(parts []string) []string {
	slices.Reverse(parts)
	return parts
}

func concatArrays(f *kernel.Frame) (*vector.Vector, error) {
	arrays := kernel.TextOperands(f.Args)
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		for _, array := range arrays {
			out = append(out, kernel.WithoutEnd(array.At(row)))
		}
		return out, nil
	})
}

// resolveJoin returns the Resolver of a function that takes the elements of arrays as strings.
func resolveJoin(name string) expr.Resolver {
	return func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
		for i, arg := range args {
			if !isArray(arg) {
				continue
			}
			if expr.ElementOf(arg).Type.IsNested() {
				return types.Type{}, expr.WrongArgument(name, i, "ARRAY<STRING>", arg)
			}
			args[i] = define.WithFirstPart(d, arg, types.Of(types.String))
		}
		return types.Of(types.String), nil
	}
}

// appendTexts appends the strings of an array. A NULL is left out, unless it has a replacement.
func appendTexts(texts, parts []string, replacement ...string) []string {
	for _, part := range parts {
		if part == kernel.NullPart {
			texts = append(texts, replacement...)
		} else {
			texts = append(texts, nested.PartText(part))
		}
	}
	return texts
}

func joinElements(f *kernel.Frame) (*vector.Vector, error) {
	lists := kernel.PartsOf(f.Args[0])
	separators := kernel.OperandOf[string](f.Args[1])
	replacements := kernel.OperandOr(f, 2, "")
	var texts []string
	return kernel.EachRow(f, func(row int) (string, error) {
		texts = appendTexts(texts[:0], lists.At(row), []string{replacements.At(row)}[:len(f.Args)-2]...)
		return f.Join(separators.At(row), texts...)
	})
}

// joinStringsAndArrays is concat_ws.
func joinStringsAndArrays(f *kernel.Frame) (*vector.Vector, error) {
	f.KeepNulls(f.Args[0])
	args := kernel.AllPartsOf(f.Args)
	var texts []string
	return kernel.EachRow(f, func(row int) (string, error) {
		texts = texts[:0]
		for i := 1; i < len(args); i++ {
			switch {
			case f.Args[i].IsNull(row):
			case f.Args[i].Type.IsNested():
				texts = appendTexts(texts, args[i].At(row))
			default:
				texts = append(texts, args[i].Values.At(row))
			}
		}
		return f.Join(args[0].Values.At(row), texts...)
	})
}
