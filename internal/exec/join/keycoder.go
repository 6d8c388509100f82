package join

import (
	"context"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A keyCoder turns a key of any number of columns into one 64-bit word.
//
// If the ranges of the build side's key columns multiply to less than 2^64, the word is the key itself, as a
// mixed-radix number with a digit for each column. Otherwise it is a hash, and equal words only suggest equal keys.
//
// For a key (a, b), where a is from 10 to 12 and b is 5 or 6, a's digit has four values: three, and one for
// anything else that a probe row may have. So (11, 6) becomes (11-10) + (6-5)*4.
type keyCoder struct {
	nullSafe []bool // by key column

	hashed   bool
	seed     uint64
	hashMask int64 // all ones, or 0 to make all hashes collide

	// Unless they are hashed, the build side's words are from lowest to lowest+span.
	digits []digit
	lowest int64
	span   uint64
}

// A digit is one word of one key column, whose values in the build side are from lowest to lowest+span.
type digit struct {
	column, part int
	lowest       int64
	span         uint64
	weight       uint64
}

// choose picks the coding for the keys in some columns of a sealed table.
func (c *keyCoder) choose(ctx context.Context, arenas []*vector.Arena, t *buildTable, columns []int) error {
	c.listDigits(t, columns)
	c.lowest = 0
	weight := uint64(1)
	for i := 0; i < len(c.digits) && !c.hashed; i++ {
		d := &c.digits[i]
		if err := d.measure(ctx, arenas, t, t.vector(columns[d.column]), c.isIdentity()); err != nil {
			return err
		}
		if c.isIdentity() {
			c.lowest = d.lowest
			c.span = d.span
			return nil
		}
		// The digit takes span+1 values, one for all others, and perhaps one for NULL.
		radix, carry := bits.Add64(d.span, 2+uint64(vector.Bit(c.nullSafe[d.column])), 0)
		overflow, product := bits.Mul64(weight, radix)
		c.hashed = carry != 0 || overflow != 0
		d.weight = weight
		weight = product
	}
	c.span = weight - 1
	return nil
}

// listDigits makes a digit of each word of each column. A string has no words, and makes the key hashed.
func (c *keyCoder) listDigits(t *buildTable, columns []int) {
	c.hashed = false
	c.digits = c.digits[:0]
	for column := range c.nullSafe {
		parts := keys.WordCount(t.columns[columns[column]].typ)
		if parts == 0 {
			c.hashed = true
		}
		for part := range parts {
			c.digits = append(c.digits, digit{column: column, part: part})
		}
	}
}

// isIdentity reports whether the key is one word that needs no coding.
func (c *keyCoder) isIdentity() bool { return !c.hashed && len(c.digits) == 1 && !c.nullSafe[0] }

// measure finds the digit's range. If the digit is the whole key, only a bitmap or a direct array needs that. So once
// the range is too wide for a bitmap, which takes the wider of the two, measure stops and counts it as all words.
func (d *digit) measure(
	ctx context.Context, arenas []*vector.Arena, t *buildTable, column *vector.Vector, isWholeKey bool,
) error {
	var mu sync.Mutex
	var isTooWide atomic.Bool
	lowest := int64(math.MaxInt64)
	highest := int64(math.MinInt64)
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
		lowest = min(lowest, low)
		highest = max(highest, high)
		if isWholeKey && lowest < highest && uint64(highest-lowest) > maxBitsPerRow*uint64(t.rows) {
			lowest = math.MinInt64
			highest = math.MaxInt64
			isTooWide.Store(true)
		}
	})
	d.lowest = lowest
	d.span = uint64(max(highest, lowest)) - uint64(lowest) // With no values, highest is below lowest.
	return err
}

func rangeOf(words []int64) (lowest, highest int64) {
	lowest = math.MaxInt64
	highest = math.MinInt64
	for _, word := range words {
		lowest = min(lowest, word)
		highest = max(highest, word)
	}
	return lowest, highest
}

// encode returns the word of each row, and flags the rows that a NULL keeps from equalling any key.
func (c *keyCoder) encode(a *vector.Arena, columns []*vector.Vector) (words []int64, nullKeys []bool) {
	nullKeys = strictNulls(a, columns, c.nullSafe)
	rows := columns[0].Len
	switch {
	case c.isIdentity():
		return keys.Word(a, columns[0], 0), nullKeys
	case c.hashed:
		words = vector.Alloc[int64](a, rows)
		for i, hash := range keys.Hash(a, columns, rows, c.seed) {
			words[i] = int64(hash) & c.hashMask
		}
		return words, nullKeys
	}
	words = vector.Zeroed[int64](a, rows)
	for _, d := range c.digits {
		v := columns[d.column]
		if v.Type.Layout() == types.Int32Layout { // This spares a pass to widen them.
			addDigit(d, words, vector.Values[int32](vector.Flatten(a, v)), v.Nulls)
		} else {
			addDigit(d, words, keys.Word(a, v, d.part), v.Nulls)
		}
	}
	return words, nullKeys
}

// strictNulls flags the rows with a NULL in a key that is not null-safe. Nil flags none.
func strictNulls(a *vector.Arena, columns []*vector.Vector, nullSafe []bool) (nulls []bool) {
	for i, safe := range nullSafe {
		if !safe {
			nulls = vector.Either(a, nulls, columns[i].Nulls)
		}
	}
	return nulls
}

// addDigit adds the digit of each value to its word. All values outside the build side's range
// have the digit span+1, and NULL has the next.
func addDigit[T int32 | int64](d digit, words []int64, values []T, nulls []bool) {
	words = words[:len(values)]
	lowest := d.lowest
	outside := d.span + 1
	weight := d.weight
	if nulls == nil { // The usual case has a loop of its own, with no branch.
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
