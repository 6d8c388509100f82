package join

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Broadcast is one table and index over all of a side, which every worker probes.
//
// If that side returns rows by themselves, the join has one more partition than its probe side:
// the last waits for the others, merges their match flags, and returns those rows.
type Broadcast struct {
	spec  *Spec
	side  int
	table *table
	index index

	probePartitions int
	letGo           func() // of the store, if the rows stay in it

	mu      sync.Mutex
	joiners []*joiner
}

// MaxBroadcastRows is the most rows that can be broadcast.
const MaxBroadcastRows = maxTableRows

// rowsPerBuilder is the least work that is worth another goroutine.
const rowsPerBuilder = 1 << 15

// NewBroadcast builds on the rows of the store, with up to the given number of goroutines.
// It must be closed before the store, and lasts no longer than r.Account.
func NewBroadcast(ctx context.Context, r exec.Resources, spec *Spec, side int, store *shuffle.Store, probePartitions, workers int) (*Broadcast, error) {
	t := newTable(r.Account, &spec.Sides[side])
	b := &Broadcast{spec: spec, side: side, table: t, index: newIndex(r, spec, t, side), probePartitions: probePartitions}
	if err := b.build(ctx, r, store, workers); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close lets go of the store.
func (b *Broadcast) Close() {
	if b.letGo != nil {
		b.letGo()
		b.letGo = nil
	}
}

// HeldBytes returns how much of the store the table keeps in memory.
func (b *Broadcast) HeldBytes() int64 {
	if b.table.inPlace == nil {
		return 0
	}
	return b.table.inPlace.store.Total().Bytes
}

// ComputedText returns the bytes of the table's text if its keys add to that, which no measure of the rows foretells.
func (b *Broadcast) ComputedText() int64 {
	if !b.spec.Sides[b.side].computesText() {
		return 0
	}
	return b.table.textBytes
}

func (b *Broadcast) build(ctx context.Context, r exec.Resources, store *shuffle.Store, workers int) error {
	t, rows := b.table, int(store.Total().Rows)
	if r.LargeTables || isWorthLeaving(store) {
		b.letGo = store.Hold()
	}
	if b.letGo != nil {
		if err := t.leaveIn(store, b.spec); err != nil {
			return err
		}
		r.Events.Add("tables of rows in place")
	}
	if err := t.resize(rows); err != nil {
		return err
	}
	scratch := r
	scratch.Account = r.Account.Sibling()
	defer scratch.Account.Close()
	arenas := make([]*vector.Arena, min(workers, 1+rows/rowsPerBuilder))
	for i := range arenas {
		arenas[i] = scratch.NewArena()
	}
	if err := b.load(ctx, scratch, store, len(arenas)); err != nil {
		return err
	}
	if err := t.seal(); err != nil {
		return err
	}
	if err := b.index.build(ctx, arenas); err != nil {
		return err
	}
	r.Events.Add(b.index.describe() + " tables")
	return nil
}

func (b *Broadcast) load(ctx context.Context, r exec.Resources, store *shuffle.Store, workers int) error {
	var claimed atomic.Int64
	return parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		l, err := newLoader(r, b.table, &b.spec.Sides[b.side])
		if err != nil {
			return err
		}
		part := shuffle.Range{To: store.Partitions(), Piece: worker, Pieces: workers}
		reader := store.NewReader(r)
		return reader.Read(ctx, store, part, func(batch *vector.Batch) error {
			at := int(claimed.Add(int64(batch.Len))) - batch.Len + 1
			if b.table.inPlace != nil {
				copy(b.table.inPlace.addrs[at:], reader.Addrs())
			}
			return l.each(batch, func(piece *vector.Batch) error {
				first := at
				at += piece.Len
				return l.put(first, 0, piece.Len)
			})
		})
	})
}

// NewProbe returns one worker's operator over the other side. If there is a last partition, the account must
// stay open until that has run. It calls awaitOthers, which returns once no other can be probed any more.
func (b *Broadcast) NewProbe(r exec.Resources, input exec.Source, awaitOthers func(context.Context) error) (exec.Operator, error) {
	j, err := newJoiner(r, b.spec, b.table, b.side, b.index.newFinder(r))
	if err != nil {
		return nil, err
	}
	j.output.coded = true
	if err := j.begin(b.spec.wholeDuty(b.side)); err != nil {
		return nil, err
	}
	if j.duty.table != NoRows {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.joiners = append(b.joiners, j)
	}
	return &broadcastProbe{shared: b, joiner: j, input: input, awaitOthers: awaitOthers}, nil
}

type broadcastProbe struct {
	exec.NopCloser
	shared *Broadcast
	joiner *joiner
	input  exec.Source
	stop   exec.Stop

	awaitOthers func(context.Context) error
}

func (p *broadcastProbe) Run(ctx context.Context, partition int, emit vector.Emit) error {
	b := p.shared
	if partition == b.probePartitions {
		return p.finish(ctx, emit)
	}
	if b.spec.NullAware && b.table.columns[b.table.compared[0]].hasNulls {
		return nil
	}
	return probeAll(ctx, p.joiner, sourceOf(p.input, partition), &p.stop, emit)
}

func (p *broadcastProbe) finish(ctx context.Context, emit vector.Emit) error {
	b := p.shared
	if err := p.awaitOthers(ctx); err != nil {
		return err
	}
	b.mu.Lock()
	for _, other := range b.joiners {
		for row, matched := range other.tableMatched {
			if matched {
				p.joiner.tableMatched[row] = true
			}
		}
	}
	b.mu.Unlock()
	return p.joiner.finish(ctx, emit)
}
