package join

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
)

const (
	treeShift  = 3
	treeFanOut = 1 << treeShift // one cache line
)

// A minTree holds the second words of a range index's entries and, level above level, the least of each treeFanOut.
type minTree struct {
	nodes  []int64
	levels []int // where each starts in nodes, from the leaves up, and then where the last ends
}

func (t *minTree) build(account *memory.Account, entries []rangeEntry) (err error) {
	t.levels = []int{0, len(entries)}
	for width := len(entries); width > 1; {
		width = (width + treeFanOut - 1) / treeFanOut
		t.levels = append(t.levels, t.levels[len(t.levels)-1]+width)
	}
	if t.nodes, err = memory.Grow(account, t.nodes, t.levels[len(t.levels)-1]); err != nil {
		return err
	}
	for i, e := range entries {
		t.nodes[i] = e.words[1]
	}
	for level := 1; level < len(t.levels)-1; level++ {
		for node := range t.level(level) {
			t.update(level, node)
		}
	}
	return nil
}

func (t *minTree) level(level int) []int64 { return t.nodes[t.levels[level]:t.levels[level+1]] }

func (t *minTree) update(level, node int) {
	below := t.level(level - 1)
	t.level(level)[node] = slices.Min(below[node*treeFanOut : min((node+1)*treeFanOut, len(below))])
}

// remove keeps searches from finding the leaf.
func (t *minTree) remove(leaf int) {
	t.nodes[leaf] = math.MaxInt64
	for level := 1; level < len(t.levels)-1; level++ {
		t.update(level, leaf>>(treeShift*level))
	}
}

// lastAtMost returns the last leaf in [from, to) that is at most the ceiling, or -1.
func (t *minTree) lastAtMost(from, to int, ceiling int64) int {
	// end is one past the node being tried. Climbing only where a node's siblings end keeps to leaves before to.
	for level, end := 0, to; end<<(treeShift*level) > from; {
		switch {
		case t.nodes[t.levels[level]+end-1] > ceiling:
			for end--; end > 0 && end%treeFanOut == 0; end /= treeFanOut {
				level++
			}
		case level == 0:
			return end - 1
		default:
			level, end = level-1, end*treeFanOut
		}
	}
	return -1
}

// touch brings the leaves into the cache all at once, which searching from one after another would not.
//
//go:noinline
func (t *minTree) touch(leaves []uint32) (sum int64) {
	for _, leaf := range leaves {
		sum += t.nodes[leaf]
	}
	return sum
}
