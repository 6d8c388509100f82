package stringfn

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// stringBuildingFunctions make new text. Those whose text can be much longer than their arguments size it first.
func stringBuildingFunctions() []expr.Function {
	return []expr.Function{
		orOnArrays(expr.Function{
			Name:     "concat",
			Doc:      "concat(s, ...) is the strings, binary values or arrays, one after another.",
			Params:   []expr.Param{{types.String, types.Binary, types.Array}},
			Optional: 1,
			Variadic: true,
			Resolve:  unifyText,
			Kernel:   expr.FixedKernel(concatKernel),
		}, func(d expr.Dialect, args []*expr.Expr) (types.Type, error) { return d.Unify("concat", args) },
			expr.FixedKernel(concatArrays)),
		{
			Name: "concat_ws",
			Doc: "concat_ws(separator, s, ...) is the strings that are not NULL, also those in arrays, " +
				"with the separator between them.",
			Params:   []expr.Param{expr.StringParam, {types.String, types.Array}},
			Optional: 1,
			Variadic: true,
			Resolve:  resolveJoin("concat_ws"),
			Nullable: expr.FirstIsNullable,
			Kernel:   expr.OnParts(joinStringsAndArrays),
		},
		{
			Name: "array_join",
			Doc: "array_join(array, separator[, null]) is the elements with the separator between them. " +
				"A NULL is left out or replaced.",
			Params:   []expr.Param{expr.ArrayParam, expr.StringParam.Uncast(), expr.StringParam.Uncast()},
			Optional: 1,
			Resolve:  resolveJoin("array_join"),
			Kernel:   expr.OnParts(joinElements),
		},
		{
			Name:     "elt",
			Doc:      "elt(n, s, ...) is the nth of the strings.",
			Params:   []expr.Param{expr.IntParam, expr.TextParam},
			Variadic: true,
			Resolve:  func(d expr.Dialect, args []*expr.Expr) (types.Type, error) { return unifyText(d, args[1:]) },
			Nullable: func([]*expr.Expr) bool { return true },
			Fails:    expr.MayFail,
			Kernel:   expr.FixedKernel(eltKernel),
			Legacy:   expr.GivesNull,
		},
		padFunction("lpad", "lpad(s, length[, pad]) is s cut, or padded on the left, to the length.", true),
		padFunction("rpad", "rpad(s, length[, pad]) is s cut, or padded on the right, to the length.", false),
		{
			Name:   "repeat",
			Doc:    "repeat(s, n) is s n times.",
			Params: []expr.Param{expr.StringParam, expr.IntParam},
			Result: types.String,
			Fails:  expr.MayFail,
			Kernel: expr.FixedKernel(repeatKernel),
		},
		{
			Name:   "space",
			Doc:    "space(n) is n spaces.",
			Params: []expr.Param{expr.IntParam},
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				return b.ANSI().Call("repeat", expr.StringLiteral(" "), args[0])
			},
		},
		{
			Name:     "replace",
			Title:    expr.Title{Defaults: map[int]string{3: ""}},
			Doc:      "replace(s, old[, new]) is s with each old replaced, or removed.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam, expr.StringParam},
			Optional: 1,
			Result:   types.String,
			Kernel:   expr.FixedKernel(replaceKernel),
		},
		{
			Name:     "overlay",
			Title:    expr.Title{Defaults: map[int]string{4: "-1"}},
			Doc:      "overlay(s, new, start[, length]) is s with new in place of the part from start.",
			Params:   []expr.Param{expr.TextParam, expr.TextParam, expr.IntParam, expr.IntParam},
			Optional: 1,
			Resolve:  func(d expr.Dialect, args []*expr.Expr) (types.Type, error) { return unifyText(d, args[:2]) },
			Kernel:   byUnit(overlayKernel),
		},
		{
			Name: "translate",
			Doc: "translate(s, from, to) replaces each character of from by the one at its place in to, " +
				"or by nothing.",
			Params: []expr.Param{expr.StringParam, expr.StringParam, expr.StringParam},
			Result: types.String,
			Kernel: define.Stateful(newTranslateKernel),
		},
		{
			Name:  "mask",
			Title: expr.Title{Defaults: map[int]string{2: "X", 3: "x", 4: "n", 5: "NULL"}},
			Doc: "mask(s[, upper[, lower[, digit[, other]]]]) hides each class of characters, " +
				"by default as X, x and n. NULL keeps a class.",
			Params:   slices.Repeat([]expr.Param{expr.StringParam.Uncast()}, 5),
			Optional: 4,
			Resolve:  resolveMask,
			Nullable: func([]*expr.Expr) bool { return true },
			Kernel:   maskKernel,
		},
		orOnArrays(expr.Function{
			Name:   "reverse",
			Doc:    "reverse(s) is the characters of a string, or the elements of an array, from the last.",
			Params: []expr.Param{{types.String, types.Array}},
			Result: types.String,
			Kernel: define.Expanding(1, appendReversed),
		}, expr.TypeOfFirst, define.Rearranging(reverseParts)),
		{
			Name:    "chr",
			Aliases: []string{"char"},
			Doc:     "chr(n) is the character whose code is n modulo 256.",
			Params:  []expr.Param{expr.LongParam},
			Result:  types.String,
			Kernel: expr.Text1(func(dst []byte, n int64) ([]byte, error) {
				if n < 0 {
					return dst, nil
				}
				return utf8.AppendRune(dst, rune(n&0xff)), nil
			}),
		},
	}
}

// unifyText casts the arguments to STRING, unless all are BINARY.
func unifyText(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if len(args) > 0 && !slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Kind != types.Binary }) {
		return types.Of(types.Binary), nil
	}
	for i, arg := range args {
		args[i] = expr.Coerce(arg, types.Of(types.String))
	}
	return types.Of(types.String), nil
}

func concatKernel(f *kernel.Frame) (*vector.Vector, error) {
	args := kernel.TextOperands(f.Args)
	parts := f.Arena.Strings(len(f.Args))
	return kernel.EachRow(f, func(row int) (string, error) {
		for i, arg := range args {
			parts[i] = arg.At(row)
		}
		return f.Join("", parts...)
	})
}

func eltKernel(f *kernel.Frame) (*vector.Vector, error) {
	f.Nulls = f.Args[0].Nulls
	index := kernel.OperandOf[int32](f.Args[0])
	choices := kernel.TextOperands(f.Args[1:])
	return kernel.EachRow(f, func(row int) (string, error) {
		n := int(index.At(row))
		if n < 1 || n > len(choices) {
			return "", sqlerr.InvalidArrayIndex.New("`elt` has no choice %d, only 1 to %d", n, len(choices))
		}
		if f.Args[n].IsNull(row) {
			return "", kernel.ErrNull
		}
		return choices[n-1].At(row), nil
	})
}

func padFunction(name, doc string, left bool) expr.Function {
	return expr.Function{
		Name: name,
		Doc:  doc,
		Title: expr.Title{
			Defaults: map[int]string{3: " "},
			ByType:   padTitle,
		},
		Params:   []expr.Param{expr.TextParam, expr.IntParam, expr.TextParam},
		Optional: 1,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			if len(args) == 3 && !args[0].Type.Equal(args[2].Type) {
				args[0] = expr.Coerce(args[0], types.Of(types.String))
				args[2] = expr.Coerce(args[2], types.Of(types.String))
			}
			return args[0].Type, nil
		},
		Kernel: byUnit(func(u textUnit) expr.Maker { return expr.FixedKernel(padKernel(u, left)) }),
	}
}

func padTitle(name string, arity int, first types.Type, _ *expr.Expr) string {
	if arity == 2 && first.Kind == types.Binary {
		return name + "(%, %, X'00')"
	}
	return ""
}

func padKernel(u textUnit, left bool) kernel.Func {
	blank := " "
	if u == octets {
		blank = "\x00"
	}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		texts := kernel.OperandOf[string](f.Args[0])
		lengths := kernel.OperandOf[int32](f.Args[1])
		pads := kernel.OperandOr(f, 2, blank)
		return kernel.EachRow(f, func(row int) (string, error) {
			s := texts.At(row)
			length := int(lengths.At(row))
			pad := pads.At(row)
			missing := length - u.count(s)
			width := u.count(pad)
			if missing <= 0 || width == 0 {
				return s[:u.skip(s, length)], nil
			}
			size := missing/width*len(pad) + u.skip(pad, missing%width)
			out, err := f.TextRoom(int64(size + len(s)))
			switch {
			case err != nil:
				return "", err
			case left:
				return vector.AsString(append(appendCycle(out, pad, size), s...)), nil
			}
			return vector.AsString(appendCycle(append(out, s...), pad, size)), nil
		})
	}
}

// appendCycle appends size bytes of s, over and over, to a buffer that has room for them.
func appendCycle(dst []byte, s string, size int) []byte {
	room := dst[len(dst) : len(dst)+size]
	for filled := copy(room, s); filled < size; {
		filled += copy(room[filled:], room[:filled])
	}
	return dst[:len(dst)+size]
}

func repeatKernel(f *kernel.Frame) (*vector.Vector, error) {
	s := kernel.OperandOf[string](f.Args[0])
	times := kernel.OperandOf[int32](f.Args[1])
	return kernel.EachRow(f, func(row int) (string, error) {
		size := int64(len(s.At(row))) * int64(max(times.At(row), 0))
		out, err := f.TextRoom(size)
		if err != nil {
			return "", err
		}
		return vector.AsString(appendCycle(out, s.At(row), int(size))), nil
	})
}

func replaceKernel(f *kernel.Frame) (*vector.Vector, error) {
	texts := kernel.OperandOf[string](f.Args[0])
	olds := kernel.OperandOf[string](f.Args[1])
	replacements := kernel.OperandOr(f, 2, "")
	return kernel.EachRow(f, func(row int) (string, error) {
		s := texts.At(row)
		old := olds.At(row)
		replacement := replacements.At(row)
		count := strings.Count(s, old)
		if old == "" || count == 0 {
			return s, nil
		}
		out, err := f.TextRoom(int64(len(s)) + int64(count)*int64(len(replacement)-len(old)))
		if err != nil {
			return "", err
		}
		for range count {
			var before string
			before, s, _ = strings.Cut(s, old)
			out = append(append(out, before...), replacement...)
		}
		return vector.AsString(append(out, s...)), nil
	})
}

func overlayKernel(u textUnit) expr.Maker {
	return expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		texts := kernel.OperandOf[string](f.Args[0])
		inserts := kernel.OperandOf[string](f.Args[1])
		starts := kernel.OperandOf[int32](f.Args[2])
		lengths := kernel.OperandOr[int32](f, 3, -1)
		return kernel.EachRow(f, func(row int) (string, error) {
			s := texts.At(row)
			insert := inserts.At(row)
			start := int(starts.At(row))
			length := int(lengths.At(row))
			if length < 0 {
				length = u.count(insert)
			}
			return f.Join("", u.substring(s, 1, start-1), insert, u.substring(s, start+length, kernel.MaxTextBytes))
		})
	})
}

func appendReversed(dst []byte, s string) ([]byte, error) {
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst = append(dst, s[len(s)-size:]...)
		s = s[:len(s)-size]
	}
	return dst, nil
}
