package shuffle

import (
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/keys"
	"github.com/dovetail/dovetail/internal/sparkhash"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Partitioner says where rows go. Only one goroutine calls it.
type Partitioner interface {
	// Assign returns the partition of each row, in a slice that the next call reuses.
	Assign(b *vector.Batch) ([]uint32, error)
}

// ByHash sends equal keys to the same partition.
type ByHash struct {
	keys  *exec.Evaluators
	arena *vector.Arena
	count int
	seed  uint64
}

// NewByHash returns the partitioner into count partitions by the hash of the keys under the seed.
func NewByHash(r exec.Resources, input []expr.Column, keys []*expr.Expr, count int, seed uint64) (*ByHash, error) {
	evaluators, err := exec.NewEvaluators(keys, input, r.Env)
	return &ByHash{keys: evaluators, arena: r.NewArena(), count: count, seed: seed}, err
}

// Reseed changes the seed and the number of partitions, to split a partition again.
func (h *ByHash) Reseed(count int, seed uint64) { h.count, h.seed = count, seed }

// Assign implements Partitioner.
func (h *ByHash) Assign(b *vector.Batch) ([]uint32, error) {
	if err := h.arena.Reset(); err != nil {
		return nil, err
	}
	columns, err := h.keys.Eval(h.arena, b)
	if err != nil {
		return nil, err
	}
	return keys.Partitions(h.arena, columns, b.Len, h.seed, h.count), nil
}

// ByBucket sends rows to the buckets that Spark would.
type ByBucket struct{ ByHash }

// NewByBucket returns the partitioner into count buckets.
func NewByBucket(r exec.Resources, input []expr.Column, keys []*expr.Expr, count int) (*ByBucket, error) {
	h, err := NewByHash(r, input, keys, count, 0)
	return &ByBucket{*h}, err
}

// Assign implements Partitioner.
func (h *ByBucket) Assign(b *vector.Batch) ([]uint32, error) {
	if err := h.arena.Reset(); err != nil {
		return nil, err
	}
	columns, err := h.keys.Eval(h.arena, b)
	if err != nil {
		return nil, err
	}
	return sparkhash.Buckets(h.arena, columns, h.count)
}

// RoundRobin deals rows out in turn.
type RoundRobin struct {
	Count, Next int
	partitions  []uint32
}

// Assign implements Partitioner.
func (r *RoundRobin) Assign(b *vector.Batch) ([]uint32, error) {
	r.partitions = r.partitions[:0]
	for range b.Len {
		r.Next %= r.Count
		r.partitions = append(r.partitions, uint32(r.Next))
		r.Next++
	}
	return r.partitions, nil
}
