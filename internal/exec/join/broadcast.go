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

// A Broadcast is one table and index over all of the build side, which every worker probes.
//
// If the build side returns rows by themselves, the join has one more partition than its probe side:
// the last waits for the others, merges their match flags, and returns those rows.
type Broadcast struct {
	spec      *Spec
	buildSide int
	table     *buildTable
	index     index

	probePartitions int
	releaseStore    func() // ends the hold on the store, if the rows stay in it

	mu      sync.Mutex
	joiners []*joiner // those whose match flags the last partition merges
}

// MaxBroadcastRows is the most rows that can be broadcast.
const MaxBroadcastRows = maxTableRows

// rowsPerBuilder is the least work that is worth another goroutine.
const rowsPerBuilder = 1 << 15

// NewBroadcast builds on the rows of the store, with up to the given number of goroutines.
// It must be closed before the store, and lasts no longer than r.Account.
func NewBroadcast(
	ctx context.Context, r exec.Resources, spec *Spec, buildSide int, store *shuffle.Store,
	probePartitions, workers int,
) (*Broadcast, error) {
	t := newBuildTable(r.Account, &spec.Sides[buildSide])
	b := &Broadcast{
		spec:            spec,
		buildSide:       buildSide,
		table:           t,
		index:           newIndex(r, spec, t, buildSide),
		probePartitions: probePartitions,
	}
	if err := b.build(ctx, r, store, workers); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the hold on the store.
func (b *Broadcast) Close() {
	if b.releaseStore != nil {
		b.releaseStore()
		b.releaseStore = nil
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
	if !b.spec.Sides[b.buildSide].computesText() {
		return 0
	}
	return b.table.textBytes
}

func (b *Broadcast) build(ctx context.Context, r exec.Resources, store *shuffle.Store, workers int) error {
	if err := b.tryInPlace(r, store); err != nil {
		return err
	}
	rows := int(store.Total().Rows)
	if err := b.table.resize(rows); err != nil {
		return err
	}

	// What only the building needs is charged to an account that ends with it.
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
	if err := b.table.seal(); err != nil {
		return err
	}
	if err := b.index.build(ctx, arenas); err != nil {
		return err
	}
	r.Events.Add(b.index.describe() + " tables")
	return nil
}

// tryInPlace makes the table leave its rows in the store, if that pays and the store can keep them in memory.
func (b *Broadcast) tryInPlace(r exec.Resources, store *shuffle.Store) error {
	if !r.LargeTables && !isWorthLeaving(store) {
		return nil
	}
	b.releaseStore = store.Hold()
	if b.releaseStore == nil {
		return nil
	}
	if err := b.table.leaveIn(store, b.spec); err != nil {
		return err
	}
	r.Events.Add("tables of rows in place")
	return nil
}

// load fills the table, which has its full size already. Each worker reads a piece of every partition,
// and claims a range of build rows for each batch.
func (b *Broadcast) load(ctx context.Context, r exec.Resources, store *shuffle.Store, workers int) error {
	var claimed atomic.Int64
	return parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		l, err := newLoader(r, b.table, &b.spec.Sides[b.buildSide])
		if err != nil {
			return err
		}
		part := shuffle.Range{To: store.Partitions(), Piece: worker, Pieces: workers}
		reader := store.NewReader(r)
		return reader.Read(ctx, store, part, func(batch *vector.Batch) error {
			lastRow := int(claimed.Add(int64(batch.Len)))
			nextRow := lastRow - batch.Len + 1
			if b.table.inPlace != nil {
				copy(b.table.inPlace.addrs[nextRow:], reader.Addrs())
			}
			return l.each(batch, func(piece *vector.Batch) error {
				firstRow := nextRow
				nextRow += piece.Len
				return l.put(firstRow, 0, piece.Len)
			})
		})
	})
}

// NewProbe returns one worker's operator over the probe side. If the join has the extra partition, r.Account must
// stay open until that has run. That partition calls awaitOthers, which returns once all probing is over.
func (b *Broadcast) NewProbe(
	r exec.Resources, input exec.Source, awaitOthers func(context.Context) error,
) (exec.Operator, error) {
	j, err := newJoiner(r, b.spec, b.table, b.buildSide, b.index.newFinder(r))
	if err != nil {
		return nil, err
	}
	j.output.coded = true
	if err := j.begin(b.spec.wholePass(b.buildSide)); err != nil {
		return nil, err
	}
	if j.pass.build != NoRows {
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

// Run implements exec.Operator.
func (p *broadcastProbe) Run(ctx context.Context, partition int, emit vector.Emit) error {
	b := p.shared
	if partition == b.probePartitions {
		return p.finish(ctx, emit)
	}
	if b.spec.NullAware && b.table.columns[b.table.compared[0]].hasNulls {
		return nil // NOT IN is true of no row if the list has a NULL.
	}
	return p.joiner.probeAll(ctx, sourceOf(p.input, partition), &p.stop, emit)
}

// finish emits the build rows that are returned by themselves.
func (p *broadcastProbe) finish(ctx context.Context, emit vector.Emit) error {
	if err := p.awaitOthers(ctx); err != nil {
		return err
	}
	p.shared.mergeMatched(p.joiner.buildMatched)
	return p.joiner.finish(ctx, emit)
}

// mergeMatched flags the build rows that any worker has matched.
func (b *Broadcast) mergeMatched(into []bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.joiners {
		for row, matched := range j.buildMatched {
			if matched {
				into[row] = true
			}
		}
	}
}
