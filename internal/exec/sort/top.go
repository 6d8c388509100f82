package sort

import (
	"context"
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A top collects rows, and whenever it has a surplus sorts them and moves the first n to a second
// sort. The last of those is the cutoff, which a later row must come before to be copied at all.
type top struct {
	exec.NopCloser
	input   exec.Source
	keys    *keyColumns
	account *memory.Account
	arena   *vector.Arena
	n       int64
	surplus int64 // the rows beyond n that are worth a sort

	current, spare *external
	held           int64
	cutoff         *ranges
	cutoffBytes    int64 // 0 until there is a cutoff
}

// NewTop returns the operator that gives the first n rows of each partition, in order.
func NewTop(r exec.Resources, input exec.Input, keys []expr.SortKey, n int64) (exec.Operator, error) {
	k, err := newKeyColumns(r, input.Columns, keys)
	if err != nil {
		return nil, err
	}
	t := &top{
		input:   input.Source,
		keys:    k,
		account: r.Account,
		arena:   r.NewArena(),
		n:       n,
		surplus: math.MaxInt64,
		cutoff:  newRanges(r, k.order.terms),
	}
	// If n rows cannot fit, moving them would go through the disk each time, and one plain sort is cheaper.
	if n <= r.Share/2/int64(k.order.layout.Width()+2*entryBytes) {
		r.Share /= 2
		t.surplus = max(n, int64(r.BatchRows/4))
		t.spare = newExternal(r, k.order)
	}
	t.current = newExternal(r, k.order)
	return t, nil
}

// Run implements exec.Operator.
func (t *top) Run(ctx context.Context, partition int, emit vector.Emit) error {
	if t.n <= 0 {
		return nil
	}
	defer t.reset()
	add := func(extended *vector.Batch) error { return t.add(ctx, extended) }
	if err := t.input.Run(ctx, partition, func(b *vector.Batch) error { return t.keys.extend(b, add) }); err != nil {
		return err
	}
	return t.drain(ctx, func(b *vector.Batch) error { return emit(t.keys.hide(b)) })
}

func (t *top) add(ctx context.Context, b *vector.Batch) (err error) {
	if t.cutoffBytes > 0 {
		b, err = t.beforeCutoff(b)
		if err != nil {
			return err
		}
		if b.Len == 0 {
			return ctx.Err()
		}
	}
	if err := t.current.add(ctx, b); err != nil {
		return err
	}
	t.held += int64(b.Len)
	if t.held-t.n < t.surplus {
		return nil
	}
	return t.cut(ctx)
}

func (t *top) beforeCutoff(b *vector.Batch) (*vector.Batch, error) {
	if err := t.arena.Reset(); err != nil {
		return nil, err
	}
	sides, err := t.cutoff.assign(t.arena, b)
	if err != nil {
		return nil, err
	}
	before := sides[:0]
	for row, side := range sides {
		if side == 0 {
			before = append(before, uint32(row))
		}
	}
	selected := b.Select(t.arena, before)
	return &selected, nil
}

// cut drops all but the first n rows.
func (t *top) cut(ctx context.Context) error {
	t.held = 0
	err := t.drain(ctx, func(b *vector.Batch) error {
		if err := t.spare.add(ctx, b); err != nil {
			return err
		}
		t.held += int64(b.Len)
		if t.held < t.n {
			return nil
		}
		return t.setCutoff(b, b.Len-1)
	})
	t.current.reset()
	t.current, t.spare = t.spare, t.current
	return err
}

// drain pushes the first n rows.
func (t *top) drain(ctx context.Context, emit vector.Emit) error {
	for left := t.n; left > 0; {
		b, err := t.current.next(ctx, int(min(left, vector.BatchRows)))
		if b == nil || err != nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
		left -= int64(b.Len)
	}
	return nil
}

func (t *top) setCutoff(b *vector.Batch, row int) error {
	terms := t.keys.order.terms
	values := make([]types.Value, len(terms))
	vectors := make([]*vector.Vector, len(terms))
	for i := range terms {
		v, err := b.Columns[terms[i].column].Load()
		if err != nil {
			return err
		}
		values[i] = v.Value(row)
		vectors[i] = vector.FromValues(v.Type, values[i])
	}
	t.dropCutoff()
	if err := t.account.Reserve(heapBytes(values)); err != nil {
		return err
	}
	t.cutoffBytes = heapBytes(values)
	return t.cutoff.setBounds(vectors, 1)
}

func (t *top) dropCutoff() {
	t.account.Release(t.cutoffBytes)
	clear(t.cutoff.bounds)
	t.cutoffBytes = 0
}

func (t *top) reset() {
	t.current.reset()
	if t.spare != nil {
		t.spare.reset()
	}
	t.dropCutoff()
	t.held = 0
}
