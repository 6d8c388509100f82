package kernel

import (
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Calls is those that the rows of a frame make of a lambda.
type Calls struct {
	Offsets []int      // a row makes the calls from its offset to the next
	Rows    []uint32   // of each call
	Args    [][]string // for each variable, a part for each call
}

// NewCalls returns room for a call for each entry of the collections.
func NewCalls(f *Frame, variables int, collections ...*vector.Vector) (*Calls, error) {
	n := 0
	for _, v := range collections {
		values := OperandOf[string](v)
		for row := range f.Rows {
			if !f.IsNull(row) {
				n += nested.Length(&v.Type, values.At(row))
			}
		}
	}
	if err := f.Arena.Expect(n * (variables + 1) * nested.PartOverhead); err != nil {
		return nil, err
	}
	c := &Calls{Offsets: vector.Zeroed[int](f.Arena, f.Rows+1), Rows: vector.Alloc[uint32](f.Arena, n)[:0]}
	for range variables {
		c.Args = append(c.Args, f.Arena.Strings(n)[:0])
	}
	return c, nil
}

// End makes the arguments that were appended since the last row the calls of this one.
func (c *Calls) End(row int) {
	for len(c.Rows) < len(c.Args[0]) {
		c.Rows = append(c.Rows, uint32(row))
	}
	c.Offsets[row+1] = len(c.Rows)
}

// Of returns a row's share of a list that has a part for each call.
func (c *Calls) Of(row int, parts []string) []string { return parts[c.Offsets[row]:c.Offsets[row+1]] }

// AppendEntries appends, for each of a row's calls, its part from each list.
func (c *Calls) AppendEntries(out []string, row int, lists ...[]string) []string {
	for i := c.Offsets[row]; i < c.Offsets[row+1]; i++ {
		for _, list := range lists {
			out = append(out, list[i])
		}
	}
	return out
}

// SpreadEntries returns a call for each entry of the first argument, with its parts, and perhaps then its index.
func SpreadEntries(f *Frame, indexed bool) (*Calls, error) {
	list := PartsOf(f.Args[0])
	width := len(f.Args[0].Type.Fields)
	c, err := NewCalls(f, width+vector.Bit(indexed), f.Args[0])
	if err != nil {
		return nil, err
	}
	for row := range f.Rows {
		if !f.IsNull(row) {
			for parts := list.At(row); len(parts) > 0; parts = parts[width:] {
				for i, part := range parts[:width] {
					c.Args[i] = append(c.Args[i], part)
				}
			}
		}
		c.End(row)
	}
	if !indexed {
		return c, nil
	}
	indexes := vector.Alloc[int32](f.Arena, len(c.Rows))
	for i, row := range c.Rows {
		indexes[i] = int32(i - c.Offsets[row])
	}
	c.Args[width] = c.Args[width][:len(indexes)]
	return c, nested.Encode(f.Arena, vector.Wrap(f.Arena, types.Of(types.Int), indexes, nil), c.Args[width])
}
