package agg

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// New returns the aggregate of the input.
func New(r exec.Resources, spec Spec, input exec.Input) (exec.Operator, error) {
	if spec.Output == Partial {
		return newPartial(r, spec, input)
	}
	return newComplete(r, spec, input)
}

// A grouper puts batches into a table and takes groups out: what both operators have in common.
type grouper struct {
	exec.NopCloser
	exec.Resources
	input exec.Input
	feed  *feed
	table *groupTable
	keyed bool

	// evict sends the table's groups on as states. The grouper then empties the table.
	evict func() error
	// absorbed counts the rows that went into the table's present groups.
	absorbed int

	feedArena, scratch, outArena *vector.Arena // of a batch, of a part of it, and of an emitted batch
	restKeys, out                []*vector.Vector
	outCutter                    expr.Cutter // Results can be far larger than states.
	outBatch                     vector.Batch
}

func newGrouper(r exec.Resources, spec Spec, input exec.Input, limit int64) (*grouper, error) {
	table := newGroupTable(r, spec, limit)
	feed, err := newFeed(spec, input.Columns, r.Env)
	return &grouper{
		Resources: r,
		input:     input,
		feed:      feed,
		table:     table,
		keyed:     len(spec.Keys) > 0,
		feedArena: r.NewArena(),
		scratch:   r.NewArena(),
		outArena:  r.NewArena(),
		outCutter: expr.NewCutter(r.Env).OfAtMost(r.BatchRows),
	}, err
}

// A taker deals with the rows of a batch from the given one on, whose keys it gets, and returns how many it took.
type taker func(f *feed, b *vector.Batch, keys []*vector.Vector, from int) (int, error)

// consume offers the batch to take until no row is left.
func (g *grouper) consume(f *feed, b *vector.Batch, take taker) (err error) {
	defer func() {
		if err != nil {
			g.table.free() // It may point into the batch.
		}
	}()
	return f.each(g.feedArena, b, func(piece *vector.Batch) error {
		for from := 0; from < piece.Len; {
			if err := g.reset(g.scratch); err != nil {
				return err
			}
			g.restKeys = sliceAll(g.scratch, g.restKeys[:0], f.keyValues, from, piece.Len)
			taken, err := take(f, piece, g.restKeys, from)
			if err != nil {
				return err
			}
			from += taken
		}
		return g.reset(g.feedArena) // The feed's own reset could not evict the table.
	})
}

// reset resets an arena, at the table's expense if the budget cannot hold both.
func (g *grouper) reset(a *vector.Arena) error {
	refusal := a.Reset()
	if err := g.evictIfRefused(refusal); err != nil || refusal == nil {
		return err
	}
	return a.Reset()
}

// evictIfRefused answers a refusal of memory by evicting and freeing the table. It returns any other error.
func (g *grouper) evictIfRefused(err error) error {
	if err == nil || !memory.IsExceeded(err) || g.table.groups() <= 1 {
		return err
	}
	if _, isIncomplete := errors.AsType[*aggregate.Incomplete](err); isIncomplete {
		return err
	}
	err = g.evict()
	g.table.free()
	g.absorbed = 0
	return err
}

// absorb is the taker that adds rows to the table until it is full, and then evicts it.
func (g *grouper) absorb(f *feed, b *vector.Batch, keys []*vector.Vector, from int) (taken int, err error) {
	var groups []uint32
	if g.keyed {
		groups, err = g.table.find(g.scratch, keys)
		taken = len(groups)
	} else {
		err = g.table.addOnlyGroup()
		taken = b.Len
	}
	if err != nil {
		return 0, err
	}
	if taken > 0 {
		g.table.add(g.scratch, f, from, from+taken, groups)
	}
	g.absorbed += taken
	if from+taken == b.Len {
		return taken, g.evictIfRefused(g.table.keep())
	}
	err = g.evict()
	g.clear()
	return taken, err
}

func (g *grouper) clear() {
	g.table.clear()
	g.absorbed = 0
}

// emitGroups emits every group of the table.
func (g *grouper) emitGroups(output Output, emit vector.Emit) error {
	const first = aggregate.FirstGroup
	var rows int
	compute := func(from, to int) (err error) {
		rows = to - from
		g.out, err = g.table.columns(g.outArena, g.out[:0], output, first+from, first+to)
		return err
	}
	use := func(int) error { return g.emitColumns(g.outArena, g.out, rows, emit) }
	return g.outCutter.EachRange(g.outArena, g.table.index.next-first, compute, use)
}

// emitColumns emits n rows, in as many batches as their text needs.
func (g *grouper) emitColumns(a *vector.Arena, columns []*vector.Vector, n int, emit vector.Emit) error {
	sizes := textSizes(a, columns, n)
	for from := 0; from < n; {
		to := n
		if sizes != nil {
			to = from + fittingRows(sizes[from:])
		}
		g.outBatch = vector.Batch{Len: to - from, Columns: a.Columns(len(columns))}
		for i, v := range columns {
			g.outBatch.Columns[i] = v.Slice(a, from, to)
		}
		if err := emit(&g.outBatch); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// textSizes returns the bytes of text in each row, or nil if no column is text.
func textSizes(a *vector.Arena, columns []*vector.Vector, n int) (sizes []int) {
	for _, v := range columns {
		if !v.Type.IsVariableWidth() {
			continue
		}
		if sizes == nil {
			sizes = vector.Zeroed[int](a, n)
		}
		for i, text := range vector.Values[string](vector.Flatten(a, v)) {
			sizes[i] += len(text)
		}
	}
	return sizes
}

// fittingRows returns how many of the rows make a batch.
func fittingRows(sizes []int) int {
	bytes := 0
	for i, size := range sizes {
		bytes += size
		if bytes > vector.BatchBytes {
			return max(i, 1)
		}
	}
	return len(sizes)
}

func sliceAll(a *vector.Arena, into, columns []*vector.Vector, from, to int) []*vector.Vector {
	for _, v := range columns {
		into = append(into, v.Slice(a, from, to))
	}
	return into
}
