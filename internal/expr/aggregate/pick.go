package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A picker keeps some columns of one row of each group: the result, and perhaps another that the
// row was chosen by. Rows whose last column is NULL are ignored, so a state is merged like any row.
type picker struct {
	rule    rule
	columns []keptColumn
}

// storage is the part of an Accumulator that manages memory.
type storage interface {
	Grow(n int) error
	Clear(n int)
	Free()
}

type keptColumn interface {
	storage
	Keep() error
	// assign gives the group of each of the rows, in order, that row's value.
	assign(a *vector.Arena, v *vector.Vector, rows, groups []uint32)
	copyGroups(into, from []uint32)
	vector(a *vector.Arena, from, to int) *vector.Vector
}

func newPicker(states []types.Field, q *Quota) *picker {
	p := &picker{}
	for _, state := range states {
		p.columns = append(p.columns, newKeptColumn(state.Type, q))
	}
	return p
}

func (p *picker) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	by := args[len(p.columns)-1]
	groups := rows.without(a, by.Nulls)
	winners := p.rule.winners(a, by, groups)
	if len(winners) == 0 {
		return
	}
	for i, column := range p.columns {
		column.assign(a, args[i], winners, groups)
	}
}

func (p *picker) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	p.Update(a, states, rows)
}

func (p *picker) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	for _, column := range p.columns {
		into = append(into, column.vector(a, from, to))
	}
	return into
}

func (p *picker) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	return p.columns[0].vector(a, from, to), nil
}

func (p *picker) Grow(n int) error {
	for _, column := range p.columns {
		if err := column.Grow(n); err != nil {
			return err
		}
	}
	return p.rule.Grow(n)
}

func (p *picker) Keep() error {
	for _, column := range p.columns {
		if err := column.Keep(); err != nil {
			return err
		}
	}
	return nil
}

func (p *picker) Clear(n int) {
	p.rule.Clear(n)
	for _, column := range p.columns {
		column.Clear(n)
	}
}

func (p *picker) Free() {
	p.rule.Free()
	for _, column := range p.columns {
		column.Free()
	}
}

func newKeptColumn(t types.Type, q *Quota) keptColumn {
	switch t.Layout() {
	case types.BoolLayout:
		return newCells[uint8](t, q)
	case types.Int32Layout, types.Float32Layout:
		return newCells[uint32](t, q)
	case types.Int64Layout, types.Float64Layout:
		return newCells[uint64](t, q)
	case types.Int128Layout:
		return newCells[decimal.Int128](t, q)
	default:
		return &textCells{cells: newCells[string](t, q), text: Text{Quota: q}}
	}
}

type cell[T any] struct {
	value    T
	valid    bool
	borrowed bool
}

// cells is a value or NULL for each group.
type cells[T any] struct {
	perGroup[cell[T]]
	typ types.Type
}

func newCells[T any](t types.Type, q *Quota) *cells[T] {
	return &cells[T]{perGroup[cell[T]]{quota: q}, t}
}

func (c *cells[T]) assign(a *vector.Arena, v *vector.Vector, rows, groups []uint32) {
	var none T
	for i, value := range flat[T](a, vector.Take(a, v, rows)) {
		target := &c.all[groups[rows[i]]]
		target.valid = !v.IsNull(int(rows[i]))
		if !target.valid {
			value = none
		}
		target.value = value
	}
}

func (c *cells[T]) vector(a *vector.Arena, from, to int) *vector.Vector {
	out := vector.New(a, c.typ, to-from)
	nulls := vector.Alloc[bool](a, to-from)
	values := vector.Values[T](out)
	for i, kept := range c.all[from:to] {
		values[i] = kept.value
		nulls[i] = !kept.valid
	}
	out.Nulls = vector.NilIfNone(nulls)
	return out
}

// textCells copies each group's string once for a batch, however often the batch replaced it.
type textCells struct {
	*cells[string]
	text      Text
	borrowers []uint32 // groups
	groups    int      // no group from this one on has a value
	compacted int      // the bytes held after the last compaction
}

func (c *textCells) assign(a *vector.Arena, v *vector.Vector, rows, groups []uint32) {
	c.cells.assign(a, v, rows, groups)
	for _, row := range rows {
		if group := groups[row]; !c.all[group].borrowed {
			c.all[group].borrowed = true
			c.borrowers = append(c.borrowers, group)
			c.groups = max(c.groups, int(group)+1)
		}
	}
}

func (c *textCells) Keep() error {
	for _, group := range c.borrowers {
		if err := c.text.Copy(&c.all[group].value); err != nil {
			return err
		}
		c.all[group].borrowed = false
	}
	c.borrowers = c.borrowers[:0]
	// Waiting for the text to double, and to outweigh the cells, keeps the work in proportion to the copying.
	if c.text.held > 2*c.compacted+c.groups*16+minCompactedBytes {
		return c.compact()
	}
	return nil
}

const minCompactedBytes = 1 << 10

// compact drops the strings that were replaced, if they are most of the text.
func (c *textCells) compact() error {
	used := c.all[:c.groups]
	live := 0
	for i := range used {
		live += len(used[i].value)
	}
	if live < c.text.held/2 {
		old := c.text.seal()
		for i := range used {
			if err := c.text.Copy(&used[i].value); err != nil {
				return err
			}
		}
		c.text.freeOldest(old)
	}
	c.compacted = c.text.held
	return nil
}

func (c *textCells) Clear(n int) {
	c.cells.Clear(n)
	c.forgetText()
}

func (c *textCells) Free() {
	c.cells.Free()
	c.forgetText()
}

func (c *textCells) forgetText() {
	c.text.Free()
	c.borrowers = c.borrowers[:0]
	c.groups = 0
	c.compacted = 0
}
