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
	// restRows is how many rows go straight to the index after the array has proved useless.
	restRows = 64 * vector.BatchRows
)

// A direct array remembers the group of keys whose every column has few possible values. It has
// an axis for each column, and a cell for each combination, which is NoGroup until its key is seen.
type direct struct {
	quota *aggregate.Quota
	axes  []axis
	cells []uint32

	stale bool // the cells are of other axes or other groups
	rows  int  // seen since then
	waste int  // how far misses have outnumbered hits
	rest  int  // rows to stay out of
}

// An axis places a column's values: NULL at 0, and then a dictionary's codes or a range of integers.
type axis struct {
	reuse vector.Reuse
	dict  *vector.Dictionary
	low   int64
	span  uint64
}

// locate returns the cell of each row, or nil if the array is of no use for these keys.
func (d *direct) locate(a *vector.Arena, columns []*vector.Vector) []uint32 {
	n := columns[0].Len
	if d.rest > 0 {
		d.rest -= n
		return nil
	}
	var cells []uint32
	size := uint64(1)
	for i, v := range columns {
		places := d.place(a, &d.axes[i], v)
		if places == nil {
			return nil
		}
		length := d.axes[i].span + 1
		if size *= length; size > maxCells {
			d.retire()
			return nil
		}
		for row, cell := range cells {
			places[row] += cell * uint32(length)
		}
		cells = places
	}
	if d.stale && !d.renew(int(size), n) {
		return nil
	}
	return cells
}

// renew empties the cells, once enough rows have come to pay for that and if there is memory.
func (d *direct) renew(size, rows int) bool {
	if d.rows += rows; d.rows*cellsPerRow < size {
		return false
	}
	cells, err := aggregate.Grow(d.quota, d.cells, size)
	if err != nil { // The index does without the array.
		d.retire()
		return false
	}
	clear(cells[:size])
	d.cells, d.stale = cells, false
	return true
}

func (d *direct) invalidate() { d.stale, d.rows = true, 0 }

func (d *direct) retire() {
	clear(d.axes)
	d.free()
	d.rest, d.waste = restRows, 0
}

func (d *direct) free() {
	d.cells = aggregate.Free(d.quota, d.cells)
	d.invalidate()
}

// place returns where each row lies on the axis, which it changes if it must, or nil if no axis suits the column.
func (d *direct) place(a *vector.Arena, x *axis, v *vector.Vector) []uint32 {
	places, layout := vector.Alloc[uint32](a, v.Len), v.Type.Layout()
	integer := layout == types.BoolLayout || layout == types.Int32Layout || layout == types.Int64Layout
	// A join's dictionaries repeat their values, so among several axes a range is usually the shorter.
	if byCode, _ := x.reuse.Observe(v); byCode && (!integer || len(d.axes) == 1) {
		if x.dict != v.Dict {
			x.dict, x.span = v.Dict, uint64(v.Dict.Values.Len)
			d.invalidate()
		}
		offsets(places, v.Codes, v.Nulls, 0)
		return places
	}
	if !integer {
		return nil
	}
	if x.dict != nil {
		x.dict, x.span = nil, 0
	}
	if v = vector.Flatten(a, v); x.offsets(places, v) < x.span {
		return places
	}
	d.invalidate()
	if !x.cover(keys.Word(a, v, 0), v.Nulls) {
		d.retire()
		return nil
	}
	x.offsets(places, v)
	return places
}

func (x *axis) offsets(places []uint32, v *vector.Vector) uint64 {
	switch v.Type.Layout() {
	case types.BoolLayout:
		return offsets(places, vector.Values[uint8](v), v.Nulls, x.low)
	case types.Int32Layout:
		return offsets(places, vector.Values[int32](v), v.Nulls, x.low)
	default:
		return offsets(places, vector.Values[int64](v), v.Nulls, x.low)
	}
}

// offsets sets each row's place on an axis that starts at low, and returns the greatest distance from low.
//
//go:noinline
func offsets[T uint8 | int32 | uint32 | int64](places []uint32, values []T, nulls []bool, low int64) (farthest uint64) {
	places = places[:len(values)]
	if nulls == nil {
		for i, value := range values {
			distance := uint64(int64(value) - low)
			places[i], farthest = uint32(distance)+1, max(farthest, distance)
		}
		return farthest
	}
	nulls = nulls[:len(values)]
	for i, value := range values {
		mask := uint64(vector.Bit(nulls[i]) - 1)
		distance := uint64(int64(value)-low) & mask
		places[i], farthest = uint32(distance-mask), max(farthest, distance)
	}
	return farthest
}

// cover stretches or moves the range over the values, and reports whether one of maxCells can hold them.
func (x *axis) cover(values []int64, nulls []bool) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, value := range values {
		if nulls == nil || !nulls[i] {
			low, high = min(low, value), max(high, value)
		}
	}
	if low > high {
		low, high = 0, 0
	}
	if uint64(high-low) >= maxCells {
		return false
	}
	// The margin spares starting again for each value that a first batch happened to lack.
	margin := (high - low) / 16
	low, high = low-margin, high+margin // Distances wrap, so these may too.
	if from, to := min(low, x.low), max(high, x.low+int64(x.span-1)); x.span > 0 && uint64(to-from) < maxCells/2 &&
		uint64(low-from) <= uint64(high-from) && uint64(high-from) <= uint64(to-from) {
		low, high = from, to
	}
	x.low, x.span = low, uint64(high-low)+1
	return true
}

// recall sets the groups that the cells know, and returns the rows of the others.
func (d *direct) recall(a *vector.Arena, groups, cells []uint32) (misses []uint32) {
	if gatherKnown(groups, d.cells, cells) {
		d.waste = max(d.waste-len(cells), 0)
		return nil
	}
	misses, n := vector.Alloc[uint32](a, len(groups)), 0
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
		groups[i], missing = group, missing|(int64(group)-1)
	}
	return missing >= 0
}

// learn records the groups that were found for the first of the misses.
func (d *direct) learn(groups, cells, misses, found []uint32) {
	for i, group := range found {
		groups[misses[i]], d.cells[cells[misses[i]]] = group, group
	}
	if d.waste > len(d.cells)+4*vector.BatchRows {
		d.retire()
	}
}
