package memory

import (
	"math/bits"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	minBlockShift = 9
	slabShift     = 21 // one huge page
	minBlockSize  = 1 << minBlockShift
	slabSize      = 1 << slabShift
	slabOrder     = slabShift - minBlockShift
	unitsPerSlab  = 1 << slabOrder

	// largeBlockStep is what the size of a block larger than a slab is rounded up to.
	largeBlockStep = 64 << 10
)

// BlockSize returns the capacity of the block that a request for n bytes gets.
func BlockSize(n int) int {
	if n > slabSize {
		return (n + largeBlockStep - 1) &^ (largeBlockStep - 1)
	}
	return 1 << bits.Len(uint(max(n, minBlockSize)-1))
}

// A pool is a buddy allocator over slabs. Freed neighbours merge, so memory that one
// operator used in small pages serves the next in large ones. Larger blocks are mapped singly.
type pool struct {
	pageOrder int          // of the smallest block that the system can take back
	idle      atomic.Int64 // freeInPages less discarded, for reading without the lock

	mu     sync.Mutex
	mapped int64
	slabs  map[uintptr]*slab
	free   [slabOrder + 1][]freeBlock

	freeInPages int64 // the bytes of the free blocks of pageOrder and above
	discarded   int64 // those of them that the system has back
}

type slab struct {
	data []byte
	// For each unit that starts a free block: its order plus one, and its index in that order's list.
	freeOrder [unitsPerSlab]uint8
	freeIndex [unitsPerSlab]int32
	// isDiscarded says of each unit that the system has its page back.
	isDiscarded    [unitsPerSlab]bool
	discardedBytes int64
}

type freeBlock struct {
	slab *slab
	unit int
}

func newPool() pool { return pool{pageOrder: orderOf(os.Getpagesize()), slabs: map[uintptr]*slab{}} }

func address(block []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

func orderOf(size int) int { return bits.TrailingZeros(uint(size)) - minBlockShift }

func (p *pool) get(size int) ([]byte, error) {
	if heapBlocks {
		return make([]byte, size), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if size > slabSize {
		return p.mapBlock(size)
	}
	want := orderOf(size)
	order := want
	for order <= slabOrder && len(p.free[order]) == 0 {
		order++
	}
	if order > slabOrder {
		data, err := p.mapBlock(slabSize)
		if err != nil {
			return nil, err
		}
		s := &slab{data: data}
		p.slabs[address(data)] = s
		order = slabOrder
		p.link(freeBlock{s, 0}, order)
	}
	found := p.free[order][len(p.free[order])-1]
	p.unlink(found, order)
	// Halve the block until it is the size wanted, and free each upper half.
	for ; order > want; order-- {
		p.link(freeBlock{found.slab, found.unit + 1<<(order-1)}, order-1)
	}
	p.reuse(found, want)
	p.countIdle()
	start := found.unit << minBlockShift
	return found.slab.data[start : start+size : start+size], nil
}

func (p *pool) put(block []byte) {
	if heapBlocks {
		poison(block)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(block) > slabSize {
		p.unmapBlock(block)
		return
	}
	s := p.slabs[address(block)&^(slabSize-1)]
	unit := int(address(block)&(slabSize-1)) >> minBlockShift
	order := orderOf(len(block))
	// Merge the block with its buddy for as long as that is free and whole.
	for ; order < slabOrder && int(s.freeOrder[unit^1<<order]) == order+1; order++ {
		p.unlink(freeBlock{s, unit ^ 1<<order}, order)
		unit &^= 1 << order
	}
	p.link(freeBlock{s, unit}, order)
	p.countIdle()
}

func (p *pool) link(b freeBlock, order int) {
	b.slab.freeOrder[b.unit] = uint8(order + 1)
	b.slab.freeIndex[b.unit] = int32(len(p.free[order]))
	p.free[order] = append(p.free[order], b)
	if order >= p.pageOrder {
		p.freeInPages += minBlockSize << order
	}
}

func (p *pool) unlink(b freeBlock, order int) {
	list := p.free[order]
	index := b.slab.freeIndex[b.unit]
	last := list[len(list)-1]
	list[index] = last
	last.slab.freeIndex[last.unit] = index
	p.free[order] = list[:len(list)-1]
	b.slab.freeOrder[b.unit] = 0
	if order >= p.pageOrder {
		p.freeInPages -= minBlockSize << order
	}
}

func (p *pool) mapBlock(size int) ([]byte, error) {
	block, err := mapAligned(size)
	p.mapped += int64(len(block))
	return block, err
}

func (p *pool) unmapBlock(block []byte) {
	p.mapped -= int64(len(block))
	unmap(unsafe.Pointer(unsafe.SliceData(block)), uintptr(len(block)))
}

// poison makes a use after free give wrong answers in tests, and race with the write.
func poison(block []byte) {
	block[0] = 0xDB
	for filled := 1; filled < len(block); filled *= 2 {
		copy(block[filled:], block[:filled])
	}
}
