package stringfn

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/mathfn"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func formatFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:    "format_string",
			Aliases: []string{"printf"},
			Doc: "format_string(format, x, ...) is Java's String.format, with the conversions s, b, c, d, o, " +
				"x, e, f, n and %.",
			Params:   []expr.Param{expr.StringParam, expr.AnyParam},
			Optional: 1,
			Variadic: true,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if i := slices.IndexFunc(args, func(e *expr.Expr) bool { return e.Type.IsNested() }); i >= 0 {
					return types.Type{}, sqlerr.Unsupported(
						"`format_string` on %s; cast it to STRING", args[i].Type.SQL())
				}
				return types.Of(types.String), nil
			},
			Nullable: func(args []*expr.Expr) bool { return args[0].Nullable },
			Fails:    expr.MayFail,
			Kernel:   formatStringKernel,
		},
		{
			Name:      "format_number",
			Doc:       "format_number(x, places) is x with commas between thousands, rounded half to even.",
			Params:    []expr.Param{expr.NumericParam.Uncast(), {types.Int, types.String}},
			AddsNulls: true,
			Kernel:    expr.FixedKernel(formatNumberKernel),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if args[1].Type.Kind == types.String {
					return types.Type{}, sqlerr.Unsupported(
						"`format_number` with a pattern; give the number of decimal places")
				}
				return types.Of(types.String), nil
			},
		},
	}
}

// maxFormatWidth bounds a width, a precision or a number of places.
const maxFormatWidth = 4096

// A directive is some literal text of a format, and the conversion after it, if any.
type directive struct {
	literal          string
	verb             byte // a small letter, or 0
	capitals         bool
	flags            string
	arg              int // among those of the call
	width, precision int // or -1
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func formatStringKernel(e *expr.Expr, _ expr.Env) (kernel.Func, error) {
	syntax := regexp.MustCompile(`%(?:(\d+)\$)?([-#+ 0,(<]*)(\d+)?(?:\.(\d+))?(.?)`)
	formats := kernel.Prepared[[]directive]{
		Prepare: func(text string) ([]directive, error) { return parseFormat(syntax, text, e.Args) },
	}
	return kernel.ChargingPatterns(0, func(f *kernel.Frame) (*vector.Vector, error) {
		f.Nulls = f.Args[0].Nulls
		format := kernel.OperandOf[string](f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			directives, err := formats.Of(format.At(row))
			for i := 0; i < len(directives) && err == nil; i++ {
				dst, err = directives[i].append(f, dst, row)
			}
			return dst, err
		})
	}), nil
}

func parseFormat(syntax *regexp.Regexp, text string, args []*expr.Expr) ([]directive, error) {
	var directives []directive
	end := 0
	ordinary := 0
	previous := 0
	for _, at := range syntax.FindAllStringSubmatchIndex(text, -1) {
		part := func(group int) string { return text[max(at[2*group], 0):max(at[2*group+1], 0)] }
		d := directive{
			literal:   text[end:at[0]],
			flags:     part(2),
			width:     formatNumberOr(part(3)),
			precision: formatNumberOr(part(4)),
		}
		end = at[1]
		switch verb := part(5); {
		case verb == "%" || verb == "n":
			d.verb = verb[0]
		case len(verb) != 1 || !strings.Contains("sSbBcCdoxXeEf", verb) || d.has('#') ||
			max(d.width, d.precision) > maxFormatWidth:
			return nil, sqlerr.Unsupported("%q in `format_string`", part(0))
		default:
			d.verb = verb[0] | 0x20
			d.capitals = verb[0] < 'a'
			d.arg = formatNumberOr(part(1))
			if d.has('<') {
				d.arg = previous
			} else if d.arg < 0 {
				ordinary++
				d.arg = ordinary
			}
			previous = d.arg
			if d.arg < 1 || d.arg >= len(args) || !d.accepts(args[d.arg].Type) {
				return nil, sqlerr.InvalidParameterValueFormat.New(
					"%q in `format_string` has no argument of a type that it takes; %%f and %%e need a DOUBLE", part(0))
			}
		}
		directives = append(directives, d)
	}
	return append(directives, directive{literal: text[end:]}), nil
}

// formatNumberOr returns -1 for no digits.
func formatNumberOr(digits string) int {
	if digits == "" {
		return -1
	}
	n, _ := strconv.Atoi(digits) // Too many digits give the largest int.
	return n
}

// accepts knows that Spark hands over dates, timestamps and intervals as the integers that hold them.
func (d *directive) accepts(t types.Type) bool {
	switch d.verb {
	case 's':
		return t.Kind != types.Binary
	case 'b':
		return true
	case 'e', 'f':
		return t.IsFloating() || t.Kind == types.Null
	}
	return t.IsIntegral() || t.IsDatetime() || t.IsInterval() || t.Kind == types.Null
}

func (d *directive) append(f *kernel.Frame, dst []byte, row int) ([]byte, error) {
	const longestNumber = 512
	t := f.Args[d.arg].Type
	value := types.Value{}
	if d.arg > 0 {
		value = f.Args[d.arg].Value(row)
	}
	dst, err := f.Grow(dst, len(d.literal)+maxCaseGrowth*len(value.Str)+d.width+d.precision+longestNumber)
	if err != nil {
		return nil, err
	}
	dst = append(dst, d.literal...)
	start := len(dst)
	dst = d.appendValue(dst, t, value)
	if d.capitals {
		dst = append(dst[:start], strings.ToUpper(string(dst[start:]))...)
	}
	padAt := start
	if d.has('-') {
		padAt = len(dst)
	}
	return insertPadding(dst, padAt, ' ', d.width-utf8.RuneCount(dst[start:])), nil
}

func (d *directive) appendValue(dst []byte, t types.Type, v types.Value) []byte {
	start := len(dst)
	switch {
	case d.verb == 0:
		return dst
	case d.verb == '%':
		return append(dst, '%')
	case d.verb == 'n':
		return append(dst, '\n')
	case d.verb == 'b':
		dst = strconv.AppendBool(dst, !v.Null && (t.Kind != types.Boolean || v.Int != 0))
	case v.Null:
		dst = append(dst, "null"...)
	case d.verb == 'c':
		return utf8.AppendRune(dst, rune(v.Int))
	case d.verb != 's':
		return d.appendNumber(dst, t, v)
	case t.IsDatetime() || t.IsInterval():
		dst = strconv.AppendInt(dst, v.Int, 10)
	default:
		dst = expr.AppendJavaText(dst, t, v)
	}
	if d.precision >= 0 {
		dst = dst[:start+characters.skip(vector.AsString(dst[start:]), d.precision)]
	}
	return dst
}

func (d *directive) appendNumber(dst []byte, t types.Type, v types.Value) []byte {
	if math.IsNaN(v.Float) {
		return append(dst, "NaN"...)
	}
	start := len(dst)
	negative := d.verb == 'd' && v.Int < 0 || math.Signbit(v.Float)
	closing := ""
	switch {
	case negative && d.has('('):
		dst = append(dst, '(')
		closing = ")"
	case negative:
		dst = append(dst, '-')
	case d.has('+'):
		dst = append(dst, '+')
	case d.has(' '):
		dst = append(dst, ' ')
	}
	digits := len(dst)
	if math.IsInf(v.Float, 0) {
		return append(append(dst, "Infinity"...), closing...)
	}
	dst = d.appendMagnitude(dst, t, v)
	if d.has(',') {
		dst = groupThousands(dst, digits)
	}
	dst = append(dst, closing...)
	if d.has('0') {
		dst = insertPadding(dst, digits, '0', d.width-(len(dst)-start))
	}
	return dst
}

// appendMagnitude rounds a float's shortest spelling half up, as Java does and C does not.
func (d *directive) appendMagnitude(dst []byte, t types.Type, v types.Value) []byte {
	places := d.precision
	x := math.Abs(v.Float)
	if places < 0 {
		places = 6
	}
	bits := uint64(v.Int) & (math.MaxUint64 >> (64 - kernel.BitWidth(t)))
	switch d.verb {
	case 'd':
		return strconv.AppendUint(dst, uint64(max(v.Int, -v.Int)), 10)
	case 'o':
		return strconv.AppendUint(dst, bits, 8)
	case 'x':
		return strconv.AppendUint(dst, bits, 16)
	case 'f':
		return padFraction(strconv.AppendFloat(dst, mathfn.HalfUp.RoundFloat(x, places), 'f', -1, 64), len(dst), places)
	}
	_, _, exponent := mathfn.ShortestDigits(x)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(mathfn.HalfUp.RoundFloat(x, places-exponent), 'e', -1, 64),
		"e")
	return append(append(padFraction(append(dst, mantissa...), len(dst), places), 'e'), power...)
}

// padFraction gives the number from start, which has no more than that many decimal places, exactly as many.
func padFraction(dst []byte, start, places int) []byte {
	if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
		places -= len(dst) - start - point - 1
	} else if places > 0 {
		dst = append(dst, '.')
	}
	return insertPadding(dst, len(dst), '0', places)
}

func insertPadding(dst []byte, at int, c byte, count int) []byte {
	if count <= 0 {
		return dst
	}
	dst = append(dst, make([]byte, count)...)
	copy(dst[at+count:], dst[at:])
	vector.Fill(dst[at:at+count], c)
	return dst
}

// groupThousands puts commas into the run of digits from start.
func groupThousands(dst []byte, start int) []byte {
	end := len(dst) - len(bytes.TrimLeft(dst[start:], "0123456789"))
	for at := end - 3; at > start; at -= 3 {
		dst = slices.Insert(dst, at, ',')
	}
	return dst
}

func formatNumberKernel(f *kernel.Frame) (*vector.Vector, error) {
	const mostPlaces = 340 // as Java's DecimalFormat
	t := f.Args[0].Type
	wanted := kernel.OperandOf[int32](f.Args[1])
	return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
		v := f.Args[0].Value(row)
		places := min(int(wanted.At(row)), mostPlaces)
		switch {
		case places < 0:
			return nil, kernel.ErrNull
		case math.IsNaN(v.Float):
			return append(dst, "NaN"...), nil
		case math.Signbit(v.Float) || kernel.Unscaled(t, v).Sign() < 0:
			dst = append(dst, '-')
		}
		start := len(dst)
		switch x := math.Abs(v.Float); {
		case math.IsInf(x, 0):
			return append(dst, "∞"...), nil
		case t.IsFloating():
			if _, last, _ := mathfn.ShortestDigits(x); -last > places {
				dst = strconv.AppendFloat(dst, x, 'f', places, 64)
			} else {
				dst = strconv.AppendFloat(dst, x, 'f', -1, 64)
			}
		default:
			scale := min(int(t.Scale), places)
			dst = mathfn.HalfEven.DropDigits(kernel.Unscaled(t, v).Abs(), int(t.Scale)-scale).Append(dst, scale)
		}
		return groupThousands(padFraction(dst, start, places), start), nil
	})
}
