package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/keys"
	"github.com/dovetail/dovetail/internal/vector"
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
	hashes, err := s.hash(side, b)
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	for i, quarter := 0, len(hashes)/4; i+quarter < len(hashes) && !s.hasDominant; i++ {
		s.dominant, s.hasDominant = hashes[i], hashes[i] == hashes[i+quarter]
	}
	return nil
}

func (s *split) hash(side int, b *vector.Batch) ([]uint64, error) {
	if err := s.arena.Reset(); err != nil {
		return nil, err
	}
	columns, err := s.keys[side].Eval(s.arena, b)
	if err != nil {
		return nil, err
	}
	return keys.Hash(s.arena, columns, b.Len, golden+uint64(s.depth)), nil
}

func (s *split) write(side int, b *vector.Batch) error {
	hashes, err := s.hash(side, b)
	if err != nil {
		return err
	}
	parts := vector.Alloc[uint32](s.arena, b.Len)
	for i, hash := range hashes {
		if parts[i] = uint32(keys.Partition(hash, fanOut)); s.hasDominant && hash == s.dominant {
			parts[i] = fanOut
		}
	}
	return s.add(side, b, parts)
}
