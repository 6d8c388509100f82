package numformat

import (
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// A reader is the text that is left of a number, and what has been read of it.
type reader struct {
	rest     string
	value    decimal.Int128
	negative bool
	found    bool // a digit
}

// Parse returns the unscaled number that a text spells in the format, which must have a Type.
func (f *Format) Parse(text string) (decimal.Int128, bool) {
	r := reader{rest: text}
	bracketed := f.after == "PR" && r.accept("<")
	r.sign(f.before)
	if f.dollar && !r.accept("$") {
		return r.value, false
	}
	if len(f.groups) > 0 && !r.whole(f.groups) {
		return r.value, false
	}
	decimals := 0
	if f.point && r.accept(".") && f.scale > 0 {
		decimals = r.digits()
	}
	r.sign(f.after)
	if !r.found || decimals > f.scale || bracketed && !r.accept(">") || r.rest != "" {
		return r.value, false
	}
	value, ok := r.value.Rescale(decimals, f.scale)
	if r.negative != bracketed {
		value = value.Neg()
	}
	return value, ok
}

func (r *reader) accept(symbol string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, symbol)
	return found
}

func (r *reader) sign(kind string) {
	switch {
	case kind == "S" && r.accept("+"):
	case (kind == "S" || kind == "MI") && r.accept("-"):
		r.negative = !r.negative
	}
}

// digits reads digits, among which blanks are ignored, and counts them.
func (r *reader) digits() (count int) {
	for ; r.rest != ""; r.rest = r.rest[1:] {
		switch c := r.rest[0]; {
		case c-'0' <= 9:
			r.value, _ = r.value.Mul(decimal.FromInt64(10)) // The count rules out a number that is too long.
			r.value = r.value.Add(decimal.FromInt64(int64(c - '0')))
			count++
			r.found = true
		case c != ' ' && (c < '\t' || c > '\r'):
			return count
		}
	}
	return count
}

// whole reads the part before the point. The text may lack the first groups.
func (r *reader) whole(groups []string) bool {
	missing := len(groups) - 1 - strings.Count(r.rest, ",")
	for i, group := range groups {
		count := 0
		if i >= missing {
			if i > missing && !r.accept(",") {
				return false
			}
			count = r.digits()
		}
		if count > len(group) || group[0] == '0' && count < len(group) {
			return false
		}
	}
	return missing >= 0
}
