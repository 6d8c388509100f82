package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// fanOut is how many parts a partition is divided into by hash.
	fanOut = 16
	// dominantPart, after those, is for the rows of a key that dominates the build side.
	dominantPart = fanOut
	// sampleRows is how many build rows are looked at to find such a key.
	sampleRows = 256
)

// A repartition is one level of a grace hash join: both sides of a partition that did not fit, partitioned again.
type repartition struct {
	*spillBuffer
	depth int // makes the seed differ from that of each level above
	keys  [2]*exec.Evaluators
	arena *vector.Arena

	hasDominant  bool
	dominantHash uint64
}

func newRepartition(r exec.Resources, spec *Spec, depth int) (p *repartition, err error) {
	p = &repartition{spillBuffer: newSpillBuffer(r, spec, fanOut+1), depth: depth}
	p.arena = p.resources.NewArena()
	for side, input := range spec.Sides {
		p.keys[side], err = exec.NewEvaluators(input.Keys, input.Columns, r.Env)
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// takeOver writes the rows of the workspace's full table, and the batch that did not fit, and frees the table.
func (p *repartition) takeOver(side int, w *workspace, b *vector.Batch) error {
	if err := w.table.seal(); err != nil {
		return err
	}
	if err := p.findDominant(side, w, b); err != nil {
		return err
	}
	err := w.table.eachBatch(w.arenas[0], func(loaded *vector.Batch) error { return p.write(side, loaded) })
	if err != nil {
		return err
	}
	if err := p.write(side, b); err != nil {
		return err
	}
	return w.free()
}

// findDominant looks for a key that has a quarter of the rows so far. It judges by a sample of the table, or by
// the batch if that has more rows.
func (p *repartition) findDominant(side int, w *workspace, b *vector.Batch) error {
	a := w.arenas[0]
	if err := a.Reset(); err != nil {
		return err
	}
	sample := b
	if w.table.rows >= b.Len {
		sample = w.table.sample(a)
	}
	var hashes []uint64
	err := p.hash(side, sample, func(_ *vector.Batch, some []uint64) error {
		hashes = append(hashes, some...)
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(hashes)
	quarter := len(hashes) / 4
	for i := range len(hashes) - quarter {
		if hashes[i] == hashes[i+quarter] {
			p.hasDominant = true
			p.dominantHash = hashes[i]
			break
		}
	}
	return nil
}

// sample returns sampleRows rows from all over the sealed table, the same ones each time.
func (t *buildTable) sample(a *vector.Arena) *vector.Batch {
	selection := vector.Alloc[uint32](a, sampleRows)
	for i := range selection {
		selection[i] = uint32(keys.Partition(keys.Mix(uint64(i+1)), t.rows))
	}
	sample := t.slice(a, 1, t.rows+1).Select(a, selection)
	return &sample
}

// hash passes the batch to use, piece by piece, with the hashes of its keys.
func (p *repartition) hash(side int, b *vector.Batch, use func(piece *vector.Batch, hashes []uint64) error) error {
	return p.keys[side].Each(p.arena, b, func(piece *vector.Batch, columns []*vector.Vector) error {
		return use(piece, keys.Hash(p.arena, columns, piece.Len, golden+uint64(p.depth)))
	})
}

// write adds each row of the batch to its part.
func (p *repartition) write(side int, b *vector.Batch) error {
	return p.hash(side, b, func(piece *vector.Batch, hashes []uint64) error {
		parts := vector.Alloc[uint32](p.arena, piece.Len)
		for i, hash := range hashes {
			parts[i] = uint32(keys.Partition(hash, fanOut))
			if p.hasDominant && hash == p.dominantHash {
				parts[i] = dominantPart
			}
		}
		return p.add(side, piece, parts)
	})
}
