package expr

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/spark/numformat"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// conversionFunctions read and write values in a format that is a constant.
func conversionFunctions(d Dialect) []function {
	toNumber := function{
		name: "to_number", doc: "to_number(s, format) reads a DECIMAL in a format such as 'S$9,999.00'.",
		params: []param{stringParam, stringParam}, resolve: resolveToNumber, fails: mayFail, kernel: toNumberKernel,
	}
	toBinary := function{
		name: "to_binary", doc: "to_binary(s[, format]) is the bytes that s spells in 'hex', the default, 'base64' or 'utf-8'.",
		params: []param{stringParam, stringParam}, optional: 1, addsNulls: true, fails: mayFail, kernel: toBinaryKernel,
		resolve: func(args []*Expr) (types.Type, error) {
			_, err := binaryReader(args)
			return types.Of(types.Binary), err
		},
	}
	tryToBinary := toBinary.try("try_to_binary")
	tryToBinary.expand = func(args []*Expr) (*Expr, error) {
		if _, err := binaryReader(args); err != nil && args[1].IsConstant() {
			return Literal(types.Of(types.Binary), types.Value{Null: true}), nil
		}
		return nil, nil
	}
	return []function{
		toNumber, toNumber.try("try_to_number"), toBinary, tryToBinary,
		{
			name: "to_char", aliases: []string{"to_varchar"}, params: []param{anyParam, stringParam},
			doc:    "to_char(x, format) spells a number in a format of to_number, a time as date_format does, or bytes in 'hex', 'base64' or 'utf-8'.",
			expand: d.expandToChar, result: types.String, kernel: toCharKernel,
		},
	}
}

// numberFormat returns the format of the second argument. If that is NULL the kernel sees no row, and any will do.
func numberFormat(name string, args []*Expr) (*numformat.Format, error) {
	text, err := constantArgument(name, args, 1)
	if err != nil {
		return nil, err
	}
	if text.Null {
		text.Str = "9999999999"
	}
	return numformat.New(text.Str)
}

func resolveToNumber(args []*Expr) (types.Type, error) {
	format, err := numberFormat("to_number", args)
	if err != nil {
		return types.Type{}, err
	}
	return format.Type()
}

func toNumberKernel(e *Expr, env Env) (kernel, error) {
	format, err := numberFormat(e.Name, e.Args)
	if err != nil {
		return nil, err
	}
	return explained(toExact(failingWith(errMalformed, format.Parse)), func(_ *Expr, _ error, args []string) error {
		return sqlerr.InvalidFormatMismatchInput.New("%s is no number in the format %s; use try_to_number to get NULL instead", args[0], args[1])
	})(e, env)
}

func (d Dialect) expandToChar(args []*Expr) (*Expr, error) {
	switch t := args[0].Type; {
	case t.IsDatetime():
		return d.Call("date_format", args...)
	case t.Kind == types.Binary:
		return binaryToChar(args)
	}
	number, ok := param{types.Decimal}.cast(d, args[0])
	if !ok {
		return nil, wrongArgument("to_char", 0, "a number, a time or BINARY", args[0])
	}
	args[0] = number
	_, err := numberFormat("to_char", args)
	return nil, err
}

func toCharKernel(e *Expr, _ Env) (kernel, error) {
	format, err := numberFormat(e.Name, e.Args)
	scale := int(e.Args[0].Type.Scale)
	return func(f *frame) (*vector.Vector, error) {
		x := exactOperand(f.arena, f.args[0])
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return format.Append(dst, x.at(row), scale), nil })
	}, err
}

func binaryToChar(args []*Expr) (*Expr, error) {
	format, err := constantArgument("to_char", args, 1)
	if err != nil {
		return nil, err
	}
	switch name := strings.ToLower(strings.TrimSpace(format.Str)); name {
	case "hex", "base64":
		return Call(name, args[0])
	case "utf-8":
		return Call("decode", args[0], stringLiteral(name))
	}
	return nil, sqlerr.InvalidParameterValueBinaryFormat.New("`to_char` spells bytes in 'hex', 'base64' or 'utf-8', not %.200q", format.Str)
}

// binaryReader returns the function that appends the bytes of a text in the format of the second argument.
func binaryReader(args []*Expr) (func(dst []byte, s string) ([]byte, error), error) {
	if len(args) == 1 {
		return appendUnhex, nil
	}
	format, err := constantArgument("to_binary", args, 1)
	switch name := strings.ToLower(format.Str); {
	case err != nil || format.Null || name == "hex":
		return appendUnhex, err
	case name == "base64":
		return appendStrictBase64, nil
	case name == "utf-8" || name == "utf8":
		return func(dst []byte, s string) ([]byte, error) { return append(dst, s...), nil }, nil
	}
	return nil, sqlerr.DatatypeMismatchInvalidArgValue.New("`to_binary` reads 'hex', 'base64' or 'utf-8', not %.200q", format.Str)
}

func toBinaryKernel(e *Expr, env Env) (kernel, error) {
	read, err := binaryReader(e.Args)
	if err != nil {
		return nil, err
	}
	return eachExpanded(1, func(dst []byte, s string) ([]byte, error) {
		dst, err := read(dst, s)
		if err != nil {
			return nil, sqlerr.ConversionInvalidInput.New("`to_binary` cannot read %.200q; use try_to_binary to get NULL instead", s)
		}
		return dst, nil
	})(e, env)
}

// appendStrictBase64 ignores only white space, and takes no more padding than is due.
func appendStrictBase64(dst []byte, s string) ([]byte, error) {
	digits, padding := 0, 0
	for _, c := range vector.AsBytes(s) {
		switch {
		case c == '=':
			padding++
		case strings.IndexByte(base64Alphabet, c) >= 0:
			digits++
		case c != ' ' && (c < '\t' || c > '\r'):
			return nil, errMalformed
		}
	}
	if padding > 0 && (digits+padding)%4 != 0 || padding > 2 {
		return nil, errMalformed
	}
	return appendUnbase64(dst, s)
}
