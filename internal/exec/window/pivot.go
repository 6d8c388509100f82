package window

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// pivoting aggregates wide frames in a few steps each. Neighbouring frames that share a point, the pivot, are each
// a suffix of the rows before it and a prefix of those after it.
// Those are built up from pieces that read each row once:
//
//	frame 0   [ l0 | l1 |   l2   )
//	frame 1        [ l1 |   l2   | r1 )
//	frame 2             [   l2   | r1 | r2 )
//	                           pivot
//
// The piece before a slab's first pivot has been read for the slab before, and can be most of the partition.
// It comes from a binary tree over the states of blocks of the tape. The groups are
//
//	| noRows | a left piece for each frame | a right piece for each | the tree |
type pivoting struct {
	*states
	leading   *reader // for the right pieces
	blockRows int64
	blocks    int // 0 until the tree is built
}

const leftPieces = noRows + 1

func (p *pivoting) rewind() {
	p.clearAll()
	p.blocks = 0
}

// aggregate returns the result for each frame, in memory of the second arena.
func (p *pivoting) aggregate(a, results *vector.Arena, frames span) (*vector.Vector, error) {
	n := len(frames.lo)
	rightPieces := leftPieces + p.slabRows
	if err := p.need(rightPieces + n); err != nil {
		return nil, err
	}
	lefts := p.wipe(a, leftPieces, n)
	rights := p.wipe(a, rightPieces, n)
	left, right, sharesPivot := cut(a, frames)
	if err := p.addLeft(a, left, slices.Index(sharesPivot[1:], false)); err != nil {
		return nil, err
	}
	if err := p.addRanges(p.leading, right, rightPieces); err != nil {
		return nil, err
	}
	backwards := vector.Alloc[uint32](a, n)
	next := nothing(a, n)
	previous := nothing(a, n)
	for i := range n {
		backwards[n-1-i] = lefts[i]
		if sharesPivot[i] {
			next[n-i] = lefts[i]
			previous[i] = rights[i-1]
		}
	}
	p.combine(a, backwards, backwards, next)
	p.combine(a, rights, previous, rights)
	p.combine(a, lefts, lefts, rights)
	return p.Results(results, leftPieces, leftPieces+n)
}

// cut returns the pieces of each frame, and whether it has the pivot of the frame before.
// One more flag, never set, ends those.
func cut(a *vector.Arena, frames span) (left, right span, sharesPivot []bool) {
	n := len(frames.lo)
	left = span{frames.lo, vector.Alloc[int64](a, n)}
	right = span{vector.Alloc[int64](a, n), frames.hi}
	sharesPivot = vector.Zeroed[bool](a, n+1)
	pivot := int64(-1)
	for i, lo := range frames.lo {
		sharesPivot[i] = lo <= pivot
		if sharesPivot[i] {
			left.hi[i-1] = lo
			right.lo[i] = frames.hi[i-1]
		} else {
			pivot = frames.hi[i]
			right.lo[i] = frames.hi[i]
		}
		left.hi[i] = pivot
	}
	return left, right, sharesPivot
}

// addLeft adds the left pieces, and takes what it can of one of them from the tree.
func (p *pivoting) addLeft(a *vector.Arena, left span, long int) error {
	lo := left.lo[long]
	hi := left.hi[long]
	if p.blocks == 0 {
		mostBlocks := max(p.Share/8/int64(len(p.functions)), p.room()) / p.rowCost()
		p.blockRows = max(int64(p.slabRows/4), p.tape.len/max(mostBlocks, 2)) + 1
	}
	if hi-lo < 4*p.blockRows {
		return p.addRanges(p.reader, left, leftPieces)
	}
	if err := p.buildTree(a); err != nil {
		return err
	}
	from := (lo + p.blockRows - 1) / p.blockRows
	to := hi / p.blockRows
	left.hi[long] = from * p.blockRows
	if err := p.addRanges(p.reader, left, leftPieces); err != nil {
		return err
	}
	group := []uint32{uint32(leftPieces + long)}
	for _, node := range p.nodesOf(int(from), int(to)) {
		p.combine(a, group, group, []uint32{node})
	}
	return p.addRanges(p.leading, span{[]int64{to * p.blockRows}, []int64{hi}}, leftPieces+long)
}

// node returns the group of a node of the tree. Node i has the children 2i and 2i+1, and the blocks are the
// second half.
func (p *pivoting) node(i int) uint32 { return uint32(leftPieces + 2*p.slabRows + i) }

func (p *pivoting) buildTree(a *vector.Arena) error {
	if p.blocks > 0 {
		return nil
	}
	n := int(p.tape.len / p.blockRows)
	if err := p.need(int(p.node(2 * n))); err != nil {
		return err
	}
	blocks := newSpan(a, n)
	for i := range blocks.lo {
		blocks.lo[i] = int64(i) * p.blockRows
		blocks.hi[i] = int64(i+1) * p.blockRows
	}
	if err := p.addRanges(p.reader, blocks, int(p.node(n))); err != nil {
		return err
	}
	parents := vector.Alloc[uint32](a, n-1)
	firsts := vector.Alloc[uint32](a, n-1)
	seconds := vector.Alloc[uint32](a, n-1)
	for step := range parents {
		i := n - 1 - step
		parents[step] = p.node(i)
		firsts[step] = p.node(2 * i)
		seconds[step] = p.node(2*i + 1)
	}
	p.combine(a, parents, firsts, seconds)
	p.blocks = n
	return nil
}

// nodesOf returns the nodes that make up the blocks [from, to), in order.
func (p *pivoting) nodesOf(from, to int) []uint32 {
	var front, back []uint32
	from += p.blocks
	to += p.blocks
	for from < to {
		if from%2 == 1 {
			front = append(front, p.node(from))
		}
		if to%2 == 1 {
			back = append(back, p.node(to-1))
		}
		from = (from + 1) / 2
		to /= 2
	}
	slices.Reverse(back)
	return append(front, back...)
}
