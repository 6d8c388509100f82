package sort

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// byRange is the partitioner by the range that a row's keys fall in.
type byRange struct {
	keys   *shuffle.Keys
	ranges *ranges
}

// NewByRange returns the partitioner into len(bounds)+1 ranges, in order. Each bound has a value for
// each key and is the first that its range can hold, so equal keys stay together. Bounds must be in order.
func NewByRange(
	r exec.Resources, columns []expr.Column, keys []expr.SortKey, bounds [][]types.Value,
) (shuffle.Partitioner, error) {
	exprs, terms := splitKeys(keys)
	compiled, err := shuffle.NewKeys(r, columns, exprs)
	if err != nil {
		return nil, err
	}
	p := &byRange{keys: compiled, ranges: newRanges(r, terms)}
	vectors := make([]*vector.Vector, len(keys))
	for i, key := range keys {
		values := make([]types.Value, len(bounds))
		for j, bound := range bounds {
			values[j] = bound[i]
		}
		vectors[i] = vector.FromValues(key.Expr.Type, values...)
	}
	return p, p.ranges.setBounds(vectors, len(bounds))
}

// splitKeys returns the keys' expressions, and the terms over their results.
func splitKeys(keys []expr.SortKey) (exprs []*expr.Expr, terms []term) {
	for i, key := range keys {
		exprs = append(exprs, key.Expr)
		terms = append(terms, newTerm(key, i))
	}
	return exprs, terms
}

// Assign implements shuffle.Partitioner.
func (p *byRange) Assign(b *vector.Batch) ([]uint32, error) {
	return p.keys.Assign(b, func(a *vector.Arena, vectors []*vector.Vector, n int) ([]uint32, error) {
		columns := a.Columns(len(vectors))
		for i, v := range vectors {
			columns[i] = v
		}
		return p.ranges.assign(a, &vector.Batch{Len: n, Columns: columns})
	})
}

// ranges finds where rows fall among bounds, one word of the keys at a time. Each row has a span of bounds
// that it equals so far, which each word narrows. A key is loaded only if some span is not yet empty.
type ranges struct {
	terms  []term
	arena  *vector.Arena
	bounds []normalized // by term
	count  int
}

// normalized is the values of one key, in forms that order as the rows do but for the direction of texts.
// NULLs are all equal in words and texts.
type normalized struct {
	nulls []bool
	words [2][]int64
	texts []string
}

func newRanges(r exec.Resources, terms []term) *ranges {
	return &ranges{terms: terms, arena: r.NewArena(), bounds: make([]normalized, len(terms))}
}

// setBounds takes count bounds as a vector for each term, and keeps the vectors' memory.
func (r *ranges) setBounds(vectors []*vector.Vector, count int) error {
	r.count = count
	if err := r.arena.Reset(); err != nil {
		return err
	}
	for i, v := range vectors {
		r.bounds[i] = normalize(r.arena, &r.terms[i], v)
	}
	return nil
}

func normalize(a *vector.Arena, t *term, v *vector.Vector) normalized {
	v = vector.Flatten(a, v)
	n := normalized{nulls: vector.NilIfNone(v.Nulls)}
	if t.layout == types.BytesLayout {
		n.texts = vector.Values[string](v)
		if n.nulls != nil {
			n.texts = zeroNulls(a.Strings(v.Len), n.texts, n.nulls)
		}
	}
	for part := range keys.WordCount(v.Type) {
		words := keys.Word(a, v, part)
		if t.descending {
			words = complement(vector.Alloc[int64](a, v.Len), words)
		}
		if n.nulls != nil {
			words = zeroNulls(vector.Alloc[int64](a, v.Len), words, n.nulls)
		}
		n.words[part] = words
	}
	return n
}

func complement(out, words []int64) []int64 {
	for i, word := range words {
		out[i] = ^word
	}
	return out
}

func zeroNulls[T any](out, values []T, nulls []bool) []T {
	var zero T
	for i, value := range values {
		if nulls[i] {
			value = zero
		}
		out[i] = value
	}
	return out
}

func nullRanks(a *vector.Arena, t *term, nulls []bool, n int) []int64 {
	ranks := vector.Alloc[int64](a, n)
	for i := range ranks {
		ranks[i] = int64(t.nullRank(nulls != nil && nulls[i]))
	}
	return ranks
}

// assign returns, for each row, how many bounds are not after it.
func (r *ranges) assign(a *vector.Arena, b *vector.Batch) ([]uint32, error) {
	s := spans{
		from: vector.Zeroed[uint32](a, b.Len),
		to:   vector.Fill(vector.Alloc[uint32](a, b.Len), uint32(r.count)),
		open: vector.Sequence(vector.Alloc[uint32](a, b.Len), 0),
	}
	for i := 0; i < len(r.terms) && len(s.open) > 0 && r.count > 0; i++ {
		t := &r.terms[i]
		bounds := &r.bounds[i]
		v, err := b.Columns[t.column].Load()
		if err != nil {
			return nil, err
		}
		values := normalize(a, t, v)
		if values.nulls != nil || bounds.nulls != nil {
			s.narrowByWords(nullRanks(a, t, values.nulls, b.Len), nullRanks(a, t, bounds.nulls, r.count))
		}
		for part := range keys.WordCount(v.Type) {
			s.narrowByWords(values.words[part], bounds.words[part])
		}
		if t.layout == types.BytesLayout {
			s.narrowByTexts(t, values.texts, bounds.texts)
		}
	}
	return s.to, nil
}

// spans has the bounds [from, to) that each row equals so far, and the rows for which there are any.
type spans struct {
	from, to, open []uint32
}

func (s *spans) narrowByWords(words, bounds []int64) {
	open := s.open[:0]
	for _, row := range s.open {
		from := s.from[row]
		word := words[row]
		span := bounds[from:s.to[row]]
		end := countUpTo(span, word)
		s.to[row] = from + uint32(end)
		if end > 0 && span[end-1] == word {
			if span[0] != word {
				s.from[row] = from + uint32(countUpTo(span, word-1))
			}
			open = append(open, row)
		}
	}
	s.open = open
}

// countUpTo returns how many of the sorted words, of which there is at least one, are at most the limit.
func countUpTo(sorted []int64, limit int64) int {
	first := 0
	for n := len(sorted); n > 1; n -= n / 2 {
		first += n / 2 & -vector.Bit(sorted[first+n/2] <= limit) // A branch here would be a coin toss.
	}
	return first + vector.Bit(sorted[first] <= limit)
}

func (s *spans) narrowByTexts(t *term, texts, bounds []string) {
	compare := func(bound, text string) int { return t.directed(strings.Compare(bound, text)) }
	// This takes an equal bound for a lesser one, so a search with it ends past them all.
	pastEqual := func(bound, text string) int { return 2*compare(bound, text) - 1 }
	open := s.open[:0]
	for _, row := range s.open {
		from := s.from[row]
		span := bounds[from:s.to[row]]
		start, found := slices.BinarySearchFunc(span, texts[row], compare)
		equal := 0
		if found {
			equal, _ = slices.BinarySearchFunc(span[start:], texts[row], pastEqual)
			open = append(open, row)
		}
		s.from[row] = from + uint32(start)
		s.to[row] = from + uint32(start+equal)
	}
	s.open = open
}
