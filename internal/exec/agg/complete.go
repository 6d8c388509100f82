package agg

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// One part in writerParts of the share is for the open pages of a spill, and the rest for the table.
	writerParts = 4

	// A spill has as many partitions as can have a page of spillPageBytes, within bounds.
	spillPageBytes       = 4 << 10
	minFanOut, maxFanOut = 4, 128

	// spillSeed, plus the depth, differs from the seed of every other operator that the rows came through.
	spillSeed = 0x61676700

	// A table of more than minGuardedBytes holds back half as much again, up to maxReserveBytes.
	// Otherwise it could take the budget's last bytes, and leave none to be evicted with.
	minGuardedBytes = 64 << 10
	maxReserveBytes = 2 << 20
)

// A complete aggregate returns each group of a partition once.
type complete struct {
	*grouper
	output   Output
	merging  Spec // of evicted groups
	reserved int64

	// The present pass over rows.
	ctx   context.Context // Evictions happen inside the input's calls to emit.
	depth int
	spill *overflow // nil until the table is first evicted

	// What every spill uses, made for the first.
	mergeFeed   *feed
	partitioner *shuffle.ByHash
	reader      *shuffle.Reader
}

// An overflow is the evicted groups of one pass. Its own account takes the writer's arena with it.
type overflow struct {
	account *memory.Account
	store   *shuffle.Store
	writer  *shuffle.Writer
}

func newComplete(r exec.Resources, spec Spec, input exec.Input) (exec.Operator, error) {
	g, err := newGrouper(r, spec, input, r.Share-r.Share/writerParts)
	if err != nil {
		return nil, err
	}
	c := &complete{grouper: g, output: spec.Output, merging: spec.overEvicted()}
	g.evict = c.spillGroups
	return c, nil
}

// Run implements exec.Operator.
func (c *complete) Run(ctx context.Context, partition int, emit vector.Emit) error {
	c.ctx = ctx
	rows := func(to vector.Emit) error { return c.input.Run(ctx, partition, to) }
	return c.aggregate(rows, c.feed, 0, cancellable(ctx, emit))
}

// aggregate emits the groups of the rows, which have been spilled depth times.
func (c *complete) aggregate(rows func(vector.Emit) error, f *feed, depth int, emit vector.Emit) error {
	c.depth = depth
	err := c.pass(rows, f, emit)
	spilled := c.spill
	c.spill = nil
	c.clear()
	c.release()
	if spilled == nil {
		return err
	}
	defer spilled.close()
	if err != nil {
		return err
	}
	spilled.writer.Close()
	for partition := range spilled.store.Partitions() {
		rows := func(to vector.Emit) error {
			defer spilled.store.Release(partition)
			return c.reader.Read(c.ctx, spilled.store, shuffle.Whole(partition), to)
		}
		if err := c.aggregate(rows, c.mergeFeed, depth+1, emit); err != nil {
			return err
		}
	}
	return nil
}

// pass emits the groups of the rows if they all fit in the table, and otherwise spills them all.
func (c *complete) pass(rows func(vector.Emit) error, f *feed, emit vector.Emit) error {
	err := rows(func(b *vector.Batch) error {
		if err := c.consume(f, b, c.absorb); err != nil {
			return err
		}
		return c.evictIfRefused(c.reserve())
	})
	if err == nil && !c.keyed {
		err = c.table.addOnlyGroup()
	}
	if err != nil {
		return err
	}
	if c.spill != nil {
		return c.spillGroups()
	}
	c.release()
	return c.emitGroups(c.output, emit)
}

func (c *complete) reserve() error {
	used := c.table.quota.Used()
	more := min(used/2, maxReserveBytes) - c.reserved
	if used <= minGuardedBytes || more <= 0 || c.table.groups() <= 1 {
		return nil
	}
	if err := c.Account.Reserve(more); err != nil {
		return err
	}
	c.reserved += more
	return nil
}

func (c *complete) release() {
	if c.reserved > 0 {
		c.Account.Release(c.reserved)
		c.reserved = 0
	}
}

func (c *complete) spillGroups() error {
	c.release()
	if c.spill == nil {
		if err := c.startSpill(); err != nil {
			return err
		}
	}
	return c.emitGroups(States, cancellable(c.ctx, func(b *vector.Batch) error {
		partitions, err := c.partitioner.Assign(b)
		if err != nil {
			return err
		}
		return c.spill.writer.Write(b, partitions)
	}))
}

// startSpill makes the store for the groups that this pass evicts.
func (c *complete) startSpill() (err error) {
	r := c.Resources
	budget := r.Account.Budget()
	r.Account = budget.NewAccount("the groups that an aggregate spills")
	// The budget may have refused before the share was used up, so the table's size bounds the writer's too.
	r.Share = min(r.Share, 2*c.table.quota.Used(), budget.Limit()/2) / writerParts
	fanOut := int(min(max(r.Share/spillPageBytes, minFanOut), maxFanOut))
	store := shuffle.NewStore(c.merging.Columns(), fanOut, r.Account, r.Spill)
	c.spill = &overflow{account: r.Account, store: store}
	c.spill.writer, err = store.NewWriter(r)
	if err != nil {
		return err
	}
	if c.reader == nil {
		if err := c.prepareMerging(store); err != nil {
			return err
		}
	}
	c.partitioner.Reseed(fanOut, spillSeed+uint64(c.depth))
	return nil
}

// prepareMerging makes what every spill uses, from the store of the first.
func (c *complete) prepareMerging(store *shuffle.Store) (err error) {
	c.mergeFeed, err = newFeed(c.merging, store.Columns(), c.Env)
	if err != nil {
		return err
	}
	c.partitioner, err = shuffle.NewByHash(c.Resources, store.Columns(), c.merging.keyExprs(), store.Partitions(), 0)
	if err != nil {
		return err
	}
	c.reader = store.NewReader(c.Resources)
	return nil
}

func (o *overflow) close() {
	if o.writer != nil {
		o.writer.Close()
	}
	o.store.Close()
	o.account.Close()
}
