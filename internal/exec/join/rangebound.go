package join

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A bound turns the values on either side of one inequality into words, such that it reads "build <= probe",
// or "build < probe" if it is strict.
type bound struct {
	flip   int64 // all ones if the build side's value must be the greater: complements order the other way
	strict bool

	// A value wider than a word is stood for by its rank among the build side's.
	values orderedKeys
	sorted []uint32 // the build rows, by value
	arena  *vector.Arena
}

func newBound(inequality Inequality, buildSide int) bound {
	b := bound{strict: !inequality.OrEqual}
	buildIsLess := inequality.Less == (buildSide == 0)
	if !buildIsLess {
		b.flip = -1
	}
	return b
}

// rank sorts the build side's values, if they are wider than a word.
func (b *bound) rank(ctx context.Context, account *memory.Account, column *vector.Vector) (err error) {
	if keys.WordCount(column.Type) == 1 {
		return nil
	}
	b.sorted, err = memory.Grow(account, b.sorted, column.Len)
	if err != nil {
		return err
	}
	if b.arena == nil {
		b.arena = vector.NewArena(account)
	}
	if err := b.arena.Reset(); err != nil {
		return err
	}
	b.values.set(b.arena, column)
	vector.Sequence(b.sorted, 0)
	return sortFunc(ctx, b.sorted, func(i, j uint32) int { return b.values.compare(int(i), b.values, int(j)) })
}

// words returns the word of each value, from either side.
func (b *bound) words(a *vector.Arena, v *vector.Vector) []int64 {
	words := vector.Alloc[int64](a, v.Len)
	if keys.WordCount(v.Type) == 1 {
		for i, word := range keys.Word(a, v, 0) {
			words[i] = word ^ b.flip
		}
		return words
	}
	var values orderedKeys
	values.set(a, v)
	for i := range words {
		below, found := slices.BinarySearchFunc(b.sorted, i, func(row uint32, i int) int {
			return b.values.compare(int(row), values, i)
		})
		// The build side's values get odd words, which leaves an even one for whatever lies between two.
		words[i] = int64(2*below+vector.Bit(found)) ^ b.flip
	}
	return words
}

// sortFunc sorts the items, unless the context ends first.
func sortFunc[T any](ctx context.Context, items []T, compare func(a, b T) int) error {
	const comparisonsPerCheck = 1 << 16
	var err error
	comparisons := 0
	slices.SortFunc(items, func(a, b T) int {
		comparisons++
		if comparisons%comparisonsPerCheck == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0 // A sort cannot be stopped, but it is soon done with equal items.
		}
		return compare(a, b)
	})
	return err
}
