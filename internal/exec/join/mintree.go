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

// A minTree finds the leaves that are at most a given value. The leaves are the second words of a range index's
// entries, and each node above them is the least of its treeFanOut children.
type minTree struct {
	nodes  []int64
	levels []int // where each starts in nodes, from the leaves up, and then where the last ends
}

func (t *minTree) build(account *memory.Account, entries []rangeEntry) (err error) {
	total := len(entries)
	t.levels = []int{0, total}
	for width := len(entries); width > 1; {
		width = (width + treeFanOut - 1) / treeFanOut
		total += width
		t.levels = append(t.levels, total)
	}
	t.nodes, err = memory.Grow(account, t.nodes, total)
	if err != nil {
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
	level := 0
	end := to // one past the node being tried, within its level
	for end<<(treeShift*level) > from {
		switch {
		case t.nodes[t.levels[level]+end-1] > ceiling:
			// Step left. Climbing only where a node's siblings end keeps to leaves before to.
			end--
			for end > 0 && end%treeFanOut == 0 {
				end /= treeFanOut
				level++
			}
		case level == 0:
			return end - 1
		default:
			// Some leaf below will do. Go down to the last child.
			level--
			end *= treeFanOut
		}
	}
	return -1
}

// prefetch loads the leaves into the cache with their misses overlapping, which one search after another would not do.
// The sum is only there, and the function only out of line, so that the compiler keeps the loads.
//
//go:noinline
func (t *minTree) prefetch(leaves []uint32) (sum int64) {
	for _, leaf := range leaves {
		sum += t.nodes[leaf]
	}
	return sum
}
