// Package numformat reads and writes decimals in the formats of to_number and to_char:
//
//	[MI | S] [$] [0 | 9 | G | ,]... [. | D] [0 | 9]... [PR | MI | S]
//
// A run of digits that begins with 0, before the point, is padded with zeros.
// Any other run is the most digits allowed there.
package numformat

import (
	"regexp"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Format is immutable.
type Format struct {
	before, after string   // the signs: "", "S", "MI" or, after, "PR"
	dollar, point bool     // whether it has one
	groups        []string // the runs of digits before the point
	whole, scale  int      // digits
}

var grammar = regexp.MustCompile(`^(MI|S)?(\$)?((?:[09]+(?:[,G][09]+)*)?)(?:([.D])([09]*))?(PR|MI|S)?$`)

// New returns the format of a text, in either case.
func New(text string) (*Format, error) {
	parts := grammar.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil || parts[3]+parts[5] == "" || parts[1] != "" && parts[1] == parts[6] {
		return nil, sqlerr.InvalidFormatUnexpectedToken.New(
			"%.200q is no number format; one is [MI|S] [$] digits, as in 9,999.00, and [PR|MI|S]", text)
	}
	f := &Format{
		before: parts[1], dollar: parts[2] != "", point: parts[4] != "", scale: len(parts[5]), after: parts[6],
		groups: strings.FieldsFunc(parts[3], func(r rune) bool { return r == ',' || r == 'G' }),
	}
	f.whole = len(strings.Join(f.groups, ""))
	return f, nil
}

// Type returns the decimal type that holds every number of the format.
func (f *Format) Type() (types.Type, error) {
	if f.whole+f.scale > types.MaxPrecision {
		return types.Type{}, sqlerr.DecimalPrecisionExceedsMaxPrecision.New(
			"the format has %d digits, and a DECIMAL at most %d", f.whole+f.scale, types.MaxPrecision)
	}
	return types.DecimalOf(f.whole+f.scale, f.scale), nil
}
