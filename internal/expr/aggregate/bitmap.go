package aggregate

import (
	"github.com/dovetail/dovetail/internal/expr/fn/miscfn"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A mapping makes a bitmap: of positions, or else by the OR or the AND of others.
type mapping struct{ positions, and bool }

func (m mapping) resolve(c *Call) (err error) {
	if err := c.checkArity(1); err != nil {
		return err
	}
	c.Result.Type = types.Of(types.Binary)
	c.Result.Nullable = false
	if m.positions {
		c.Args[0], err = miscfn.CheckedBitPosition(c.Dialect, c.Args[0])
	} else if c.Args[0].Type.Kind != types.Binary {
		err = c.wrongArgument(0, "BINARY")
	}
	return err
}

func (mapping) states(Call) []types.Field {
	return []types.Field{{Name: "bitmap", Type: types.Of(types.Binary)}}
}

func (m mapping) accumulator(_ Call, q *Quota) Accumulator {
	f := &bitmapFolder{perGroup: perGroup[[miscfn.BitmapBytes]byte]{quota: q}, positions: m.positions}
	if m.and {
		f.flip = 0xff
	}
	return f
}

// A bitmapFolder keeps an AND as the OR of the complements, so that zero is the state of no rows.
type bitmapFolder struct {
	perGroup[[miscfn.BitmapBytes]byte]
	positions bool
	flip      byte
}

func (f *bitmapFolder) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	if !f.positions {
		f.fold(a, args[0], rows, f.flip)
		return
	}
	positions := flat[int64](a, args[0])
	for i, group := range rows.without(a, args[0].Nulls) {
		f.all[group][uint64(positions[i])/8%miscfn.BitmapBytes] |= 1 << (positions[i] & 7)
	}
}

func (f *bitmapFolder) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	f.fold(a, states[0], rows, 0)
}

// fold takes a short bitmap to end in zeros.
func (f *bitmapFolder) fold(a *vector.Arena, v *vector.Vector, rows Rows, flip byte) {
	bitmaps := flat[string](a, v)
	for i, group := range rows.without(a, v.Nulls) {
		if group == NoGroup {
			continue
		}
		state := &f.all[group]
		bitmap := bitmaps[i][:min(len(bitmaps[i]), miscfn.BitmapBytes)]
		for at := range len(bitmap) {
			state[at] |= bitmap[at] ^ flip
		}
		for at := len(bitmap); flip != 0 && at < len(state); at++ {
			state[at] = flip
		}
	}
}

func (f *bitmapFolder) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	bitmaps := a.Strings(to - from)
	for i := range bitmaps {
		bitmaps[i] = vector.AsString(f.all[from+i][:])
	}
	return append(into, vector.Wrap(a, types.Of(types.Binary), bitmaps, nil))
}

func (f *bitmapFolder) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	bitmaps := a.Strings(to - from)
	for i := range bitmaps {
		bitmap, err := a.Bytes(miscfn.BitmapBytes)
		if err != nil {
			return nil, err
		}
		for at, b := range &f.all[from+i] {
			bitmap[at] = b ^ f.flip
		}
		bitmaps[i] = vector.AsString(bitmap)
	}
	return vector.Wrap(a, types.Of(types.Binary), bitmaps, nil), nil
}
