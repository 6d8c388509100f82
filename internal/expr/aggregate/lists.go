package aggregate

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// lists is a string of bytes for each group, which is also its partial state. Entries are appended to it.
//
// Update cannot fail, so lists grow past the quota's limit, and onto the Go heap if the budget refuses.
// Keep then reports the refusal, and the caller lets go of the states. What is too large for the heap is a failure.
type lists struct {
	perGroup[list]
	small  Text
	strays [][]byte // on the Go heap
	bytes  []byte   // an entry being made

	// The index finds an entry of a list by its first bytes.
	slots      []slot
	straySlots bool
	indexed    int
	seed       maphash.Seed

	refusal error // the states are whole, but take more than they may
	failure error // they are not
}

type list struct {
	data  []byte
	block bool // it has a block of its own
}

type slot struct{ hash, group, at uint32 }

const (
	maxSmallList = 8 << 10
	maxListBytes = math.MaxInt32 - 1<<20 // It must fit in a row.
	minSlots     = 64
)

func newLists(q *Quota) *lists {
	return &lists{perGroup: perGroup[list]{quota: q}, small: Text{Quota: q}, seed: maphash.MakeSeed()}
}

var listState = []types.Field{{Name: "buf", Type: types.Of(types.Binary)}}

// extend adds n bytes to a group's list, for the caller to fill. A list always has room for one more.
func (l *lists) extend(group uint32, n int) []byte {
	if !l.makeRoom(group, n) {
		return make([]byte, n)
	}
	s := &l.all[group]
	s.data = s.data[:len(s.data)+n]
	return s.data[len(s.data)-n:]
}

// makeRoom lets a group's list take n more bytes. It reports false after a failure.
func (l *lists) makeRoom(group uint32, n int) bool {
	s := &l.all[group]
	size := len(s.data)
	switch {
	case size+n < cap(s.data):
		return true
	case l.failure != nil:
	case size+n > maxListBytes:
		l.failure = sqlerr.CollectionSizeLimitExceeded.New("an aggregate's list for one group would pass 2 GiB")
	default:
		l.move(s, max(size+n+1, size+size/2, min(2*size, maxSmallList)))
	}
	return l.failure == nil
}

// mayStray notes the budget's refusal of some bytes, and reports whether they can go on the Go heap.
func (l *lists) mayStray(refusal error, bytes int) bool {
	const strayShare = 8
	if int64(bytes) > l.quota.Account.Budget().Limit()/strayShare {
		l.failure = &Incomplete{explainRefusal(refusal)}
		return false
	}
	l.refusal = cmp.Or(l.refusal, refusal)
	return true
}

// Incomplete is a refusal of memory after which the states lack some rows, so that evicting them is no way out.
type Incomplete struct{ error }

// Unwrap returns the refusal.
func (e *Incomplete) Unwrap() error { return e.error }

func (l *lists) move(s *list, size int) {
	defer l.quota.lift()()
	var moved list
	var err error
	moved.block = size > maxSmallList
	if moved.block {
		moved.data, err = Grow[byte](l.quota, nil, size)
	} else {
		moved.data, err = l.small.alloc(size)
	}
	if err != nil {
		if !l.mayStray(err, size) {
			return
		}
		moved = list{data: make([]byte, size)}
		l.strays = append(l.strays, moved.data)
	}
	moved.data = append(moved.data[:0], s.data...)
	l.release(s)
	*s = moved
}

func (l *lists) release(s *list) {
	if s.block {
		Free(l.quota, s.data[:cap(s.data)])
	}
	*s = list{}
}

// find returns the bytes after the key in the group's entry that starts with it. If there is none, it adds one with
// that many zeros. No key may be the start of another.
func (l *lists) find(group uint32, key []byte, extra int) []byte {
	if l.failure == nil && 2*l.indexed >= len(l.slots) {
		l.growIndex()
	}
	if l.failure != nil {
		return make([]byte, extra)
	}
	data := l.all[group].data
	s, hash := l.probe(group, key)
	if s.group != NoGroup {
		return data[int(s.at)+len(key):]
	}
	*s = slot{hash, group, uint32(len(data))}
	l.indexed++
	entry := l.extend(group, len(key)+extra)
	clear(entry[copy(entry, key):])
	return entry[len(key):]
}

// has reports whether find has added an entry with the key to a group.
func (l *lists) has(group uint32, key []byte) bool {
	if l.failure != nil || l.indexed == 0 {
		return false
	}
	s, _ := l.probe(group, key)
	return s.group != NoGroup
}

// probe returns the slot of the group's entry with a key, or else the free slot for it.
func (l *lists) probe(group uint32, key []byte) (_ *slot, hash uint32) {
	hash = uint32(keys.Mix(maphash.Bytes(l.seed, key) + uint64(group)))
	mask := uint32(len(l.slots) - 1)
	data := l.all[group].data
	for i := hash & mask; ; i = (i + 1) & mask {
		s := &l.slots[i]
		if s.group == NoGroup || s.hash == hash && s.group == group && bytes.HasPrefix(data[s.at:], key) {
			return s, hash
		}
	}
}

func (l *lists) growIndex() {
	defer l.quota.lift()()
	n := max(2*len(l.slots), minSlots)
	slots, err := Grow[slot](l.quota, nil, n)
	if err != nil {
		if !l.mayStray(err, n*int(unsafe.Sizeof(slot{}))) {
			return
		}
		slots = make([]slot, n)
	}
	for _, s := range l.slots {
		if s.group != NoGroup {
			i := int(s.hash) & (n - 1)
			for slots[i].group != NoGroup {
				i = (i + 1) & (n - 1)
			}
			slots[i] = s
		}
	}
	l.freeIndex()
	l.slots = slots[:n]
	l.straySlots = err != nil
}

func (l *lists) freeIndex() {
	if !l.straySlots {
		Free(l.quota, l.slots[:cap(l.slots)])
	}
	l.slots = nil
	l.straySlots = false
}

func (l *lists) Keep() error {
	return cmp.Or(l.failure, explainRefusal(cmp.Or(l.refusal, l.quota.check(0))))
}

func explainRefusal(err error) error {
	if memory.IsExceeded(err) {
		return sqlerr.MemoryBudgetExceeded.New(
			"the values that an aggregate collects for one group must fit in memory together: %s",
			strings.TrimPrefix(err.Error(), "["+sqlerr.MemoryBudgetExceeded.Name+"] "))
	}
	return err
}

// Merge joins the lists.
func (l *lists) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial := flat[string](a, states[0])
	for i, group := range rows.without(a, nil) {
		if group != NoGroup && partial[i] != "" && l.makeRoom(group, len(partial[i])) {
			copy(l.extend(group, len(partial[i])), partial[i])
		}
	}
}

func (l *lists) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	states := a.Strings(to - from)
	for i, s := range l.all[from:to] {
		states[i] = vector.AsString(s.data)
	}
	return append(into, vector.Wrap(a, listState[0].Type, states, nil))
}

func (l *lists) Clear(n int) {
	for i := range l.all[:n] {
		l.release(&l.all[i])
	}
	l.small.Free()
	l.freeIndex()
	l.strays = nil
	l.indexed = 0
	l.refusal = nil
}

func (l *lists) Free() {
	l.Clear(len(l.all))
	l.perGroup.Free()
}

// withOneZero returns v as a flat vector in which -0.0 is 0.0.
func withOneZero(a *vector.Arena, v *vector.Vector) *vector.Vector {
	switch v.Type.Kind {
	case types.Float:
		return vector.Wrap(a, v.Type, plusZero(a, flat[float32](a, v)), v.Nulls)
	case types.Double:
		return vector.Wrap(a, v.Type, plusZero(a, flat[float64](a, v)), v.Nulls)
	default:
		return vector.Flatten(a, v)
	}
}

func plusZero[T float32 | float64](a *vector.Arena, values []T) []T {
	out := vector.Zeroed[T](a, len(values))
	for i, value := range values {
		out[i] += value
	}
	return out
}
