package sort

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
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
	sample []Sampled
}

// A Sampled is the keys of a row, and how many rows it stands for beside the others of its sample.
type Sampled struct {
	Keys   []types.Value
	Weight float64
}

// NewSampler returns a sampler that keeps the keys of at most size rows.
func NewSampler(r exec.Resources, columns []expr.Column, keys []expr.SortKey, size int) (*Sampler, error) {
	exprs, terms := splitKeys(keys)
	evaluators, err := exec.NewEvaluators(exprs, columns, r.Env)
	if err != nil {
		return nil, err
	}
	bytesPerValue := r.Share / int64(max(size*len(keys), 1))
	return &Sampler{
		account:    r.Account,
		arena:      r.NewArena(),
		evaluators: evaluators,
		keys:       keys,
		terms:      terms,
		size:       size,
		textBytes:  int(min(max(bytesPerValue, minSampledText), maxSampledText)),
	}, nil
}

// Add offers the rows to the sample.
func (s *Sampler) Add(b *vector.Batch) error { return s.evaluators.Each(s.arena, b, s.offer) }

func (s *Sampler) offer(b *vector.Batch, vectors []*vector.Vector) error {
	for row := range b.Len {
		slot := len(s.sample) // Behind s.seen if the budget has refused a row.
		s.seen++
		if slot >= s.size { // Reservoir sampling: the nth row is kept with a chance of size/n.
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
		values[i] = v.Value(row)
		if len(values[i].Str) > s.textBytes {
			values[i].Str = strings.Clone(values[i].Str[:s.textBytes])
		}
	}
	if err := s.account.Reserve(heapBytes(values)); err != nil {
		return err
	}
	if slot == len(s.sample) {
		s.sample = append(s.sample, Sampled{values, 1})
		return nil
	}
	s.account.Release(heapBytes(s.sample[slot].Keys))
	s.sample[slot].Keys = values
	return nil
}

func heapBytes(values []types.Value) int64 {
	bytes := int64(unsafe.Sizeof(values))
	for _, value := range values {
		bytes += int64(unsafe.Sizeof(value)) + int64(len(value.Str))
	}
	return bytes
}

// Sample returns the sample, weighted by the rows that were offered.
func (s *Sampler) Sample() []Sampled {
	sample := slices.Clone(s.sample)
	for i := range sample {
		sample[i].Weight = float64(s.seen) / float64(len(sample))
	}
	return sample
}

// Merge adds the sample of other rows, whole, to a sampler that is offered none itself.
func (s *Sampler) Merge(sample []Sampled) error {
	for _, sampled := range sample {
		if err := s.account.Reserve(heapBytes(sampled.Keys)); err != nil {
			return err
		}
		s.sample = append(s.sample, sampled)
	}
	return nil
}

// Bounds returns the bounds for [NewByRange] of that many partitions, or of fewer if the sample has too few
// distinct keys.
func (s *Sampler) Bounds(partitions int) (bounds [][]types.Value) {
	if len(s.sample) == 0 {
		return nil
	}
	sorted := slices.Clone(s.sample)
	slices.SortStableFunc(sorted, func(a, b Sampled) int { return s.compare(a.Keys, b.Keys) })
	var total float64
	for _, sampled := range sorted {
		total += sampled.Weight
	}
	previous := sorted[0].Keys // A bound must be above it, or its range would be empty.
	at := 0
	var weightBefore float64
	for i := 1; i < partitions; i++ {
		for at < len(sorted)-1 && weightBefore < total*float64(i)/float64(partitions) {
			weightBefore += sorted[at].Weight
			at++
		}
		if s.compare(previous, sorted[at].Keys) < 0 {
			previous = sorted[at].Keys
			bounds = append(bounds, previous)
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
