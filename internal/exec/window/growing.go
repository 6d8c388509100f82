package window

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// growing aggregates frames that start with their partition into one large state, such as a list, and takes its
// result at the end of each.
type growing struct {
	*states
	frames    *framer
	lo, hi    int64 // the rows in the state
	lastBytes int64 // of the last result
	held      *vector.Arena
	result    *vector.Vector // of the state, or nil
}

func (f *growing) rewind() {
	f.clearAll()
	f.lo = 0
	f.hi = 0
	f.lastBytes = 0
	f.result = nil
}

// most takes as many rows as have results that fit, if every new row makes them longer.
func (f *growing) most(rows *slab) int {
	frames := rows.framed(f.frames)
	room := f.room()
	cost := f.rowCost()
	for i, lo := range frames.lo {
		if i > 0 && lo == frames.lo[i-1] && frames.hi[i] == frames.hi[i-1] {
			continue
		}
		room -= (frames.hi[i] - max(lo, f.hi)) * cost
		if lo == f.lo {
			room -= f.lastBytes
		}
		if room < 0 && i > 0 {
			return i
		}
	}
	return rows.len
}

func (f *growing) compute(a *vector.Arena, rows *slab) (out *vector.Vector, err error) {
	codes := vector.Alloc[uint32](a, rows.len)
	frames := distinct(a, rows.framed(f.frames), codes)
	at := sequence(a, 0, len(frames.lo))
	for i := range at {
		if err := f.advance(frames.slice(i, i+1)); err != nil {
			return nil, err
		}
		if out == nil {
			out = vector.New(a, f.result.Type, len(at))
			out.Nulls = vector.Alloc[bool](a, len(at))
		}
		copyRows(out, f.result, at[:1], at[i:i+1])
		if out.Type.IsVariableWidth() {
			f.lastBytes = f.result.TextBytes()
			if err := copyText(a, vector.Values[string](out), at[i:i+1]); err != nil {
				return nil, err
			}
		}
	}
	out.Nulls = vector.NilIfNone(out.Nulls)
	return spread(a, &vector.Dictionary{Values: out}, codes), nil
}

// advance makes the state, and its result, those of one frame.
func (f *growing) advance(frame span) (err error) {
	if lo := frame.lo[0]; lo != f.lo {
		f.clearAll()
		f.lo = lo
		f.hi = lo
	} else if f.hi == frame.hi[0] && f.result != nil {
		return nil
	}
	frame.lo[0] = f.hi // The state has the rows before that already.
	f.hi = frame.hi[0]
	if err := cmp.Or(f.need(aggregate.FirstGroup+1), f.held.Reset()); err != nil {
		return err
	}
	if err := f.addRanges(f.reader, frame, aggregate.FirstGroup); err != nil {
		return err
	}
	f.result, err = f.Results(f.held, aggregate.FirstGroup, aggregate.FirstGroup+1)
	return err
}
