package sort

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/keys"
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A sampled string is cut to what the share allows, within these lengths. Any string makes a
// correct bound, so that can only cost balance.
const (
	minSampledText = 32
	maxSampledText = 4096
)

// A Sampler keeps an even sample of the keys that it is given, to cut them into ranges of about equal size.
// The same rows in the same order give the same sample.
type Sampler struct {
	account    *memory.Account
	arena      *vector.Arena
	evaluators *exec.Evaluators
	keys       []expr.SortKey
	terms      []term
	size       int
	textBytes  int

	seen   int
	sample [][]types.Value
}

// NewSampler returns a sampler that keeps the keys of at most size rows.
func NewSampler(r exec.Resources, columns []expr.Column, keys []expr.SortKey, size int) (*Sampler, error) {
	evaluators, terms, err := compileKeys(r, columns, keys)
	if err != nil {
		return nil, err
	}
	return &Sampler{
		account: r.Account, arena: r.NewArena(), evaluators: evaluators, keys: keys, terms: terms, size: size,
		textBytes: int(min(max(r.Share/int64(max(size*len(keys), 1)), minSampledText), maxSampledText)),
	}, nil
}

// Add offers the rows to the sample.
func (s *Sampler) Add(b *vector.Batch) error {
	if err := s.arena.Reset(); err != nil {
		return err
	}
	vectors, err := s.evaluators.Eval(s.arena, b)
	if err != nil {
		return err
	}
	for row := range b.Len {
		slot := len(s.sample)         // Behind s.seen if the budget has refused a row.
		if s.seen++; slot >= s.size { // Reservoir sampling: the nth row is kept with a chance of size/n.
			slot = keys.Partition(keys.Mix(uint64(s.seen)), s.seen)
		}
		if slot < s.size {
			if err := s.keep(slot, vectors, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sampler) keep(slot int, vectors []*vector.Vector, row int) error {
	values := make([]types.Value, len(vectors))
	for i, v := range vectors {
		if values[i] = v.Value(row); len(values[i].Str) > s.textBytes {
			values[i].Str = strings.Clone(values[i].Str[:s.textBytes])
		}
	}
	if err := s.account.Reserve(heapBytes(values)); err != nil {
		return err
	}
	if slot == len(s.sample) {
		s.sample = append(s.sample, values)
		return nil
	}
	s.account.Release(heapBytes(s.sample[slot]))
	s.sample[slot] = values
	return nil
}

func heapBytes(values []types.Value) int64 {
	bytes := int64(unsafe.Sizeof(values))
	for _, value := range values {
		bytes += int64(unsafe.Sizeof(value)) + int64(len(value.Str))
	}
	return bytes
}

// Bounds returns the bounds for [NewByRange] of that many partitions, or of fewer if the sample has too few distinct keys.
func (s *Sampler) Bounds(partitions int) [][]types.Value {
	sorted := slices.SortedStableFunc(slices.Values(s.sample), s.compare)
	partitions = min(partitions, len(sorted))
	var bounds [][]types.Value
	for i, last := 1, 0; i < partitions; i++ {
		if at := i * len(sorted) / partitions; s.compare(sorted[last], sorted[at]) < 0 {
			bounds, last = append(bounds, sorted[at]), at
		}
	}
	return bounds
}

func (s *Sampler) compare(a, b []types.Value) int {
	for i := range s.terms {
		t := &s.terms[i]
		c := t.nullRank(a[i].Null) - t.nullRank(b[i].Null)
		if !a[i].Null && !b[i].Null {
			c = t.directed(types.Compare(s.keys[i].Expr.Type, a[i], b[i]))
		}
		if c != 0 {
			return c
		}
	}
	return 0
}
