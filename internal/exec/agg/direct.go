package agg

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// maxCells keeps a direct array within the second-level cache.
	maxCells = 1 << 17
	// cellsPerRow is how many cells may be cleared for each row that they might serve.
	cellsPerRow = 16
	// backoffRows is how many rows go straight to the index after the array has proved useless.
	backoffRows = 64 * vector.BatchRows
)

// A direct array remembers the group of keys whose every column has few possible values. It has
// an axis for each column, and a cell for each combination, which is NoGroup until its key is seen.
type direct struct {
	quota *aggregate.Quota
	axes  []axis
	cells []uint32

	stale  bool // the cells are of other axes or other groups
	rows   int  // seen since then
	waste  int  // how far misses have outnumbered hits
	toSkip int  // rows to stay out of
}

// An axis numbers a column's values: NULL at 0, and then a dictionary's codes or a range of integers.
type axis struct {
	reuse vector.Reuse
	dict  *vector.Dictionary
	low   int64
	span  uint64
}

// locate returns the cell of each row, or nil if the array is of no use for these keys.
func (d *direct) locate(a *vector.Arena, columns []*vector.Vector) []uint32 {
	n := columns[0].Len
	if d.toSkip > 0 {
		d.toSkip -= n
		return nil
	}
	var cells []uint32
	size := uint64(1)
	for i, v := range columns {
		coords := d.coordinates(a, &d.axes[i], v)
		if coords == nil {
			return nil
		}
		length := d.axes[i].span + 1
		size *= length
		if size > maxCells {
			d.backOff()
			return nil
		}
		for row, cell := range cells {
			coords[row] += cell * uint32(length)
		}
		cells = coords
	}
	if d.stale {
		d.renew(int(size), n)
	}
	if d.stale {
		return nil
	}
	return cells
}

// renew empties stale cells, once enough rows have come to pay for that and if there is memory.
func (d *direct) renew(size, rows int) {
	d.rows += rows
	if d.rows*cellsPerRow < size {
		return
	}
	cells, err := aggregate.Grow(d.quota, d.cells, size)
	if err != nil { // The index does without the array.
		d.backOff()
		return
	}
	clear(cells[:size])
	d.cells = cells
	d.stale = false
}

func (d *direct) invalidate() {
	d.stale = true
	d.rows = 0
}

// backOff drops the array, and stays out of the next backoffRows.
func (d *direct) backOff() {
	clear(d.axes)
	d.free()
	d.toSkip = backoffRows
	d.waste = 0
}

func (d *direct) free() {
	d.cells = aggregate.Free(d.quota, d.cells)
	d.invalidate()
}

// coordinates returns where each row lies on the axis, which it changes if it must,
// or nil if no axis suits the column.
func (d *direct) coordinates(a *vector.Arena, x *axis, v *vector.Vector) []uint32 {
	coords := vector.Alloc[uint32](a, v.Len)
	layout := v.Type.Layout()
	isInteger := layout == types.BoolLayout || layout == types.Int32Layout || layout == types.Int64Layout
	byCode, _ := x.reuse.Observe(v)
	// A join's dictionaries repeat their values, so among several axes a range is usually the shorter.
	if byCode && (!isInteger || len(d.axes) == 1) {
		if x.dict != v.Dict {
			x.dict = v.Dict
			x.span = uint64(v.Dict.Values.Len)
			d.invalidate()
		}
		offsets(coords, v.Codes, v.Nulls, 0)
		return coords
	}
	if !isInteger {
		return nil
	}
	if x.dict != nil {
		x.dict = nil
		x.span = 0
	}
	v = vector.Flatten(a, v)
	farthest := x.offsets(coords, v)
	if farthest < x.span {
		return coords
	}
	// Some value is off the axis.
	d.invalidate()
	covered := x.cover(keys.Word(a, v, 0), v.Nulls)
	if !covered {
		d.backOff()
		return nil
	}
	x.offsets(coords, v)
	return coords
}

func (x *axis) offsets(coords []uint32, v *vector.Vector) uint64 {
	switch v.Type.Layout() {
	case types.BoolLayout:
		return offsets(coords, vector.Values[uint8](v), v.Nulls, x.low)
	case types.Int32Layout:
		return offsets(coords, vector.Values[int32](v), v.Nulls, x.low)
	default:
		return offsets(coords, vector.Values[int64](v), v.Nulls, x.low)
	}
}

// offsets sets each row's coordinate on an axis that starts at low, and returns the greatest distance from low.
// Its loops have no branch and no bounds check.
//
//go:noinline
func offsets[T uint8 | int32 | uint32 | int64](coords []uint32, values []T, nulls []bool, low int64) (farthest uint64) {
	coords = coords[:len(values)]
	if nulls == nil {
		for i, value := range values {
			distance := uint64(int64(value) - low)
			coords[i] = uint32(distance) + 1
			farthest = max(farthest, distance)
		}
		return farthest
	}
	nulls = nulls[:len(values)]
	for i, value := range values {
		mask := uint64(vector.Bit(nulls[i]) - 1) // 0 for a NULL, and otherwise -1
		distance := uint64(int64(value)-low) & mask
		coords[i] = uint32(distance - mask)
		farthest = max(farthest, distance)
	}
	return farthest
}

// cover stretches or moves the range over the values, and reports whether one of maxCells can hold them.
func (x *axis) cover(values []int64, nulls []bool) bool {
	low, high := rangeOf(values, nulls)
	if uint64(high-low) >= maxCells {
		return false
	}
	// The margin spares starting again for each value that a first batch happened to lack.
	// Distances wrap, so the ends may too.
	margin := (high - low) / 16
	low -= margin
	high += margin

	// It keeps the old range too, if both together are short, and have the new one inside them despite any wrapping.
	from := min(low, x.low)
	to := max(high, x.low+int64(x.span-1))
	isShort := uint64(to-from) < maxCells/2
	isInside := uint64(low-from) <= uint64(high-from) && uint64(high-from) <= uint64(to-from)
	if x.span > 0 && isShort && isInside {
		low = from
		high = to
	}
	x.low = low
	x.span = uint64(high-low) + 1
	return true
}

// rangeOf returns the least and the greatest of the values that are not NULL, or zeros if there are none.
func rangeOf(values []int64, nulls []bool) (low, high int64) {
	low = math.MaxInt64
	high = math.MinInt64
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			low = min(low, value)
			high = max(high, value)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}

// lookup sets the groups that the cells know, and returns the rows of the others.
func (d *direct) lookup(a *vector.Arena, groups, cells []uint32) (misses []uint32) {
	allKnown := gatherKnown(groups, d.cells, cells)
	if allKnown {
		d.waste = max(d.waste-len(cells), 0)
		return nil
	}
	misses = vector.Alloc[uint32](a, len(groups))
	n := 0
	for i, group := range groups {
		misses[n] = uint32(i)
		n += vector.Bit(group == aggregate.NoGroup)
	}
	d.waste = max(d.waste+2*n-len(cells), 0)
	return misses[:n]
}

// gatherKnown sets each row's group from its cell, and reports whether all had one.
//
//go:noinline
func gatherKnown(groups, known, cells []uint32) bool {
	groups = groups[:len(cells)]
	var missing int64
	for i, cell := range cells {
		group := known[cell]
		groups[i] = group
		missing |= int64(group) - 1 // NoGroup, which is 0, sets the sign bit, with no branch.
	}
	return missing >= 0
}

// record keeps in the cells the groups that were found for the first of the misses.
func (d *direct) record(groups, cells, misses, found []uint32) {
	for i, group := range found {
		row := misses[i]
		groups[row] = group
		d.cells[cells[row]] = group
	}
	if d.waste > len(d.cells)+4*vector.BatchRows {
		d.backOff()
	}
}
