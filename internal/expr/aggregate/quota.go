package aggregate

import (
	"math"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Quota is the memory of one table of groups, for one goroutine. It refuses to pass its limit
// with the same condition as the budget, so a table that cannot grow has one thing to look for.
type Quota struct {
	Account *memory.Account
	Limit   int64
	used    int64
}

// Used returns the bytes that the quota's arrays and text take.
func (q *Quota) Used() int64 { return q.used }

// check refuses if more bytes would pass the limit.
func (q *Quota) check(more int64) error {
	if more > q.Limit-q.used {
		return sqlerr.MemoryBudgetExceeded.New(
			"an aggregate needs more than its %s share of memory", memory.FormatSize(q.Limit))
	}
	return nil
}

// lift removes the limit until the function that it returns is called.
func (q *Quota) lift() (restore func()) {
	limit := q.Limit
	q.Limit = math.MaxInt64
	return func() { q.Limit = limit }
}

// Grow returns s, which is nil or from Grow, with at least n values, the new ones zero. After an
// error it returns s. Callers choose their own steps: Grow does not round up to spare later copies.
func Grow[T any](q *Quota, s []T, n int) ([]T, error) {
	if n <= len(s) {
		return s, nil
	}
	size := blockBytes[T](n)
	if err := q.check(size - blockBytes[T](len(s))); err != nil {
		return s, err
	}
	grown, err := memory.Make[T](q.Account, n)
	if err != nil {
		return s, err
	}
	q.used += size
	copy(grown, s)
	Free(q, s)
	return grown[:cap(grown)], nil
}

// Free returns the memory of a slice from Grow. Its result is nil, for the caller to assign.
func Free[T any](q *Quota, s []T) []T {
	q.used -= blockBytes[T](len(s))
	memory.Free(q.Account, s)
	return nil
}

func blockBytes[T any](n int) int64 {
	if n == 0 {
		return 0
	}
	var zero T
	return int64(memory.BlockSize(n * int(unsafe.Sizeof(zero))))
}

// maxTextBlock is where the blocks of a Text stop doubling.
const maxTextBlock = 64 << 10

// A Text holds copies of strings until they are all freed at once.
type Text struct {
	Quota *Quota

	blocks [][]byte
	unused []byte
	held   int
}

// Copy replaces the string with a copy that the Text holds.
func (t *Text) Copy(s *string) error {
	n := len(*s)
	if n == 0 {
		*s = "" // It may have pointed into a block that will be freed.
		return nil
	}
	room, err := t.alloc(n)
	if err == nil {
		copy(room, *s)
		*s = vector.AsString(room)
	}
	return err
}

func (t *Text) alloc(n int) ([]byte, error) {
	if n > len(t.unused) {
		block, err := Grow[byte](t.Quota, nil, max(n, min(t.held/2, maxTextBlock)))
		if err != nil {
			return nil, err
		}
		t.blocks = append(t.blocks, block)
		t.unused = block
		t.held = t.held + len(block)
	}
	room := t.unused[:n:n]
	t.unused = t.unused[n:]
	return room, nil
}

// Free ends all copies.
func (t *Text) Free() { t.freeOldest(len(t.blocks)) }

// seal makes later copies go to new blocks, and returns the number of blocks before them.
func (t *Text) seal() int {
	t.unused = nil
	t.held = 0
	return len(t.blocks)
}

func (t *Text) freeOldest(n int) {
	for i, block := range t.blocks[:n] {
		t.blocks[i] = Free(t.Quota, block)
	}
	t.blocks = append(t.blocks[:0], t.blocks[n:]...)
	if len(t.blocks) == 0 {
		t.seal()
	}
}
