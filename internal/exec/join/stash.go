package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A stash holds rows of both sides that a worker cannot join yet, where they can spill.
// All of one side is added, then all of the other, and then they are read.
type stash struct {
	resources exec.Resources // with an account that lasts only as long as the stash
	spec      *Spec
	parts     int

	stores  [2]*shuffle.Store
	readers [2]*shuffle.Reader
	writer  *shuffle.Writer
}

func newStash(r exec.Resources, spec *Spec, parts int) *stash {
	r.Account, r.Share = r.Account.Sibling(), r.Share/8
	return &stash{resources: r, spec: spec, parts: parts}
}

// add puts each row of the batch in its part. With nil parts all go to the first.
func (s *stash) add(side int, b *vector.Batch, parts []uint32) (err error) {
	if s.stores[side] == nil {
		s.endWriting()
		r := s.resources
		s.stores[side] = shuffle.NewStore(s.spec.Sides[side].Columns, s.parts, r.Account, r.Spill)
		s.readers[side] = s.stores[side].NewReader(r)
		if s.writer, err = s.stores[side].NewWriter(r); err != nil {
			return err
		}
	}
	return s.writer.Write(b, parts)
}

func (s *stash) endWriting() {
	if s.writer != nil {
		s.writer.Close()
		s.writer = nil
	}
}

// sources returns both sides of a part.
func (s *stash) sources(part int) (sources [2]source) {
	s.endWriting()
	for side, store := range s.stores {
		sources[side] = source{sized: true, run: func(context.Context, vector.Emit) error { return nil }}
		if store != nil {
			sources[side].size = store.Size(part)
			sources[side].run = func(ctx context.Context, emit vector.Emit) error {
				return s.readers[side].Read(ctx, store, shuffle.Whole(part), emit)
			}
		}
	}
	return sources
}

func (s *stash) release(part int) {
	for _, store := range s.stores {
		if store != nil {
			store.Release(part)
		}
	}
}

func (s *stash) close() {
	s.endWriting()
	for _, store := range s.stores {
		if store != nil {
			store.Close()
		}
	}
	s.resources.Account.Close()
}
