package types

import (
	"strconv"
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// exactDigits is how many digits a DOUBLE always keeps.
const exactDigits = 15

// Numbers is what is known of a column's numbers, for finding a type that changes none of them.
type Numbers struct {
	Whole, Scale int  // the most digits before the point, and after it
	Real         bool // some number has a point or an exponent
	Huge         bool // some number is past BIGINT
	Inexact      bool // a DOUBLE would change some number
	NonFinite    bool
}

// AddShort notes a number of digits and perhaps a point, if it is short enough to need no closer look.
func (n *Numbers) AddShort(whole, scale int) bool {
	if whole+scale > exactDigits {
		return false
	}
	n.Whole = max(n.Whole, whole)
	n.Scale = max(n.Scale, scale)
	n.Real = n.Real || scale > 0
	return true
}

// Add notes a number, and reports whether the text is one.
func (n *Numbers) Add(text string) bool {
	s, ok := decimal.Scan(text)
	if !ok {
		return false
	}
	n.Whole = max(n.Whole, len(strings.TrimLeft(s.Whole, "0"))+s.Exponent)
	isInteger := len(s.Whole) == len(strings.TrimPrefix(text, "-"))
	if isInteger {
		if len(s.Whole) > MaxInt64Precision {
			_, err := strconv.ParseInt(text, 10, 64)
			n.Huge = n.Huge || err != nil
		}
		n.Inexact = n.Inexact || len(s.Whole) > exactDigits
		return true
	}
	n.Real = true
	n.Scale = max(n.Scale, len(s.Fraction)-s.Exponent)
	if !n.Inexact && (s.Exponent != 0 || s.Significant() > exactDigits) {
		// A DOUBLE keeps the number if its shortest spelling is of the same number.
		var buffer [32]byte
		x, _ := strconv.ParseFloat(text, 64)
		spelled := strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)
		shortest, ok := decimal.Scan(unsafe.String(&spelled[0], len(spelled)))
		n.Inexact = !ok || !shortest.Equal(s)
	}
	return true
}

// Merge notes the numbers of other.
func (n *Numbers) Merge(other Numbers) {
	n.Whole = max(n.Whole, other.Whole)
	n.Scale = max(n.Scale, other.Scale)
	n.Real = n.Real || other.Real
	n.Huge = n.Huge || other.Huge
	n.Inexact = n.Inexact || other.Inexact
	n.NonFinite = n.NonFinite || other.NonFinite
}

// Type returns the first of BIGINT, DOUBLE, DECIMAL and STRING that keeps every number.
func (n *Numbers) Type() Type {
	switch {
	case !n.Real && !n.NonFinite && !n.Huge:
		return Of(Long)
	case !n.Inexact:
		return Of(Double)
	case !n.NonFinite && n.Whole+n.Scale <= MaxPrecision:
		return DecimalOf(n.Whole+n.Scale, n.Scale)
	}
	return Of(String)
}
