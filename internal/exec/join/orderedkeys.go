package join

import (
	"cmp"
	"sort"
	"strings"

	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// orderedKeys is the keys of some rows in a form that is quick to compare: ascending, NULLs first.
type orderedKeys []keyPart

// A keyPart is a string column, or one word of another.
type keyPart struct {
	words []int64
	texts []string
	nulls []bool
}

// set makes k the keys in the columns.
func (k *orderedKeys) set(a *vector.Arena, columns ...*vector.Vector) {
	*k = (*k)[:0]
	for _, v := range columns {
		if v.Type.IsVariableWidth() {
			*k = append(*k, keyPart{texts: vector.Values[string](vector.Flatten(a, v)), nulls: v.Nulls})
		}
		for part := range keys.WordCount(v.Type) {
			*k = append(*k, keyPart{words: keys.Word(a, v, part), nulls: v.Nulls})
		}
	}
}

// compare orders row i of k against row j of other.
func (k orderedKeys) compare(i int, other orderedKeys, j int) int {
	for part := range k {
		x := &k[part]
		y := &other[part]
		xNull := x.nulls != nil && x.nulls[i]
		yNull := y.nulls != nil && y.nulls[j]
		var order int
		switch {
		case xNull || yNull:
			order = vector.Bit(yNull) - vector.Bit(xNull)
		case x.texts != nil:
			order = strings.Compare(x.texts[i], y.texts[j])
		default:
			order = cmp.Compare(x.words[i], y.words[j])
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// lowerBound returns the first of the sorted rows [from, to) that is not below row j of other, or else to.
func (k orderedKeys) lowerBound(from, to int, other orderedKeys, j int) int {
	return from + sort.Search(to-from, func(i int) bool { return k.compare(from+i, other, j) >= 0 })
}

// upperBound returns the first of the sorted rows [from, to) that is above row j of other, or else to.
func (k orderedKeys) upperBound(from, to int, other orderedKeys, j int) int {
	return from + sort.Search(to-from, func(i int) bool { return k.compare(from+i, other, j) > 0 })
}

// isWord reports whether the key is a single word that is never NULL.
func (k orderedKeys) isWord() bool { return len(k) == 1 && k[0].texts == nil && k[0].nulls == nil }

// merge walks two cursors over the sorted rows of k from the given one, and the sorted rows
// [j, end) of other. It sets each head to the first equal row of other or 0, and returns where j stopped.
//
// Which cursor moves cannot be predicted, so the steps have no branch: a head is written
// at each, and the last write, made as i moves on, is the one that stays.
func (k orderedKeys) merge(heads []uint32, from int, other orderedKeys, j, end int) int {
	i := 0
	if k.isWord() && other.isWord() { // The usual key has a loop of its own, with no call.
		xs := k[0].words[from:][:len(heads)]
		ys := other[0].words[:end]
		for i < len(xs) && j < len(ys) {
			x := xs[i]
			y := ys[j]
			heads[i] = rowIf(x == y, j)
			i += vector.Bit(x <= y)
			j += vector.Bit(x > y)
		}
	}
	for i < len(heads) && j < end {
		order := k.compare(from+i, other, j)
		heads[i] = rowIf(order == 0, j)
		i += vector.Bit(order <= 0)
		j += vector.Bit(order > 0)
	}
	clear(heads[i:])
	return j
}

// rowIf returns the row if the condition is true, and otherwise 0, with no branch.
func rowIf(condition bool, row int) uint32 { return uint32(row & -vector.Bit(condition)) }

// link chains the equal neighbours among the sorted rows from 1 on: next[i] becomes i+1 or 0.
// It reports whether there are any.
func (k orderedKeys) link(next []uint32) (chained bool) {
	var links uint32 // ORed together, to test them once
	last := len(next) - 1
	isWord := k.isWord()
	for i := 1; i < last; i++ {
		if isWord {
			next[i] = rowIf(k[0].words[i] == k[0].words[i+1], i+1)
		} else {
			next[i] = rowIf(k.compare(i, k, i+1) == 0, i+1)
		}
		links |= next[i]
	}
	next[last] = 0
	return links != 0
}
