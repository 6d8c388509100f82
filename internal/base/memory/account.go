package memory

import (
	"maps"
	"sync"
	"unsafe"
)

// An Account is one holder's share of a budget. It is safe for concurrent use.
// Closing it returns everything that it holds, so no error path can leak.
type Account struct {
	budget  *Budget
	purpose string

	mu         sync.Mutex
	used, peak int64
	blocks     map[*byte]int // start to capacity
	mostBlocks int           // since the map was made
}

// Budget returns the budget that the account charges.
func (a *Account) Budget() *Budget { return a.budget }

// Sibling opens another account for the same purpose, for what is to be closed sooner.
func (a *Account) Sibling() *Account { return a.budget.NewAccount(a.purpose) }

// Reserve charges n bytes that the caller will hold on the Go heap.
func (a *Account) Reserve(n int64) error {
	if err := a.reserve(n); err != nil {
		return err
	}
	a.budget.heap.add(n)
	a.budget.trimIdle()
	return nil
}

func (a *Account) reserve(n int64) error {
	if err := a.budget.reserve(n, a.purpose); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used += n
	a.peak = max(a.peak, a.used)
	return nil
}

// Release undoes a Reserve.
func (a *Account) Release(n int64) {
	a.budget.heap.add(-n)
	a.release(n)
}

func (a *Account) release(n int64) {
	a.mu.Lock()
	a.used -= n
	a.mu.Unlock()
	a.budget.release(n)
}

// Alloc returns a block of n bytes with arbitrary contents, aligned for any type. Its capacity
// is BlockSize(n), all of which is charged. Go pointers stored in it keep nothing alive.
func (a *Account) Alloc(n int) ([]byte, error) {
	if err := a.reserve(int64(BlockSize(n))); err != nil {
		return nil, err
	}
	return a.allocCharged(n)
}

// AllocReserved is Alloc for a caller that has reserved BlockSize(n) already, so the budget cannot
// refuse it. It takes that reservation over, also when it fails.
func (a *Account) AllocReserved(n int) ([]byte, error) {
	a.budget.heap.convert(int64(BlockSize(n)))
	return a.allocCharged(n)
}

func (a *Account) allocCharged(n int) ([]byte, error) {
	size := BlockSize(n)
	block, err := a.budget.pool.get(size)
	if err != nil {
		a.release(int64(size))
		return nil, err
	}
	a.budget.trimIdle()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.blocks == nil {
		a.blocks = map[*byte]int{}
	}
	a.blocks[&block[0]] = size
	a.mostBlocks = max(a.mostBlocks, len(a.blocks))
	return block[:n], nil
}

// Free returns a block from Alloc, resliced to any length. Freeing nil does nothing.
func (a *Account) Free(block []byte) { a.free(unsafe.SliceData(block)) }

func (a *Account) free(start *byte) {
	if start == nil {
		return
	}
	a.mu.Lock()
	size, ok := a.blocks[start]
	delete(a.blocks, start)
	a.shrinkMap()
	a.mu.Unlock()
	if !ok {
		panic("memory: freed a block that the account does not hold")
	}
	a.budget.pool.put(unsafe.Slice(start, size))
	a.release(int64(size))
}

// shrinkMap replaces a large map of blocks that is nearly empty, since a Go map never gives memory back.
func (a *Account) shrinkMap() {
	const largeMap, sparse = 1024, 16
	if a.mostBlocks >= largeMap && len(a.blocks) < a.mostBlocks/sparse {
		a.blocks = maps.Collect(maps.All(a.blocks))
		a.mostBlocks = len(a.blocks)
	}
}

// Used returns the bytes now charged.
func (a *Account) Used() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used
}

// Peak returns the most bytes that were charged at once.
func (a *Account) Peak() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peak
}

// Close frees every block and releases every reservation. The account can be used again.
func (a *Account) Close() {
	a.mu.Lock()
	blocks := a.blocks
	used := a.used
	a.blocks = nil
	a.used = 0
	a.mostBlocks = 0
	a.mu.Unlock()
	onHeap := used
	for start, size := range blocks {
		a.budget.pool.put(unsafe.Slice(start, size))
		onHeap -= int64(size)
	}
	a.budget.heap.add(-onHeap)
	a.budget.release(used)
}
