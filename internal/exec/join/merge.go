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

// A Merge joins partitions that are sorted by their keys, ascending with NULLs first.
//
// One side is streamed. Of the other it buffers a window of whole key groups, about a batch long.
// A group that is too large for a window is stashed, along with the streamed rows that have its
// key, and the two are joined block by block.
type Merge struct {
	exec.NopCloser
	resources exec.Resources
	spec      *Spec
	inputs    [2]exec.Source
	buffered  int
	limits    GroupLimits

	window   *table
	loader   *loader
	chains   chains
	joiner   *joiner
	keys     orderedKeys // of the window
	keyArena *vector.Arena
	cursor   int      // the first row of the window that streamed rows have not passed
	heads    []uint32 // what the joiner's finder returns

	// The buffered side's next batch is in the loader, and its rows from unread on are in no window yet.
	pull        func() (*vector.Batch, error, bool)
	pending     *vector.Batch
	pendingKeys orderedKeys
	unread      int

	streamedKeys orderedKeys
	streamArena  *vector.Arena

	large     *stash // the group that the window, of one row, stands for
	unspilled int    // its rows since it was last made to spill
	blocks    private
}

// NewMerge returns the operator. Both inputs must be partitioned alike by their keys.
func NewMerge(r exec.Resources, spec *Spec, inputs [2]exec.Source, buffered int, limits GroupLimits) (m *Merge, err error) {
	spec = new(*spec)
	withinGroup := *spec
	withinGroup.Sides[0].Keys, withinGroup.Sides[1].Keys, withinGroup.NullSafe = nil, nil, nil
	m = &Merge{
		resources: r, spec: spec, inputs: inputs, buffered: buffered, limits: limits,
		window: newTable(r.Account, &spec.Sides[buffered]), keyArena: r.NewArena(), streamArena: r.NewArena(),
		blocks: private{resources: r, spec: &withinGroup},
	}
	if m.loader, err = newLoader(r, m.window, &spec.Sides[buffered]); err != nil {
		return nil, err
	}
	m.joiner, err = newJoiner(r, spec, m.window, buffered, &walker{
		chains: &m.chains, account: r.Account, limit: r.BatchRows,
		lookup: func(*vector.Arena, []*vector.Vector, int) []uint32 { return m.heads },
	})
	return m, err
}

// Run implements exec.Operator.
func (m *Merge) Run(ctx context.Context, partition int, emit vector.Emit) error {
	m.spec.enter(partition)
	m.blocks.spec.enter(partition)
	pull, stop := iter.Pull2(m.bufferedBatches(ctx, partition))
	defer stop()
	defer m.dropLarge()
	m.pull = pull
	if err := m.pullPending(); err != nil {
		return err
	}
	if err := m.fill(); err != nil {
		return err
	}
	stream := func(b *vector.Batch, keys []*vector.Vector) error { return m.stream(ctx, b, keys, emit) }
	err := m.inputs[1-m.buffered].Run(ctx, partition, func(b *vector.Batch) error {
		return m.joiner.compared.Each(m.streamArena, b, stream)
	})
	for err == nil && m.window.rows > 0 {
		if m.spec.returns(m.buffered) == NoRows {
			m.pending = nil // The rest can pair with nothing.
		}
		err = m.advance(ctx, emit)
	}
	return err
}

// bufferedBatches yields the batches of the buffered side, each while it is in the loader.
func (m *Merge) bufferedBatches(ctx context.Context, partition int) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		stop, wanted := new(exec.Stop), true
		err := m.loader.run(ctx, sourceOf(m.inputs[m.buffered], partition), func(b *vector.Batch) error {
			if wanted = yield(b, nil); !wanted {
				return stop
			}
			return nil
		})
		if wanted && err != nil {
			yield(nil, err)
		}
	}
}

// stream joins a batch of the streamed side, whose keys are the columns, moving the window along with it.
func (m *Merge) stream(ctx context.Context, b *vector.Batch, columns []*vector.Vector, emit vector.Emit) error {
	m.streamedKeys.set(m.streamArena, columns...)
	hopeless := strictNulls(m.streamArena, columns, m.spec.NullSafe)
	for from := 0; ; {
		to := b.Len
		if m.window.rows > 0 {
			to = m.streamedKeys.search(from, b.Len, m.keys, m.window.rows, false)
		}
		if err := m.joinRows(ctx, b, from, to, hopeless, emit); err != nil || to == b.Len {
			return err
		}
		if err := m.advance(ctx, emit); err != nil {
			return err
		}
		from = to
	}
}

// joinRows joins streamed rows, none of which is past the window.
func (m *Merge) joinRows(ctx context.Context, b *vector.Batch, from, to int, hopeless []bool, emit vector.Emit) error {
	a := m.joiner.batchArena
	if err := a.Reset(); err != nil || from == to {
		return err
	}
	if m.large != nil && (hopeless == nil || !hopeless[to-1]) {
		equal := m.streamedKeys.search(from, to, m.keys, 1, true)
		if equal < to {
			if err := m.large.add(1-m.buffered, b.Range(a, equal, to), nil); err != nil {
				return err
			}
		}
		if to = equal; from == to {
			return nil
		}
	}
	m.heads = vector.Alloc[uint32](a, to-from)
	m.cursor = m.streamedKeys.merge(m.heads, from, m.keys, m.cursor, m.window.rows+1)
	if hopeless != nil {
		dropFlagged(m.heads, hopeless[from:to])
	}
	return m.joiner.probeWith(ctx, b.Range(a, from, to), nil, emit)
}

// advance returns what the window still owes, and fills it anew.
func (m *Merge) advance(ctx context.Context, emit vector.Emit) error {
	if err := m.joiner.finish(ctx, emit); err != nil {
		return err
	}
	if m.large != nil {
		m.resources.Events.Add("key groups too large to buffer")
		if err := m.blocks.byBlocks(ctx, m.large.sources(0), 1-m.buffered, emit); err != nil {
			return err
		}
		m.dropLarge()
	}
	return m.fill()
}

func (m *Merge) dropLarge() {
	if m.large != nil {
		m.large.close()
		m.large = nil
	}
}
