package join

import (
	"context"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A keyCoder turns a key of any number of columns into one word.
//
// If the ranges that the table's keys span multiply to less than 2^64, the word is the key itself,
// written with one digit for each column. Otherwise it is a hash, and equal words only suggest equal keys.
type keyCoder struct {
	nullSafe []bool

	hashed bool
	seed   uint64
	mask   int64 // of a hash: 0 to make all collide

	digits  []digit
	lowest  int64  // of the table's words
	highest uint64 // above lowest
}

// A digit is one word of one key column.
type digit struct {
	column, part int
	lowest       int64
	highest      uint64 // above lowest
	weight       uint64
}

// choose picks the coding for the keys of a sealed table.
func (c *keyCoder) choose(ctx context.Context, arenas []*vector.Arena, t *table, columns []int) error {
	c.hashed, c.digits, c.lowest = false, c.digits[:0], 0
	for column := range c.nullSafe {
		parts := keys.WordCount(t.columns[columns[column]].typ)
		c.hashed = c.hashed || parts == 0
		for part := range parts {
			c.digits = append(c.digits, digit{column: column, part: part})
		}
	}
	weight := uint64(1)
	for i := 0; i < len(c.digits) && !c.hashed; i++ {
		d := &c.digits[i]
		if err := d.measure(ctx, arenas, t, t.vector(columns[d.column]), c.isIdentity()); err != nil {
			return err
		}
		if c.isIdentity() {
			c.lowest, c.highest = d.lowest, d.highest
			return nil
		}
		values, carry := bits.Add64(d.highest, 2+uint64(vector.Bit(c.nullSafe[d.column])), 0)
		overflow, product := bits.Mul64(weight, values)
		d.weight, weight, c.hashed = weight, product, carry|overflow != 0
	}
	c.highest = weight - 1
	return nil
}

// isIdentity reports whether the key is one word that needs no coding.
func (c *keyCoder) isIdentity() bool { return !c.hashed && len(c.digits) == 1 && !c.nullSafe[0] }

// measure finds the digit's range. If it is the whole key, only a bitmap and a direct table need that.
// A bitmap takes the wider range of the two, so any past it counts as all words.
func (d *digit) measure(ctx context.Context, arenas []*vector.Arena, t *table, column *vector.Vector, isWholeKey bool) error {
	var mu sync.Mutex
	var isTooWide atomic.Bool
	lowest, highest := int64(math.MaxInt64), int64(math.MinInt64)
	err := t.eachChunk(ctx, arenas, func(a *vector.Arena, from, to int) {
		if isTooWide.Load() {
			return
		}
		v := column.Slice(a, from, to)
		if v.Nulls != nil {
			v = vector.Take(a, v, vector.Where(a, v.Nulls, false))
		}
		low, high := rangeOf(keys.Word(a, v, d.part))
		mu.Lock()
		defer mu.Unlock()
		lowest, highest = min(lowest, low), max(highest, high)
		if isWholeKey && lowest < highest && uint64(highest-lowest) > maxBitsPerRow*uint64(t.rows) {
			lowest, highest = math.MinInt64, math.MaxInt64
			isTooWide.Store(true)
		}
	})
	d.lowest, d.highest = lowest, uint64(max(highest, lowest))-uint64(lowest)
	return err
}

func rangeOf(words []int64) (lowest, highest int64) {
	lowest, highest = math.MaxInt64, math.MinInt64
	for _, word := range words {
		lowest, highest = min(lowest, word), max(highest, word)
	}
	return lowest, highest
}

// encode returns the word of each row, and flags those whose NULL lets them equal no key.
func (c *keyCoder) encode(a *vector.Arena, columns []*vector.Vector) (words []int64, hopeless []bool) {
	hopeless = strictNulls(a, columns, c.nullSafe)
	rows := columns[0].Len
	switch {
	case c.isIdentity():
		return keys.Word(a, columns[0], 0), hopeless
	case c.hashed:
		words = vector.Alloc[int64](a, rows)
		for i, hash := range keys.Hash(a, columns, rows, c.seed) {
			words[i] = int64(hash) & c.mask
		}
		return words, hopeless
	}
	words = vector.Zeroed[int64](a, rows)
	for _, d := range c.digits {
		if v := columns[d.column]; v.Type.Layout() == types.Int32Layout {
			addDigit(d, words, vector.Values[int32](vector.Flatten(a, v)), v.Nulls)
		} else {
			addDigit(d, words, keys.Word(a, v, d.part), v.Nulls)
		}
	}
	return words, hopeless
}

// strictNulls flags the rows with a NULL in a key that is not null-safe.
func strictNulls(a *vector.Arena, columns []*vector.Vector, nullSafe []bool) (nulls []bool) {
	for i, safe := range nullSafe {
		if !safe {
			nulls = vector.Either(a, nulls, columns[i].Nulls)
		}
	}
	return nulls
}

// addDigit adds the digit of each value to its word. One above the highest is the digit of all values outside
// the table's range, and the next is that of NULL.
func addDigit[T int32 | int64](d digit, words []int64, values []T, nulls []bool) {
	words = words[:len(values)]
	lowest, outside, weight := d.lowest, d.highest+1, d.weight
	if nulls == nil {
		for i, value := range values {
			words[i] += int64(min(uint64(int64(value)-lowest), outside) * weight)
		}
		return
	}
	for i, value := range values {
		offset := min(uint64(int64(value)-lowest), outside)
		if nulls[i] {
			offset = outside + 1
		}
		words[i] += int64(offset * weight)
	}
}

// markUnequal flags the rows in which two lists of keys differ, where NULL equals NULL.
func markUnequal(a *vector.Arena, unequal []bool, xs, ys []*vector.Vector) {
	for column, x := range xs {
		y, differs := ys[column], unequal
		hasNulls := x.Nulls != nil || y.Nulls != nil
		if hasNulls {
			differs = vector.Zeroed[bool](a, len(unequal))
		}
		switch x.Type.Layout() {
		case types.BytesLayout:
			markDifferent(differs, vector.Values[string](vector.Flatten(a, x)), vector.Values[string](vector.Flatten(a, y)))
		case types.Int128Layout:
			markDifferent(differs, vector.Values[decimal.Int128](vector.Flatten(a, x)), vector.Values[decimal.Int128](vector.Flatten(a, y)))
		default:
			markDifferent(differs, keys.Word(a, x, 0), keys.Word(a, y, 0))
		}
		if hasNulls {
			for i := range unequal {
				unequal[i] = unequal[i] || x.IsNull(i) != y.IsNull(i) || !x.IsNull(i) && differs[i]
			}
		}
	}
}

func markDifferent[T int64 | decimal.Int128 | string](differs []bool, xs, ys []T) {
	differs, ys = differs[:len(xs)], ys[:len(xs)]
	for i, x := range xs {
		if x != ys[i] {
			differs[i] = true
		}
	}
}
