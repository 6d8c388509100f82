package window

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Frames are recomputed while that reads a row at most this often, on average. Where the order of
// additions shows in the result, Spark's digits are worth more work.
const (
	narrowFrame         = 6
	narrowRoundingFrame = 256
)

// recomputing aggregates each distinct frame from its rows.
type recomputing struct {
	*states
	frames      *framer
	wide        *pivoting // takes the slabs whose frames are not narrow; or nil
	narrow      int64
	sketchBytes int64 // the size of a state that is large but does not grow; or 0

	// The results of the slab before, which are held for a frame that goes on.
	held           *vector.Arena
	results        *vector.Dictionary
	lastLo, lastHi int64
}

func (f *recomputing) rewind() {
	f.clearAll()
	f.results = nil
	if f.wide != nil {
		f.wide.rewind()
	}
}

// repeats returns how many of the first frames are the last one that was computed.
func (f *recomputing) repeats(frames span) (n int) {
	for f.results != nil && n < len(frames.lo) && frames.lo[n] == f.lastLo && frames.hi[n] == f.lastHi {
		n++
	}
	return n
}

// most ends the slab with a large frame that has been computed, so that it is not computed again, or where large
// states fill the room.
func (f *recomputing) most(rows *slab) int {
	frames := rows.framed(f.frames)
	if n := f.repeats(frames); n > 0 && f.lastHi-f.lastLo > int64(rows.len) {
		return n
	}
	if _, small := f.Accumulator.(aggregate.Combiner); small {
		return rows.len
	}
	room := f.room()
	cost := f.rowCost()
	for i, lo := range frames.lo {
		if i == 0 || lo != frames.lo[i-1] || frames.hi[i] != frames.hi[i-1] {
			room -= cmp.Or(f.sketchBytes, (frames.hi[i]-lo)*cost)
			if room < 0 && i > 0 {
				return i
			}
		}
	}
	return rows.len
}

func (f *recomputing) compute(a *vector.Arena, rows *slab) (*vector.Vector, error) {
	frames := rows.framed(f.frames)
	codes := vector.Alloc[uint32](a, rows.len)
	if f.repeats(frames) == rows.len {
		vector.Fill(codes, uint32(f.results.Values.Len-1))
	} else if err := f.aggregate(a, distinct(a, frames, codes)); err != nil {
		return nil, err
	}
	return spread(a, f.results, codes), nil
}

// spread returns the result of each row, given that of each distinct frame.
func spread(a *vector.Arena, results *vector.Dictionary, codes []uint32) *vector.Vector {
	values := results.Values
	if values.Len == len(codes) && codes[0] == 0 {
		return values
	}
	var nulls []bool
	if values.Nulls != nil {
		nulls = vector.NilIfNone(vector.Gather(vector.Alloc[bool](a, len(codes)), values.Nulls, codes))
	}
	return vector.Coded(a, results, codes, nulls)
}

// distinct returns each frame once, and sets which of them each row has.
func distinct(a *vector.Arena, frames span, codes []uint32) span {
	out := newSpan(a, len(codes))
	last := 0
	out.lo[0] = frames.lo[0]
	out.hi[0] = frames.hi[0]
	for i, lo := range frames.lo {
		last += vector.Bit(lo != out.lo[last] || frames.hi[i] != out.hi[last])
		out.lo[last] = lo
		out.hi[last] = frames.hi[i]
		codes[i] = uint32(last)
	}
	return out.slice(0, last+1)
}

func (f *recomputing) aggregate(a *vector.Arena, frames span) (err error) {
	f.results = nil
	if err := f.held.Reset(); err != nil {
		return err
	}
	var values *vector.Vector
	if f.wide != nil && f.isWide(frames) {
		values, err = f.wide.aggregate(a, f.held, frames)
	} else {
		values, err = f.fromRows(frames)
	}
	if err != nil {
		return err
	}
	last := len(frames.lo) - 1
	f.results = &vector.Dictionary{Values: values}
	f.lastLo = frames.lo[last]
	f.lastHi = frames.hi[last]
	return nil
}

func (f *recomputing) isWide(frames span) bool {
	var reads int64
	for i, lo := range frames.lo {
		reads += frames.hi[i] - lo
	}
	last := len(frames.lo) - 1
	return reads > f.narrow*max(int64(last+1), frames.lo[last]-frames.lo[0])
}

func (f *recomputing) fromRows(frames span) (*vector.Vector, error) {
	end := aggregate.FirstGroup + len(frames.lo)
	f.clearAll()
	if err := f.need(end); err != nil {
		return nil, err
	}
	if err := f.addRanges(f.reader, frames, aggregate.FirstGroup); err != nil {
		return nil, err
	}
	return f.Results(f.held, aggregate.FirstGroup, end)
}
