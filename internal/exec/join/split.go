package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A split is both sides of a partition, partitioned again.
type split struct {
	*stash
	depth int
	keys  [2]*exec.Evaluators
	arena *vector.Arena

	dominant    uint64 // the hash of the key that is set apart
	hasDominant bool
}

func newSplit(r exec.Resources, spec *Spec, depth int) (s *split, err error) {
	s = &split{stash: newStash(r, spec, fanOut+1), depth: depth}
	s.arena = s.resources.NewArena()
	for side, input := range spec.Sides {
		if s.keys[side], err = exec.NewEvaluators(input.Keys, input.Columns, r.Env); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// start moves the rows of the full table, and the batch that did not fit, into the split.
func (s *split) start(side int, w *workspace, b *vector.Batch) error {
	if err := w.table.seal(); err != nil {
		return err
	}
	if err := s.findDominant(side, w, b); err != nil {
		return err
	}
	if err := w.table.eachBatch(w.arenas[0], func(b *vector.Batch) error { return s.write(side, b) }); err != nil {
		return err
	}
	if err := s.write(side, b); err != nil {
		return err
	}
	return w.free()
}

// findDominant looks for a key that has a quarter of a sample of the rows so far. No seed would split it.
func (s *split) findDominant(side int, w *workspace, b *vector.Batch) error {
	const sampleRows = 256
	a := w.arenas[0]
	if err := a.Reset(); err != nil {
		return err
	}
	if rows := w.table.rows; rows >= b.Len {
		picks := vector.Alloc[uint32](a, sampleRows)
		for i := range picks {
			picks[i] = uint32(keys.Partition(keys.Mix(uint64(i+1)), rows))
		}
		sample := w.table.slice(a, 1, rows+1).Select(a, picks)
		b = &sample
	}
	var hashes []uint64
	err := s.hash(side, b, func(_ *vector.Batch, some []uint64) error {
		hashes = append(hashes, some...)
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	for i, quarter := 0, len(hashes)/4; i+quarter < len(hashes) && !s.hasDominant; i++ {
		s.dominant, s.hasDominant = hashes[i], hashes[i] == hashes[i+quarter]
	}
	return nil
}

// hash passes the batch to use, piece by piece, with the hashes of its keys.
func (s *split) hash(side int, b *vector.Batch, use func(piece *vector.Batch, hashes []uint64) error) error {
	return s.keys[side].Each(s.arena, b, func(piece *vector.Batch, columns []*vector.Vector) error {
		return use(piece, keys.Hash(s.arena, columns, piece.Len, golden+uint64(s.depth)))
	})
}

func (s *split) write(side int, b *vector.Batch) error {
	return s.hash(side, b, func(piece *vector.Batch, hashes []uint64) error {
		parts := vector.Alloc[uint32](s.arena, piece.Len)
		for i, hash := range hashes {
			parts[i] = uint32(keys.Partition(hash, fanOut))
			if s.hasDominant && hash == s.dominant {
				parts[i] = fanOut
			}
		}
		return s.add(side, piece, parts)
	})
}
