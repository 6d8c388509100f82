package agg

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// maxPartialBytes is about one core's part of the last-level cache. A larger table would miss
	// the cache for each row, which costs more than the exchange that it saves.
	maxPartialBytes = 8 << 20

	// A full table was not worth its hashing if it has more groups than this for each 100 rows.
	// Then passFactor times as many rows pass by it, before it is tried again.
	maxGroupsPercent = 80
	passFactor       = 16
)

// A partial aggregate shrinks what goes into an exchange, as far as that is cheap.
type partial struct {
	*grouper
	emit    vector.Emit
	passing int // rows yet to pass by the table
}

func newPartial(r exec.Resources, spec Spec, input exec.Input) (exec.Operator, error) {
	g, err := newGrouper(r, spec, input, min(r.Share, maxPartialBytes))
	if err != nil {
		return nil, err
	}
	p := &partial{grouper: g}
	g.evict = p.emitFull
	return p, nil
}

// Run implements exec.Operator.
func (p *partial) Run(ctx context.Context, partition int, emit vector.Emit) error {
	p.emit = emit
	return p.input.Run(ctx, partition, func(b *vector.Batch) error { return p.consume(p.feed, b, p.take) })
}

// Flush implements exec.Flusher.
func (p *partial) Flush(ctx context.Context, emit vector.Emit) error {
	defer p.table.free()
	p.absorbed = 0
	return p.emitGroups(Partial, cancellable(ctx, emit))
}

func (p *partial) emitFull() error {
	if p.table.groups()*100 > p.absorbed*maxGroupsPercent {
		p.passing = p.absorbed * passFactor
	}
	return p.emitGroups(Partial, p.emit)
}

// take is a taker. While rows are passing, it makes each a group of its own and emits it at once.
func (p *partial) take(f *feed, b *vector.Batch, keys []*vector.Vector, from int) (int, error) {
	if p.passing <= 0 {
		return p.absorb(f, b, keys, from)
	}
	a := p.scratch
	t := p.table
	n, err := t.makeRoom(min(b.Len-from, p.BatchRows))
	if err != nil {
		return 0, err
	}
	groups := vector.Sequence(vector.Alloc[uint32](a, n), aggregate.FirstGroup)
	t.add(a, f, from, from+n, groups)
	defer t.clearStates(aggregate.FirstGroup + n)
	p.passing -= n
	p.out = t.appendStates(a, sliceAll(a, p.out[:0], keys, 0, n), aggregate.FirstGroup, aggregate.FirstGroup+n)
	return n, p.emitColumns(a, p.out, n, p.emit)
}

// cancellable returns an emit that fails once the context is done.
func cancellable(ctx context.Context, emit vector.Emit) vector.Emit {
	return func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(b)
	}
}
