package sort

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An external sorts rows whose keys are all columns: in its table while they fit, and otherwise through runs.
type external struct {
	layout *rows.Layout
	table  *memTable
	runs   *runs
	reader *rows.Reader
	addrs  []rows.Addr
	pieces *vector.Arena

	hasNulls []bool // of the rows in runs
	ended    bool
	merged   []byte // rows from the runs that are yet to be returned
}

func newExternal(r exec.Resources, o *order) *external {
	t := newMemTable(r.Account, o)
	return &external{
		layout:   o.layout,
		table:    t,
		runs:     newRuns(r, o),
		reader:   o.layout.NewReader(r.NewArena()),
		pieces:   r.NewArena(),
		addrs:    make([]rows.Addr, r.BatchRows),
		hasNulls: make([]bool, len(t.buffer.HasNulls())),
	}
}

func (e *external) add(ctx context.Context, b *vector.Batch) error {
	return b.EachToCopy(e.pieces, func(piece *vector.Batch) error { return e.addPiece(ctx, piece) })
}

// addPiece copies the rows into the table, first spilling that if the share or the budget has no room for them.
func (e *external) addPiece(ctx context.Context, b *vector.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := e.runs.prepare(); err != nil {
		return err
	}
	if e.table.buffer.Len() == 0 {
		return e.table.add(b) // Spilling would free nothing.
	}
	if e.table.fits(b.Len, e.runs.room) {
		err := e.table.add(b)
		if !memory.IsExceeded(err) {
			return err
		}
	}
	if err := e.spill(ctx); err != nil {
		return err
	}
	return e.table.add(b)
}

// spill empties the table into a new run.
func (e *external) spill(ctx context.Context) error {
	if err := e.table.sort(ctx); err != nil {
		return err
	}
	for i, has := range e.table.buffer.HasNulls() {
		e.hasNulls[i] = e.hasNulls[i] || has
	}
	written, err := e.runs.write(ctx, &tableFrames{table: e.table, layout: e.layout, room: e.addrs})
	if err != nil {
		return err
	}
	e.table.reset()
	return e.runs.add(written)
}

func (e *external) end(ctx context.Context) error {
	if len(e.runs.list) == 0 {
		e.reader.ExpectNulls(e.table.buffer.HasNulls())
		return e.table.sort(ctx)
	}
	if err := e.spill(ctx); err != nil {
		return err
	}
	e.reader.ExpectNulls(e.hasNulls)
	return e.runs.startMerge(ctx)
}

// next returns the next rows, at most limit of them, or nil after the last.
func (e *external) next(ctx context.Context, limit int) (*vector.Batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !e.ended {
		e.ended = true
		if err := e.end(ctx); err != nil {
			return nil, err
		}
	}
	addrs, err := e.nextRows(min(limit, len(e.addrs)))
	if len(addrs) == 0 {
		return nil, err
	}
	return e.reader.Batch(addrs)
}

func (e *external) nextRows(limit int) (addrs []rows.Addr, err error) {
	if len(e.runs.list) == 0 {
		return e.table.next(e.addrs[:limit]), nil
	}
	if len(e.merged) == 0 {
		e.merged, err = e.runs.merger.frame(e.runs.buffer[:0])
		if err != nil {
			return nil, err
		}
	}
	addrs, e.merged = e.layout.Walk(e.addrs[:0:limit], e.merged)
	return addrs, nil
}

func (e *external) reset() {
	e.table.reset()
	e.runs.reset()
	clear(e.hasNulls)
	e.ended = false
	e.merged = nil
}

// tableFrames is the framer of a sorted table.
type tableFrames struct {
	table   *memTable
	layout  *rows.Layout
	room    []rows.Addr
	pending []rows.Addr
}

func (f *tableFrames) frame(out []byte) ([]byte, error) {
	for {
		if len(f.pending) == 0 {
			f.pending = f.table.next(f.room)
		}
		if len(f.pending) == 0 {
			return out, nil
		}
		for i, addr := range f.pending {
			row := addr.Bytes(f.layout.Size(addr))
			switch {
			case len(row) <= cap(out)-len(out):
				out = append(out, row...)
			case len(out) == 0: // The row is larger than the buffer, and is a frame by itself.
				f.pending = f.pending[i+1:]
				return row, nil
			default:
				f.pending = f.pending[i:]
				return out, nil
			}
		}
		f.pending = nil
	}
}
