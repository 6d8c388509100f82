package agg

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// A table has room for minRoom groups whatever its limit, so that every eviction makes progress.
	minRoom = 16
	maxRoom = 1 << 31
	// minSpareBytes is what a table may use beyond its least size, whatever its limit.
	minSpareBytes = 4 << 10
)

// A groupTable is groups: their keys, and a state for each step.
type groupTable struct {
	quota        aggregate.Quota
	limit        int64
	index        index
	direct       direct
	accumulators []aggregate.Accumulator
	missedKeys   []*vector.Vector
}

func newGroupTable(r exec.Resources, spec Spec, limit int64) *groupTable {
	packing := newPacking(spec.keyColumns())
	t := &groupTable{quota: aggregate.Quota{Account: r.Account}, limit: limit}
	t.index = index{
		packing:      packing,
		quota:        &t.quota,
		constantHash: r.ConstantHash,
		text:         aggregate.Text{Quota: &t.quota},
	}
	t.direct = direct{quota: &t.quota, axes: make([]axis, len(spec.Keys))}
	for _, step := range spec.Steps {
		t.accumulators = append(t.accumulators, aggregate.NewAccumulator(step.Call, &t.quota))
	}
	t.free()
	return t
}

// groups returns how many groups there are. Their numbers start at aggregate.FirstGroup.
func (t *groupTable) groups() int { return t.index.next - aggregate.FirstGroup }

// open gives a table that has no room its least size.
func (t *groupTable) open() error {
	if t.index.room > 0 {
		return nil
	}
	t.quota.Limit = math.MaxInt64
	err := t.grow(minRoom)
	t.limit = max(t.limit, t.quota.Used()+minSpareBytes)
	t.quota.Limit = t.limit
	return err
}

func (t *groupTable) grow(room int) error {
	for _, accumulator := range t.accumulators {
		if err := accumulator.Grow(room); err != nil {
			return err
		}
	}
	return t.index.grow(room)
}

// double doubles the room, and reports whether there was memory for that.
func (t *groupTable) double() (bool, error) {
	if t.index.room == maxRoom {
		return false, nil
	}
	err := t.grow(2 * t.index.room)
	if memory.IsExceeded(err) {
		return false, nil
	}
	return err == nil, err
}

// makeRoom grows the table for n groups, as far as there is memory, and returns for how many of them it has room.
func (t *groupTable) makeRoom(n int) (int, error) {
	if err := t.open(); err != nil {
		return 0, err
	}
	for t.index.room <= n {
		grown, err := t.double()
		if err != nil {
			return 0, err
		}
		if !grown {
			break
		}
	}
	return min(n, t.index.room-aggregate.FirstGroup), nil
}

// addOnlyGroup makes the group of an aggregate without keys.
func (t *groupTable) addOnlyGroup() error {
	if err := t.open(); err != nil {
		return err
	}
	t.index.next = aggregate.FirstGroup + 1
	return nil
}

// find returns the groups of the rows, adding those that are new. If the table fills, it returns
// those of only the rows until then.
func (t *groupTable) find(a *vector.Arena, columns []*vector.Vector) ([]uint32, error) {
	if err := t.open(); err != nil {
		return nil, err
	}
	cells := t.direct.locate(a, columns)
	if cells == nil {
		return t.probe(a, columns)
	}
	groups := vector.Alloc[uint32](a, len(cells))
	misses := t.direct.lookup(a, groups, cells)
	if len(misses) == 0 {
		return groups, nil
	}
	t.missedKeys = t.missedKeys[:0]
	for _, v := range columns {
		t.missedKeys = append(t.missedKeys, vector.Take(a, v, misses))
	}
	found, err := t.probe(a, t.missedKeys)
	t.direct.record(groups, cells, misses, found)
	if len(found) < len(misses) {
		groups = groups[:misses[len(found)]]
	}
	return groups, err
}

// probe is find by the index alone.
func (t *groupTable) probe(a *vector.Arena, columns []*vector.Vector) ([]uint32, error) {
	groups := vector.Alloc[uint32](a, columns[0].Len)
	batch := t.index.pack(a, columns)
	hashes := t.index.hash(a, batch, len(groups))
	for done := 0; ; {
		done = t.index.assign(groups, batch, hashes, done)
		if done == len(groups) {
			return groups, nil
		}
		grown, err := t.double()
		if !grown {
			return groups[:done], err
		}
	}
}

// add adds the rows [from, to) of the feed's piece to their groups, which are nil if there are no keys.
func (t *groupTable) add(a *vector.Arena, f *feed, from, to int, groups []uint32) {
	for i, accumulator := range t.accumulators {
		f.steps[i].add(a, accumulator, from, to, groups)
	}
}

// keep copies the text that the table took from a batch. After an error the table can be read
// for as long as the batch can, and must then be freed.
func (t *groupTable) keep() error {
	if t.groups() == 1 { // Evicting would not make it any smaller.
		t.quota.Limit = math.MaxInt64
		defer func() { t.quota.Limit = t.limit }()
	}
	for _, accumulator := range t.accumulators {
		if err := accumulator.Keep(); err != nil {
			return err
		}
	}
	return t.index.keep()
}

// appendStates appends the state columns of the groups [from, to).
func (t *groupTable) appendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	for _, accumulator := range t.accumulators {
		into = accumulator.AppendStates(a, into, from, to)
	}
	return into
}

// columns appends the keys, and then the states or results, of the groups [from, to).
func (t *groupTable) columns(
	a *vector.Arena, into []*vector.Vector, output Output, from, to int,
) ([]*vector.Vector, error) {
	into = t.index.unpack(a, into, t.index.keys, from, to)
	if output != Results {
		return t.appendStates(a, into, from, to), nil
	}
	for _, accumulator := range t.accumulators {
		results, err := accumulator.Results(a, from, to)
		if err != nil {
			return nil, err
		}
		into = append(into, results)
	}
	return into, nil
}

func (t *groupTable) clearStates(end int) {
	for _, accumulator := range t.accumulators {
		accumulator.Clear(end)
	}
}

// clear removes the groups. It keeps the room for the next ones, unless these left most of it unused.
func (t *groupTable) clear() {
	const sparsest = 16
	switch {
	case t.groups() == 0:
	case t.index.room > sparsest*max(t.groups(), minRoom):
		t.free()
	default:
		t.clearStates(t.index.next)
		t.index.clear()
		t.direct.invalidate()
	}
}

// free removes the groups and returns all memory.
func (t *groupTable) free() {
	for _, accumulator := range t.accumulators {
		accumulator.Free()
	}
	t.index.free()
	t.direct.free()
}
