package stringfn

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/numformat"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// conversionFunctions read and write values in a format that is a constant.
func conversionFunctions() []expr.Function {
	toNumber := expr.Function{
		Name:    "to_number",
		Doc:     "to_number(s, format) reads a DECIMAL in a format such as 'S$9,999.00'.",
		Params:  []expr.Param{expr.StringParam, expr.StringParam},
		Resolve: resolveToNumber,
		Fails:   expr.MayFail,
		Kernel:  toNumberKernel,
	}
	toBinary := expr.Function{
		Name:      "to_binary",
		Doc:       "to_binary(s[, format]) is the bytes that s spells in 'hex', the default, 'base64' or 'utf-8'.",
		Params:    []expr.Param{expr.StringParam, expr.StringParam},
		Optional:  1,
		AddsNulls: true,
		Fails:     expr.MayFail,
		Kernel:    toBinaryKernel,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			_, err := binaryReader(args)
			return types.Of(types.Binary), err
		},
	}
	tryToBinary := define.Try(toBinary, "try_to_binary")
	tryToBinary.Expand = func(_ expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
		if _, err := binaryReader(args); err != nil && args[1].IsConstant() {
			return expr.Literal(types.Of(types.Binary), types.Value{Null: true}), nil
		}
		return nil, nil
	}
	return []expr.Function{
		toNumber, define.Try(toNumber, "try_to_number"), toBinary, tryToBinary,
		{
			Name:    "to_char",
			Title:   expr.Title{ByType: toCharTitle},
			Aliases: []string{"to_varchar"},
			Params:  []expr.Param{expr.AnyParam, expr.StringParam},
			Doc: "to_char(x, format) spells a number in a format of to_number, a time as date_format does, " +
				"or bytes in 'hex', 'base64' or 'utf-8'.",
			Expand: expandToChar,
			Result: types.String,
			Kernel: toCharKernel,
		},
	}
}

// numberFormat returns the format of the second argument. If that is NULL the kernel sees no row, and any will do.
func numberFormat(name string, args []*expr.Expr) (*numformat.Format, error) {
	text, err := define.ConstantArgument(name, args, 1)
	if err != nil {
		return nil, err
	}
	if text.Null {
		text.Str = "9999999999"
	}
	return numformat.New(text.Str)
}

func resolveToNumber(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	format, err := numberFormat("to_number", args)
	if err != nil {
		return types.Type{}, err
	}
	return format.Type()
}

func toNumberKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	format, err := numberFormat(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	return expr.Explained(expr.ToExact(kernel.FailingWith(kernel.ErrMalformed, format.Parse)),
		func(_ *expr.Expr, _ error, args []string) error {
			return sqlerr.InvalidFormatMismatchInput.New(
				"%s is no number in the format %s; use try_to_number to get NULL instead", args[0], args[1])
		})(e, env)
}

func expandToChar(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	switch t := args[0].Type; {
	case t.IsDatetime():
		return b.Call("date_format", args...)
	case t.Kind == types.Binary:
		return binaryToChar(b, args)
	}
	number, ok := expr.Param{types.Decimal}.Cast(b.Dialect, args[0])
	if !ok {
		return nil, expr.WrongArgument("to_char", 0, "a number, a time or BINARY", args[0])
	}
	args[0] = number
	_, err := numberFormat("to_char", args)
	return nil, err
}

func toCharKernel(e *expr.Expr, _ expr.Env) (kernel.Func, error) {
	format, err := numberFormat(e.Name, e.Args)
	scale := int(e.Args[0].Type.Scale)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.ExactOperand(f.Arena, f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return format.Append(dst, x.At(row), scale), nil
		})
	}, err
}

func binaryToChar(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	format, err := define.ConstantArgument("to_char", args, 1)
	if err != nil {
		return nil, err
	}
	switch name := strings.ToLower(strings.TrimSpace(format.Str)); name {
	case "hex", "base64":
		return b.ANSI().Call(name, args[0])
	case "utf-8":
		return b.ANSI().Call("decode", args[0], expr.StringLiteral(name))
	}
	return nil, sqlerr.InvalidParameterValueBinaryFormat.New(
		"`to_char` spells bytes in 'hex', 'base64' or 'utf-8', not %.200q", format.Str)
}

// binaryReader returns the function that appends the bytes of a text in the format of the second argument.
func binaryReader(args []*expr.Expr) (func(dst []byte, s string) ([]byte, error), error) {
	if len(args) == 1 {
		return appendUnhex, nil
	}
	format, err := define.ConstantArgument("to_binary", args, 1)
	switch name := strings.ToLower(format.Str); {
	case err != nil || format.Null || name == "hex":
		return appendUnhex, err
	case name == "base64":
		return appendStrictBase64, nil
	case name == "utf-8" || name == "utf8":
		return func(dst []byte, s string) ([]byte, error) { return append(dst, s...), nil }, nil
	}
	return nil, sqlerr.DatatypeMismatchInvalidArgValue.New(
		"`to_binary` reads 'hex', 'base64' or 'utf-8', not %.200q", format.Str)
}

func toBinaryKernel(e *expr.Expr, env expr.Env) (kernel.Func, error) {
	read, err := binaryReader(e.Args)
	if err != nil {
		return nil, err
	}
	return define.Expanding(1, func(dst []byte, s string) ([]byte, error) {
		dst, err := read(dst, s)
		if err != nil {
			return nil, sqlerr.ConversionInvalidInput.New(
				"`to_binary` cannot read %.200q; use try_to_binary to get NULL instead", s)
		}
		return dst, nil
	})(e, env)
}

// appendStrictBase64 ignores only white space, and takes no more padding than is due.
func appendStrictBase64(dst []byte, s string) ([]byte, error) {
	digits := 0
	padding := 0
	for _, c := range vector.AsBytes(s) {
		switch {
		case c == '=':
			padding++
		case strings.IndexByte(base64Alphabet, c) >= 0:
			digits++
		case c != ' ' && (c < '\t' || c > '\r'):
			return nil, kernel.ErrMalformed
		}
	}
	if padding > 0 && (digits+padding)%4 != 0 || padding > 2 {
		return nil, kernel.ErrMalformed
	}
	return appendUnbase64(dst, s)
}

func toCharTitle(_ string, _ int, first types.Type, call *expr.Expr) string {
	switch {
	case first.IsDatetime():
		return "date_format(%, %)"
	case first.Kind != types.Binary:
		return "to_char(%, %)"
	case call.IsCall("hex") || call.IsCall("base64"):
		return call.Name + "(%)"
	}
	return ""
}
