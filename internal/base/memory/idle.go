package memory

// idleSlack is by how much the pool's idle memory may pass what the budget has free. It keeps a query
// that runs at the budget's limit from giving pages back only to fault them in again.
const idleSlack = 2 * slabSize

// countIdle sets the bytes that are free and could be given back to the system.
func (p *pool) countIdle() {
	p.idle.Store(p.freeInPages - p.discarded)
}

// trim gives back all unused slabs.
func (p *pool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unmapFreeSlabs(0)
}

// fit gives idle memory back to the system if there is more of it than the budget has free. The rest of
// the budget is then charged for blocks that the idle ones cannot serve, or for the Go heap.
func (p *pool) fit(free int64) {
	if p.idle.Load() <= free+idleSlack {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unmapFreeSlabs(free + idleSlack)
	if p.idle.Load() > free+idleSlack {
		p.discardHoles(free + idleSlack/2) // It goes through the free lists, so it must be seldom.
	}
}

// unmapFreeSlabs gives back unused slabs until at most keep bytes are idle.
func (p *pool) unmapFreeSlabs(keep int64) {
	for len(p.free[slabOrder]) > 0 && (keep == 0 || p.idle.Load() > keep) {
		b := p.free[slabOrder][len(p.free[slabOrder])-1]
		p.unlink(b, slabOrder)
		p.discarded -= b.slab.discardedBytes
		p.countIdle()
		delete(p.slabs, address(b.slab.data))
		p.unmapBlock(b.slab.data)
	}
}

// discardHoles gives the system the pages of free blocks in slabs that live ones keep mapped, the largest
// first, until at most keep bytes are idle.
func (p *pool) discardHoles(keep int64) {
	for order := slabOrder - 1; order >= p.pageOrder; order-- {
		for _, b := range p.free[order] {
			if p.idle.Load() <= keep {
				return
			}
			p.discard(b, order)
		}
	}
}

func (p *pool) discard(b freeBlock, order int) {
	wasWhole := b.slab.discardedBytes == 0
	changed := b.slab.markDiscarded(b.unit, order, true)
	if changed == 0 {
		return
	}
	if wasWhole {
		// The system would fill the holes again in the background, to make a huge page.
		adviseSmallPages(b.slab.data)
	}
	discard(b.slab.data[b.unit<<minBlockShift:][:minBlockSize<<order])
	b.slab.discardedBytes += changed
	p.discarded += changed
	p.countIdle()
}

// reuse notes that a block is about to be written, which brings back any of its pages that were discarded.
func (p *pool) reuse(b freeBlock, order int) {
	if b.slab.discardedBytes == 0 {
		return
	}
	order = max(order, p.pageOrder)
	pageStart := b.unit &^ (1<<p.pageOrder - 1)
	changed := b.slab.markDiscarded(pageStart, order, false)
	b.slab.discardedBytes -= changed
	p.discarded -= changed
	if b.slab.discardedBytes == 0 {
		adviseHugePages(b.slab.data)
	}
}

// markDiscarded sets the mark of each unit of a block, and returns the bytes whose mark has changed.
func (s *slab) markDiscarded(start, order int, isDiscarded bool) (changed int64) {
	marks := s.isDiscarded[start:][:1<<order]
	for i, mark := range marks {
		if mark != isDiscarded {
			marks[i] = isDiscarded
			changed += minBlockSize
		}
	}
	return changed
}
