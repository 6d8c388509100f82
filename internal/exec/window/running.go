package window

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

// running aggregates frames that start with their partition. It works out the state after each row of a
// stretch of the tape from the state before, and copies those at which frames end. Its groups are
//
//	| noRows | the state before the stretch | after each row of the stretch | of each row of the slab |
type running struct {
	*states
	frames     *framer
	first, end int64 // the stretch
}

const beforeStretch = noRows + 1

func (f *running) rewind() {
	f.clearAll()
	f.first = 0
	f.end = 0
}

func (*running) most(rows *slab) int { return rows.len }

func (f *running) compute(a *vector.Arena, rows *slab) (*vector.Vector, error) {
	results := beforeStretch + 1 + f.slabRows
	if err := f.need(results + rows.len); err != nil {
		return nil, err
	}
	frames := rows.framed(f.frames)
	into := sequence(a, results, rows.len)
	from := vector.Alloc[uint32](a, rows.len)
	none := nothing(a, rows.len)
	i := 0
	for {
		done := i
		for ; i < rows.len && (frames.hi[i] <= f.end || frames.hi[i] == frames.lo[i]); i++ {
			from[i] = uint32(beforeStretch + frames.hi[i] - f.first)
			if frames.hi[i] == frames.lo[i] {
				from[i] = noRows
			}
		}
		f.combine(a, into[done:i], from[done:i], none)
		if i == rows.len {
			return f.Results(a, results, results+rows.len)
		}
		if err := f.advance(); err != nil {
			return nil, err
		}
	}
}

// advance moves to the next stretch.
func (f *running) advance() error {
	a := f.scratch
	r := f.reader
	if err := r.seek(f.end); err != nil {
		return err
	}
	f.combine(a, sequence(a, beforeStretch, 1), sequence(a, beforeStretch+int(f.end-f.first), 1), nothing(a, 1))
	f.first = f.end
	f.end = min(r.end, f.end+int64(f.slabRows))
	n := int(f.end - f.first)
	offset := int(f.first - r.first)
	f.wipe(a, beforeStretch+1, n)
	for done := 0; done < n; done += pairRows {
		count := min(n-done, pairRows)
		rows := vector.Sequence(f.pairs[0][:count], uint32(offset+done))
		if err := f.add(r, rows, vector.Sequence(f.pairs[1][:count], uint32(beforeStretch+1+done))); err != nil {
			return err
		}
	}
	before := sequence(a, beforeStretch, n)
	own := sequence(a, beforeStretch+1, n)
	for i, starts := range vector.Values[bool](r.column(f.partition.column))[offset : offset+n] {
		if starts {
			before[i] = noRows
		}
	}
	f.combine(a, own, before, own)
	return nil
}
