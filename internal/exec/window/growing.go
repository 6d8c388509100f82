package window

import (
	"cmp"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// growing aggregates frames that start with their partition into one large state, such as a list, and takes its result at the end of each.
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
	f.lo, f.hi, f.lastBytes, f.result = 0, 0, 0, nil
}

// most takes as many rows as have results that fit, if every new row makes them longer.
func (f *growing) most(rows *slab) int {
	frames, room, cost := rows.framed(f.frames), f.room(), f.rowCost()
	for i, lo := range frames.lo {
		if i > 0 && lo == frames.lo[i-1] && frames.hi[i] == frames.hi[i-1] {
			continue
		}
		if room -= (frames.hi[i] - max(lo, f.hi)) * cost; lo == f.lo {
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
		if place(out, f.result, at[:1], at[i:i+1]); isText(&out.Type) {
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
		f.lo, f.hi = lo, lo
	} else if f.hi == frame.hi[0] && f.result != nil {
		return nil
	}
	frame.lo[0], f.hi = f.hi, frame.hi[0]
	if err := cmp.Or(f.need(aggregate.FirstGroup+1), f.held.Reset()); err != nil {
		return err
	}
	if err := f.addRanges(f.reader, frame, aggregate.FirstGroup); err != nil {
		return err
	}
	f.result, err = f.Results(f.held, aggregate.FirstGroup, aggregate.FirstGroup+1)
	return err
}
