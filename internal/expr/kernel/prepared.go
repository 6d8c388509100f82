package kernel

import (
	"strings"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Prepared remembers what was made of the last value of an argument, such as a pattern, which is nearly always
// constant.
type Prepared[T any] struct {
	Prepare func(text string) (T, error)

	known bool
	text  string
	value T
	err   error
}

// Of returns what Prepare makes of a text.
func (p *Prepared[T]) Of(text string) (T, error) {
	if !p.known || text != p.text {
		p.known = true
		p.text = strings.Clone(text)
		p.value, p.err = p.Prepare(p.text)
	}
	return p.value, p.err
}

// ChargingPatterns returns a kernel that first charges for what will be made of a long pattern at an index,
// which has a piece for each % or _.
func ChargingPatterns(index int, k Func) Func {
	const bytesPerPiece = 256
	return func(f *Frame) (*vector.Vector, error) {
		most := 0
		for _, pattern := range OperandOf[string](f.Args[index]).Values {
			if len(pattern) > MaxKeptScratch {
				pieces := strings.Count(pattern, "%") + strings.Count(pattern, "_")
				most = max(most, pieces*bytesPerPiece+2*len(pattern))
			}
		}
		if err := f.Arena.Charge(most); err != nil {
			return nil, err
		}
		return k(f)
	}
}
