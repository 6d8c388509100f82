package csv

import (
	"strings"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A parser reads the values of one column. Each type has a loop that is tuned for its usual spelling.
// Any other spelling is left to package csvtext, which from_csv uses too.
type parser struct {
	*textfile.Options
	spelling textfile.Spelling
	times    datetime.FieldParser
	scratch  []byte
	err      error // of a pattern
}

func newParser(o *textfile.Options, spelling textfile.Spelling) (*parser, error) {
	zone, err := o.Location()
	if err != nil {
		return nil, err
	}
	times, err := datetime.NewFieldParser(o.Patterns(), zone)
	if err != nil {
		return nil, err
	}
	return &parser{Options: o, spelling: spelling, times: times}, nil
}

// typeOf returns the type that Spark infers for a text, from its column's kind so far.
func (p *parser) typeOf(text string, soFar types.Kind) types.Type {
	return csvtext.Inference{Syntax: &p.Syntax, Times: &p.times, PreferDate: p.PreferDate}.TypeOf(text, soFar)
}

// convert fills out from the texts that are not NULL, and flags those that are no values of its type.
func (p *parser) convert(out *vector.Vector, texts []string, nulls, unfit []bool) error {
	clear(out.Bytes())
	switch t := out.Type; {
	case t.Kind == types.Long:
		convertIntegers(p, vector.Values[int64](out), t.Kind, texts, nulls, unfit)
	case t.IsIntegral():
		convertIntegers(p, vector.Values[int32](out), t.Kind, texts, nulls, unfit)
	case t.Kind == types.Double:
		p.convertDoubles(vector.Values[float64](out), texts, nulls, unfit)
	case t.Kind == types.Decimal && t.Layout() == types.Int64Layout:
		p.convertDecimals(vector.Values[int64](out), t, texts, nulls, unfit)
	default:
		p.convertOthers(out, texts, nulls, unfit)
	}
	return p.err
}

// maxPlainDigits fit an int64.
const maxPlainDigits = 18

// plainNumber reads [-]digits[.digits].
// It returns the magnitude without the point, and how many digits were on each side.
func plainNumber(text string) (magnitude uint64, whole, scale int, ok bool) {
	if text != "" && text[0] == '-' {
		text = text[1:]
	}
	for ; whole < len(text) && text[whole]-'0' <= 9; whole++ {
		magnitude = magnitude*10 + uint64(text[whole]-'0')
	}
	if whole == len(text) || text[whole] != '.' {
		return magnitude, whole, 0, whole == len(text) && uint(whole-1) < maxPlainDigits
	}
	for text = text[whole+1:]; scale < len(text) && text[scale]-'0' <= 9; scale++ {
		magnitude = magnitude*10 + uint64(text[scale]-'0')
	}
	return magnitude, whole, scale, scale == len(text) && whole > 0 && scale > 0 && whole+scale <= maxPlainDigits
}

func signed(magnitude uint64, text string) int64 {
	if text[0] == '-' {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

func convertIntegers[T int32 | int64](p *parser, out []T, kind types.Kind, texts []string, nulls, unfit []bool) {
	bitSize := csvtext.IntegerBits(kind)
	for row, text := range texts {
		if nulls[row] {
			continue
		}
		if magnitude, _, scale, ok := plainNumber(text); ok && scale == 0 && magnitude>>(bitSize-1) == 0 {
			out[row] = T(signed(magnitude, text))
			continue
		}
		n, ok := csvtext.ParseInteger(p.bare(text), kind)
		out[row] = T(n)
		unfit[row] = !ok
	}
}

// powersOfTen are exact both as integers and as floats.
var powersOfTen = [maxPlainDigits + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

func (p *parser) convertDoubles(out []float64, texts []string, nulls, unfit []bool) {
	plain := p.spelling.DecimalMark != ',' && !p.Has("nanvalue") && !p.Has("positiveinf") && !p.Has("negativeinf")
	for row, text := range texts {
		if nulls[row] {
			continue
		}
		// The quotient of two exact floats is rounded correctly.
		if magnitude, _, scale, ok := plainNumber(text); ok && plain && magnitude < 1<<53 {
			out[row] = float64(int64(magnitude)) / float64(powersOfTen[scale])
			if text[0] == '-' {
				out[row] = -out[row]
			}
			continue
		}
		x, ok := p.float(text, 64)
		out[row] = x
		unfit[row] = !ok
	}
}

// float reads a number as Java does, or a name for NaN or an infinity.
func (p *parser) float(text string, bitSize int) (float64, bool) {
	if !p.Detect {
		return p.Float(text, bitSize)
	}
	if x, ok := p.NonFinite(text); ok {
		return x, true
	}
	return csvtext.ParseFloat(p.bare(text), bitSize, true)
}

func (p *parser) convertDecimals(out []int64, t types.Type, texts []string, nulls, unfit []bool) {
	maxWhole := int(t.Precision - t.Scale)
	maxScale := int(t.Scale)
	for row, text := range texts {
		if nulls[row] {
			continue
		}
		magnitude, whole, scale, isPlain := plainNumber(text)
		if isPlain && p.spelling.DecimalMark != ',' && whole <= maxWhole && scale <= maxScale {
			out[row] = signed(magnitude, text) * powersOfTen[maxScale-scale]
			continue
		}
		x, ok := p.decimal(text, t)
		out[row] = int64(x.Lo)
		unfit[row] = !ok
	}
}

func (p *parser) decimal(text string, t types.Type) (decimal.Int128, bool) {
	return csvtext.ParseDecimal(p.bare(text), t)
}

// bare returns a number as Spark spells it. It is valid until the next call.
func (p *parser) bare(text string) string {
	if p.spelling.DecimalMark == 0 {
		return text
	}
	var ok bool
	p.scratch, ok = respellNumber(p.scratch[:0], text, p.spelling.DecimalMark)
	if !ok && strings.ContainsAny(text, ".,") && !strings.ContainsAny(text, "eE") {
		return ""
	} else if !ok {
		return text
	}
	return vector.AsString(p.scratch)
}

func (p *parser) convertOthers(out *vector.Vector, texts []string, nulls, unfit []bool) {
	switch t := out.Type; t.Layout() {
	case types.BoolLayout:
		convertEach(vector.Values[bool](out), texts, nulls, unfit, csvtext.ParseBoolean)
	case types.Float32Layout:
		convertEach(vector.Values[float32](out), texts, nulls, unfit, func(text string) (float32, bool) {
			x, ok := p.float(text, 32)
			return float32(x), ok
		})
	case types.Int128Layout:
		parse := func(text string) (decimal.Int128, bool) { return p.decimal(text, t) }
		convertEach(vector.Values[decimal.Int128](out), texts, nulls, unfit, parse)
	case types.Int32Layout:
		convertTimes(p, vector.Values[int32](out), t, texts, nulls, unfit)
	default:
		convertTimes(p, vector.Values[int64](out), t, texts, nulls, unfit)
	}
}

func convertEach[T any](out []T, texts []string, nulls, unfit []bool, parse func(string) (T, bool)) {
	for row, text := range texts {
		if !nulls[row] {
			x, ok := parse(text)
			out[row] = x
			unfit[row] = !ok
		}
	}
}
