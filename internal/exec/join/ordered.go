package join

import (
	"cmp"
	"sort"
	"strings"

	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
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
		if v.Type.Layout() == types.BytesLayout {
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
		x, y := &k[part], &other[part]
		xNull, yNull := x.nulls != nil && x.nulls[i], y.nulls != nil && y.nulls[j]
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

// search returns the first of the sorted rows [from, to) that is above row j of other, or, with orEqual, not below it.
func (k orderedKeys) search(from, to int, other orderedKeys, j int, orEqual bool) int {
	return from + sort.Search(to-from, func(i int) bool { return k.compare(from+i, other, j)+vector.Bit(orEqual) > 0 })
}

// isWord reports whether the key is a single word that is never NULL.
func (k orderedKeys) isWord() bool { return len(k) == 1 && k[0].texts == nil && k[0].nulls == nil }

// merge walks two cursors over the sorted rows of k from the given one, and the sorted rows
// [j, end) of other. It sets each head to the first equal row of other or 0, and returns where j stopped.
func (k orderedKeys) merge(heads []uint32, from int, other orderedKeys, j, end int) int {
	i := 0
	if k.isWord() && other.isWord() {
		xs, ys := k[0].words[from:][:len(heads)], other[0].words[:end]
		for i < len(xs) && j < len(ys) {
			x, y := xs[i], ys[j]
			heads[i] = uint32(j & -vector.Bit(x == y))
			i, j = i+vector.Bit(x <= y), j+vector.Bit(x > y)
		}
	}
	for i < len(heads) && j < end {
		order := k.compare(from+i, other, j)
		heads[i] = uint32(j & -vector.Bit(order == 0))
		i, j = i+vector.Bit(order <= 0), j+vector.Bit(order > 0)
	}
	clear(heads[i:])
	return j
}

// link sets next[i] to i+1 where those two of the sorted rows from 1 on are equal, and to 0
// elsewhere. It reports whether any are.
func (k orderedKeys) link(next []uint32) bool {
	var linked uint32
	last := len(next) - 1
	for i, word := 1, k.isWord(); i < last; i++ {
		if word {
			next[i] = uint32((i + 1) & -vector.Bit(k[0].words[i] == k[0].words[i+1]))
		} else {
			next[i] = uint32((i + 1) & -vector.Bit(k.compare(i, k, i+1) == 0))
		}
		linked |= next[i]
	}
	next[last] = 0
	return linked != 0
}
