package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A spillBuffer holds rows of both sides that a worker cannot join yet. They are in shuffle stores, so they spill
// when memory is short. All of one side is added, then all of the other, and then they are read.
type spillBuffer struct {
	resources exec.Resources // with an account that lasts only as long as the buffer
	spec      *Spec
	parts     int

	stores  [2]*shuffle.Store // nil for a side with no rows
	readers [2]*shuffle.Reader
	writer  *shuffle.Writer // of the side that is being added
}

func newSpillBuffer(r exec.Resources, spec *Spec, parts int) *spillBuffer {
	r.Account = r.Account.Sibling()
	r.Share /= 8 // for the writer's open pages, beside a table that may be full
	return &spillBuffer{resources: r, spec: spec, parts: parts}
}

// add puts each row of the batch in its part. With nil parts all go to the first.
func (s *spillBuffer) add(side int, b *vector.Batch, parts []uint32) error {
	if s.stores[side] == nil {
		if err := s.startWriting(side); err != nil {
			return err
		}
	}
	return s.writer.Write(b, parts)
}

func (s *spillBuffer) startWriting(side int) (err error) {
	s.endWriting()
	r := s.resources
	store := shuffle.NewStore(s.spec.Sides[side].Columns, s.parts, r.Account, r.Spill)
	s.stores[side] = store
	s.readers[side] = store.NewReader(r)
	s.writer, err = store.NewWriter(r)
	return err
}

func (s *spillBuffer) endWriting() {
	if s.writer != nil {
		s.writer.Close()
		s.writer = nil
	}
}

// sources returns both sides of a part.
func (s *spillBuffer) sources(part int) (sources [2]source) {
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

func (s *spillBuffer) release(part int) {
	for _, store := range s.stores {
		if store != nil {
			store.Release(part)
		}
	}
}

func (s *spillBuffer) close() {
	s.endWriting()
	for _, store := range s.stores {
		if store != nil {
			store.Close()
		}
	}
	s.resources.Account.Close()
}
