package vector

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
)

// Fixed is the types that hold no pointers and that an arena can allocate.
type Fixed interface {
	~bool | ~uint8 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uintptr |
		~float32 | ~float64 | decimal.Int128
}

// An Arena is the memory of the batch that one operator, on one goroutine, is making.
// After the first few batches it allocates nothing.
//
// Allocations whose size follows from the number of rows cannot fail, which keeps kernels
// simple; they are charged at the next Reset. Text has no such bound, so it is charged first.
type Arena struct {
	account  *memory.Account
	charged  int64
	expected int64

	words   bump[uint64]
	strings bump[string]
	vectors bump[Vector]
	columns bump[Column]
	lazy    bump[selected]

	text       []byte // what is left of the newest text block
	textBlocks [][]byte
	textBytes  int
	textLimit  int
}

// NewArena returns an arena that charges the account. Closing the account ends the arena.
func NewArena(account *memory.Account) *Arena { return &Arena{account: account} }

// Sibling returns another arena on the same account, for what must outlive this one's next Reset.
func (a *Arena) Sibling() *Arena { return NewArena(a.account) }

// Reset ends the life of everything allocated so far, and fails if the budget cannot hold the arena.
func (a *Arena) Reset() error {
	clear(a.strings.used()) // Stale strings could point into blocks that are gone.
	if a.expected > maxKeptExpected {
		a.Close() // Slabs that grew for one long array would stay charged for good.
		return nil
	}
	size := a.words.reset() + a.strings.reset() + a.vectors.reset() + a.columns.reset() + a.lazy.reset()
	a.resetText()
	a.expected = 0
	return a.charge(size)
}

// Expect charges ahead for n bytes of allocations whose size follows from the data, such as the
// elements of arrays. They count as text.
func (a *Arena) Expect(n int) error {
	if err := a.CountText(n); err != nil {
		return err
	}
	return a.Charge(n)
}

// Charge is Expect for what would be no smaller with fewer rows, such as room for the longest of them.
func (a *Arena) Charge(n int) error {
	a.expected += int64(n)
	return a.charge(a.expected)
}

func (a *Arena) charge(size int64) error {
	if size > a.charged {
		if err := a.account.Reserve(size - a.charged); err != nil {
			return err
		}
		a.charged = size
	}
	return nil
}

// Borrow calls work, and then takes back the vectors and slices that it allocated. Its text stays.
func (a *Arena) Borrow(work func() error) error {
	words := a.words
	strings := a.strings
	vectors := a.vectors
	err := work()
	a.words.rewind(words)
	a.vectors.rewind(vectors)
	clear(a.strings.rewind(strings))
	return err
}

// Close returns the arena's memory to an account that lives on. The arena can be used again.
func (a *Arena) Close() {
	for _, block := range a.textBlocks {
		a.account.Free(block)
	}
	a.account.Release(a.charged)
	*a = Arena{account: a.account, textLimit: a.textLimit}
}

// Alloc returns n values with arbitrary contents.
func Alloc[T Fixed](a *Arena, n int) []T {
	var zero T
	return unsafe.Slice((*T)(a.scratch(n*int(unsafe.Sizeof(zero)))), n)
}

// Zeroed returns n zero values.
func Zeroed[T Fixed](a *Arena, n int) []T {
	values := Alloc[T](a, n)
	clear(values)
	return values
}

// Strings returns n empty strings.
func (a *Arena) Strings(n int) []string {
	if a.expected > maxKeptExpected && n > BatchRows {
		return make([]string, n) // A slab would not be kept, and its room to grow was not charged.
	}
	return a.strings.take(n)
}

// Columns returns room for the n columns of a batch.
func (a *Arena) Columns(n int) []Column { return a.columns.take(n) }

// Vector returns a zero vector.
func (a *Arena) Vector() *Vector {
	v := &a.vectors.take(1)[0]
	*v = Vector{}
	return v
}

func (a *Arena) scratch(bytes int) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(a.words.take(bytes/8 + 1)))
}

const (
	minTextBlock     = 32 << 10
	maxKeptTextBlock = 1 << 20
	maxKeptExpected  = 4 << 20
)

// Bytes returns room for n bytes of text.
func (a *Arena) Bytes(n int) ([]byte, error) {
	if err := a.CountText(n); err != nil {
		return nil, err
	}
	if n > len(a.text) {
		block, err := a.account.Alloc(max(n, minTextBlock<<min(len(a.textBlocks), 5)))
		if err != nil {
			return nil, err
		}
		a.text = block[:cap(block)]
		a.textBlocks = append(a.textBlocks, a.text)
	}
	out := a.text[:n:n]
	a.text = a.text[n:]
	return out, nil
}

// CountText counts n bytes of text that lie elsewhere against the limit.
func (a *Arena) CountText(n int) error {
	a.textBytes += n
	if a.textLimit > 0 && a.textBytes > a.textLimit {
		return sqlerr.MemoryBudgetExceeded.New("a batch makes more than %d bytes of text", a.textLimit)
	}
	return nil
}

// TextBytes returns how much text has been allocated since the last Reset.
func (a *Arena) TextBytes() int { return a.textBytes }

// LimitText makes Bytes fail, as if the budget had refused, past n bytes between resets.
// It is for an owner who can then try fewer rows. 0 is no limit.
func (a *Arena) LimitText(n int) { a.textLimit = n }

// TextLimit returns what LimitText has set.
func (a *Arena) TextLimit() int { return a.textLimit }

// Text copies the bytes into the arena and returns them as a string.
func (a *Arena) Text(text []byte) (string, error) {
	out, err := a.Bytes(len(text))
	copy(out, text)
	return AsString(out), err
}

// resetText keeps the newest block, unless it was for one large value.
func (a *Arena) resetText() {
	blocks := a.textBlocks
	a.text = nil
	a.textBlocks = blocks[:0]
	a.textBytes = 0
	for i, block := range blocks {
		if i == len(blocks)-1 && len(block) <= maxKeptTextBlock {
			a.text = block
			a.textBlocks = append(a.textBlocks, block)
		} else {
			a.account.Free(block)
		}
	}
}

// AsString views bytes as a string. They must not change while it is in use.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes views a string as bytes, which must not be written.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// A bump hands out runs of a slab. A slab that runs out is left to the garbage collector for a
// larger one, so in time one slab holds a whole batch.
type bump[T any] struct {
	slab []T
	next int
}

func (b *bump[T]) take(n int) []T {
	if b.next+n > len(b.slab) {
		*b = bump[T]{slab: make([]T, max(len(b.slab)+len(b.slab)/2+n, 8))}
	}
	b.next += n
	return b.slab[b.next-n : b.next : b.next]
}

// rewind frees the runs that were taken since b was copied, and returns them.
func (b *bump[T]) rewind(earlier bump[T]) []T {
	end := b.next
	b.next = 0
	if len(b.slab) == len(earlier.slab) { // A newer slab is longer, and holds only later runs.
		b.next = earlier.next
	}
	return b.slab[b.next:end]
}

func (b *bump[T]) used() []T { return b.slab[:b.next] }

// reset frees the slab's runs and returns its size in bytes.
func (b *bump[T]) reset() int64 {
	var zero T
	b.next = 0
	return int64(len(b.slab)) * int64(unsafe.Sizeof(zero))
}
