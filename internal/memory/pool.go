package memory

import (
	"math/bits"
	"sync"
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

	// Holes in slabs can take the mapped memory past the limit. One part in overshootShare is let pass.
	overshootShare = 8
	// minDiscardedSize is whole pages on every system.
	minDiscardedSize = 64 << 10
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
	limit int64

	mu     sync.Mutex
	mapped int64
	slabs  map[uintptr]*slab
	free   [slabOrder + 1][]freeBlock
}

type slab struct {
	data []byte
	// For each unit that starts a free block: its order plus one, and its place in that order's list.
	freeOrder [unitsPerSlab]uint8
	freeIndex [unitsPerSlab]int32
	// isDiscarded says, for such a unit, that the system has the block's pages back.
	isDiscarded [unitsPerSlab]bool
}

type freeBlock struct {
	slab *slab
	unit int
}

func newPool(limit int64) pool { return pool{limit: limit, slabs: map[uintptr]*slab{}} }

func address(block []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

func orderOf(size int) int { return bits.TrailingZeros(uint(size)) - minBlockShift }

func (p *pool) get(size int) ([]byte, error) {
	if heapBlocks {
		return make([]byte, size), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if size > slabSize {
		p.unmapFreeSlabs(p.limit - int64(size))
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
	for ; order > want; order-- {
		p.link(freeBlock{found.slab, found.unit + 1<<(order-1)}, order-1)
	}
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
	unit, order := int(address(block)&(slabSize-1))>>minBlockShift, orderOf(len(block))
	for ; order < slabOrder && int(s.freeOrder[unit^1<<order]) == order+1; order++ {
		p.unlink(freeBlock{s, unit ^ 1<<order}, order)
		unit &^= 1 << order
	}
	p.link(freeBlock{s, unit}, order)
}

func (p *pool) link(b freeBlock, order int) {
	b.slab.freeOrder[b.unit] = uint8(order + 1)
	b.slab.isDiscarded[b.unit] = false
	b.slab.freeIndex[b.unit] = int32(len(p.free[order]))
	p.free[order] = append(p.free[order], b)
}

func (p *pool) unlink(b freeBlock, order int) {
	list := p.free[order]
	index, last := b.slab.freeIndex[b.unit], list[len(list)-1]
	list[index], last.slab.freeIndex[last.unit] = last, index
	p.free[order] = list[:len(list)-1]
	b.slab.freeOrder[b.unit] = 0
}

func (p *pool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unmapFreeSlabs(0)
}

// trimIdle gives back unused slabs until at most keep bytes of them are left.
func (p *pool) trimIdle(keep int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := int64(len(p.free[slabOrder])) * slabSize
	p.unmapFreeSlabs(p.mapped - idle + keep)
}

// unmapFreeSlabs gives back unused slabs until at most target bytes are mapped.
func (p *pool) unmapFreeSlabs(target int64) {
	for p.mapped > target && len(p.free[slabOrder]) > 0 {
		b := p.free[slabOrder][len(p.free[slabOrder])-1]
		p.unlink(b, slabOrder)
		delete(p.slabs, address(b.slab.data))
		p.unmapBlock(b.slab.data)
	}
}

func (p *pool) mapBlock(size int) ([]byte, error) {
	if p.mapped+int64(size) > p.limit+p.limit/overshootShare {
		p.discardHoles()
	}
	block, err := mapAligned(size)
	p.mapped += int64(len(block))
	return block, err
}

// discardHoles gives the system the pages of the free blocks in slabs that a few live ones keep mapped.
func (p *pool) discardHoles() {
	for order := orderOf(minDiscardedSize); order <= slabOrder; order++ {
		for _, b := range p.free[order] {
			if !b.slab.isDiscarded[b.unit] {
				b.slab.isDiscarded[b.unit] = true
				discard(b.slab.data[b.unit<<minBlockShift:][:minBlockSize<<order])
			}
		}
	}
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
