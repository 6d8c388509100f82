package join

import (
	"context"
	"iter"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// GroupLimits bound the rows of one key that a merge join buffers.
type GroupLimits struct {
	InMemory int // past this many they leave the table, for pages that can spill
	Spill    int // and each time those hold this many, they do
}

// A Merge is a sort-merge join of partitions that are sorted by their keys, ascending with NULLs first.
//
// One side is streamed, as the probe side. The other is buffered: the build table is a window of its rows, about a
// batch long, that holds only whole groups of equal keys. A group that is too large for a window goes to a
// spillBuffer, along with the streamed rows that have its key, and the two are joined block by block.
//
// This file streams, and mergewindow.go fills the window.
type Merge struct {
	exec.NopCloser

	resources exec.Resources
	spec      *Spec
	inputs    [2]exec.Source
	buffered  int // the side
	limits    GroupLimits

	window     *buildTable
	windowKeys orderedKeys
	keyArena   *vector.Arena
	loader     *loader
	chains     chains // one for each group of the window
	joiner     *joiner
	cursor     int      // the first row of the window that streamed rows have not passed
	heads      []uint32 // what the joiner's finder returns

	// The buffered side's next batch is in the loader, and its rows from unread on are in no window yet.
	pull        func() (*vector.Batch, error, bool)
	pending     *vector.Batch // nil at the end of the side
	pendingKeys orderedKeys
	unread      int

	streamedKeys orderedKeys
	streamArena  *vector.Arena

	// While there is a large group, the window has just one of its rows, for the key.
	largeGroup *spillBuffer
	unspilled  int       // its rows since it was last made to spill
	blocks     localJoin // joins it
}

// NewMerge returns the operator. Both inputs must be partitioned alike by their keys.
func NewMerge(
	r exec.Resources, spec *Spec, inputs [2]exec.Source, buffered int, limits GroupLimits,
) (m *Merge, err error) {
	spec = new(*spec)
	m = &Merge{
		resources:   r,
		spec:        spec,
		inputs:      inputs,
		buffered:    buffered,
		limits:      limits,
		window:      newBuildTable(r.Account, &spec.Sides[buffered]),
		keyArena:    r.NewArena(),
		streamArena: r.NewArena(),
		blocks:      localJoin{resources: r, spec: spec.withoutKeys()},
	}
	m.loader, err = newLoader(r, m.window, &spec.Sides[buffered])
	if err != nil {
		return nil, err
	}
	// The merge itself finds each streamed row's group, so there is nothing left to look up.
	lookup := func(*vector.Arena, []*vector.Vector, int) []uint32 { return m.heads }
	m.joiner, err = newJoiner(r, spec, m.window, buffered, newChainFinder(r, &m.chains, lookup, nil))
	return m, err
}

// withoutKeys returns the join of rows whose keys are known to be equal.
func (s *Spec) withoutKeys() *Spec {
	rest := *s
	rest.Sides[0].Keys = nil
	rest.Sides[1].Keys = nil
	rest.NullSafe = nil
	return &rest
}

// Run implements exec.Operator.
func (m *Merge) Run(ctx context.Context, partition int, emit vector.Emit) error {
	m.spec.enter(partition)
	m.blocks.spec.enter(partition)

	// Operators push, and a merge must take from two at its own pace. So the buffered side runs as a coroutine.
	pull, stop := iter.Pull2(m.bufferedBatches(ctx, partition))
	defer stop()
	defer m.dropLargeGroup()
	m.pull = pull
	if err := m.pullPending(); err != nil {
		return err
	}
	if err := m.fillWindow(); err != nil {
		return err
	}

	stream := func(b *vector.Batch, keys []*vector.Vector) error { return m.stream(ctx, b, keys, emit) }
	err := m.inputs[1-m.buffered].Run(ctx, partition, func(b *vector.Batch) error {
		return m.joiner.compared.Each(m.streamArena, b, stream)
	})
	if err != nil {
		return err
	}
	return m.drain(ctx, emit)
}

// drain emits what the buffered side still has to return once the streamed side has ended.
func (m *Merge) drain(ctx context.Context, emit vector.Emit) error {
	for m.window.rows > 0 {
		if m.spec.returns(m.buffered) == NoRows {
			m.pending = nil // The rest can pair with nothing.
		}
		if err := m.advance(ctx, emit); err != nil {
			return err
		}
	}
	return nil
}

// bufferedBatches yields the batches of the buffered side, each while it is in the loader.
func (m *Merge) bufferedBatches(ctx context.Context, partition int) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		stop := new(exec.Stop)
		wantsMore := true
		err := m.loader.run(ctx, sourceOf(m.inputs[m.buffered], partition), func(b *vector.Batch) error {
			wantsMore = yield(b, nil)
			if !wantsMore {
				return stop
			}
			return nil
		})
		if wantsMore && err != nil {
			yield(nil, err)
		}
	}
}

// stream joins a batch of the streamed side, which has the keys, moving the window along with it.
func (m *Merge) stream(ctx context.Context, b *vector.Batch, keys []*vector.Vector, emit vector.Emit) error {
	m.streamedKeys.set(m.streamArena, keys...)
	nullKeys := strictNulls(m.streamArena, keys, m.spec.NullSafe)
	for from := 0; ; {
		to := b.Len
		if m.window.rows > 0 {
			to = m.streamedKeys.upperBound(from, b.Len, m.windowKeys, m.window.rows)
		}
		if err := m.joinRows(ctx, b, from, to, nullKeys, emit); err != nil {
			return err
		}
		if to == b.Len {
			return nil // The next batch may have more rows for this window.
		}
		if err := m.advance(ctx, emit); err != nil {
			return err
		}
		from = to
	}
}

// joinRows joins the streamed rows [from, to), none of which is past the window.
func (m *Merge) joinRows(ctx context.Context, b *vector.Batch, from, to int, nullKeys []bool, emit vector.Emit) error {
	a := m.joiner.batchArena
	if err := a.Reset(); err != nil {
		return err
	}
	if from == to {
		return nil
	}
	if m.largeGroup != nil && (nullKeys == nil || !nullKeys[to-1]) {
		// The rows with the large group's key are the last of these. They wait to be joined with it.
		firstEqual := m.streamedKeys.lowerBound(from, to, m.windowKeys, 1)
		if firstEqual < to {
			if err := m.largeGroup.add(1-m.buffered, b.Range(a, firstEqual, to), nil); err != nil {
				return err
			}
		}
		if firstEqual == from {
			return nil
		}
		to = firstEqual
	}
	m.heads = vector.Alloc[uint32](a, to-from)
	m.cursor = m.streamedKeys.merge(m.heads, from, m.windowKeys, m.cursor, m.window.rows+1)
	if nullKeys != nil {
		clearFlagged(m.heads, nullKeys[from:to])
	}
	return m.joiner.probeWith(ctx, b.Range(a, from, to), nil, emit)
}

// advance ends the pass over the window, and fills it anew.
func (m *Merge) advance(ctx context.Context, emit vector.Emit) error {
	if err := m.joiner.finish(ctx, emit); err != nil {
		return err
	}
	if m.largeGroup != nil {
		m.resources.Events.Add("key groups too large to buffer")
		if err := m.blocks.joinByBlocks(ctx, m.largeGroup.sources(0), 1-m.buffered, emit); err != nil {
			return err
		}
		m.dropLargeGroup()
	}
	return m.fillWindow()
}

func (m *Merge) dropLargeGroup() {
	if m.largeGroup != nil {
		m.largeGroup.close()
		m.largeGroup = nil
	}
}
