package shuffle

import (
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Partitioner says where rows go. Only one goroutine calls it.
type Partitioner interface {
	// Assign returns the partition of each row, in a slice that the next call reuses.
	Assign(b *vector.Batch) ([]uint32, error)
}

// Keys computes the keys from which a partitioner tells where rows go.
type Keys struct {
	evaluators *exec.Evaluators
	arena      *vector.Arena
	partitions []uint32 // of a batch that takes several pieces
}

// NewKeys compiles the keys over batches with the input columns.
func NewKeys(r exec.Resources, input []expr.Column, keys []*expr.Expr) (*Keys, error) {
	evaluators, err := exec.NewEvaluators(keys, input, r.Env)
	return &Keys{evaluators: evaluators, arena: r.NewArena()}, err
}

// A PartitionFunc returns the partitions of n rows that have the keys.
type PartitionFunc func(a *vector.Arena, keys []*vector.Vector, n int) ([]uint32, error)

// Assign returns the partition of each row, in a slice that the next call reuses.
func (k *Keys) Assign(b *vector.Batch, partitionsOf PartitionFunc) (partitions []uint32, err error) {
	k.partitions = k.partitions[:0]
	err = k.evaluators.Each(k.arena, b, func(piece *vector.Batch, keys []*vector.Vector) (err error) {
		partitions, err = partitionsOf(k.arena, keys, piece.Len)
		if piece != b { // The next piece resets the arena, so these are copied out.
			k.partitions = append(k.partitions, partitions...)
			partitions = k.partitions
		}
		return err
	})
	return partitions, err
}

// ByHash sends equal keys to the same partition.
type ByHash struct {
	keys  *Keys
	count int
	seed  uint64
}

// NewByHash returns the partitioner into count partitions by the hash of the keys under the seed.
func NewByHash(r exec.Resources, input []expr.Column, keys []*expr.Expr, count int, seed uint64) (*ByHash, error) {
	compiled, err := NewKeys(r, input, keys)
	return &ByHash{keys: compiled, count: count, seed: seed}, err
}

// Reseed changes the seed and the number of partitions, to split a partition again.
func (h *ByHash) Reseed(count int, seed uint64) {
	h.count = count
	h.seed = seed
}

// Assign implements Partitioner.
func (h *ByHash) Assign(b *vector.Batch) ([]uint32, error) {
	return h.keys.Assign(b, func(a *vector.Arena, columns []*vector.Vector, n int) ([]uint32, error) {
		return keys.Partitions(a, columns, n, h.seed, h.count), nil
	})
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
	return h.keys.Assign(b, func(a *vector.Arena, columns []*vector.Vector, _ int) ([]uint32, error) {
		return sparkhash.Buckets(a, columns, h.count)
	})
}

// RoundRobin sends rows to the partitions in turn.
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
