package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An output builds batches from rows of the probe batch and of the table. Their columns are lazy.
type output struct {
	spec      *Spec
	table     *table
	tableSide int
	batchRows int
	arena     *vector.Arena // lasts for one batch of output
	// coded makes the table's columns leave as codes into it, which pays if it lasts for many batches.
	coded bool

	lazy       []gathered
	arePairs   bool // their rows pair with those of pairedWith
	pairedWith []uint32
	addrs      []rows.Addr          // of their rows, once a column that is left in place has needed them
	blanks     []*vector.Dictionary // a NULL for each column of the probe side
	probeText  []int                // the probe side's columns that are strings

	probe        *vector.Batch
	probeArena   *vector.Arena
	sighted      *sighted
	probeLengths []int // the text in each probe row, once measured
}

func newOutput(r exec.Resources, spec *Spec, t *table, tableSide int) output {
	o := output{spec: spec, table: t, tableSide: tableSide, batchRows: r.BatchRows, arena: r.NewArena(), lazy: make([]gathered, t.inputs)}
	for i, c := range spec.Sides[1-tableSide].Columns {
		o.blanks = append(o.blanks, vector.NewConstant(c.Type, types.Value{Null: true}))
		if c.Type.Layout() == types.BytesLayout {
			o.probeText = append(o.probeText, i)
		}
	}
	return o
}

// start makes b the probe batch. The arena lasts as long as it.
func (o *output) start(a *vector.Arena, b *vector.Batch) {
	o.probe, o.probeArena, o.probeLengths = b, a, nil
}

// pairs emits pairs whose probe rows ascend. Nil probe rows are all of them. If padded, a table row may be 0.
func (o *output) pairs(probe, table []uint32, padded bool, emit vector.Emit) error {
	if len(table) == o.probe.Len && isSequence(probe) {
		probe = nil // The probe columns go on untouched, so a writer can still copy their chunks.
	}
	return o.eachPiece(probe, table, func(probe, table []uint32) error {
		var missing []bool
		if padded {
			missing = vector.NilIfNone(flagZeros(vector.Alloc[bool](o.arena, len(table)), table))
		}
		return emit(o.pairBatch(probe, table, missing))
	})
}

// filter returns the pairs for which the condition is true.
func (o *output) filter(a *vector.Arena, condition *exec.Condition, run pairs) (pairs, error) {
	kept := pairs{probe: vector.Alloc[uint32](a, len(run.probe))[:0], table: vector.Alloc[uint32](a, len(run.probe))[:0], through: run.through}
	err := o.eachPiece(run.probe, run.table, func(probe, table []uint32) error {
		return condition.Each(o.pairBatch(probe, table, nil), func(piece *vector.Batch, rows []uint32, all bool) error {
			if all {
				kept.probe = append(kept.probe, probe[:piece.Len]...)
				kept.table = append(kept.table, table[:piece.Len]...)
			} else {
				kept.probe = appendGathered(kept.probe, probe, rows)
				kept.table = appendGathered(kept.table, table, rows)
			}
			probe = probe[piece.Len:]
			table = table[piece.Len:]
			return nil
		})
	})
	return kept, err
}

// appendGathered appends some of the values to a slice that has the capacity for them.
func appendGathered(to, values, rows []uint32) []uint32 {
	vector.Gather(to[len(to):cap(to)], values, rows)
	return to[:len(to)+len(rows)]
}

// probeRows emits the probe rows that a join without pairs returns.
func (o *output) probeRows(returns Returns, matched []bool, emit vector.Emit) error {
	if err := o.arena.Reset(); err != nil {
		return err
	}
	if returns == Marked {
		return emit(o.withMark(o.probe, matched))
	}
	switch rows := vector.Where(o.probeArena, matched, returns == Matched); {
	case len(rows) == 0:
		return nil
	case o.spec.Pairs: // Another task finds them.
		return o.pairs(rows, vector.Zeroed[uint32](o.probeArena, len(rows)), true, emit)
	case len(rows) == o.probe.Len:
		return emit(o.probe)
	default:
		selected := o.probe.Select(o.arena, rows)
		return emit(&selected)
	}
}

// tableRows emits the table rows that stand by themselves.
func (o *output) tableRows(ctx context.Context, returns Returns, matched []bool, emit vector.Emit) error {
	rows := make([]uint32, 0, min(o.batchRows, o.table.rows))
	for next := 1; next < len(matched); {
		if err := ctx.Err(); err != nil {
			return err
		}
		for rows = rows[:0]; next < len(matched) && len(rows) < cap(rows); next++ {
			if returns == Marked || matched[next] == (returns == Matched) {
				rows = append(rows, uint32(next))
			}
		}
		err := o.eachPiece(nil, rows, func(_, rows []uint32) error {
			return emit(o.tableBatch(returns, rows, matched))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *output) tableBatch(returns Returns, rows []uint32, matched []bool) *vector.Batch {
	if o.spec.Pairs {
		b, probe := o.newPairBatch(rows, nil)
		for i, blank := range o.blanks {
			probe[i] = vector.Repeat(o.arena, blank, len(rows))
		}
		return b
	}
	b := &vector.Batch{Len: len(rows), Columns: o.arena.Columns(o.table.inputs)}
	o.gather(b.Columns, rows, nil)
	if returns == Marked {
		return o.withMark(b, vector.Gather(vector.Alloc[bool](o.arena, len(rows)), matched, rows))
	}
	return b
}

func (o *output) withMark(b *vector.Batch, marks []bool) *vector.Batch {
	columns := o.arena.Columns(len(b.Columns) + 1)
	columns[copy(columns, b.Columns)] = vector.Wrap(o.arena, types.Of(types.Boolean), marks, nil)
	return &vector.Batch{Len: b.Len, Columns: columns}
}

func (o *output) pairBatch(probe, table []uint32, missing []bool) *vector.Batch {
	b, probeColumns := o.newPairBatch(table, missing)
	o.arePairs, o.pairedWith = true, probe
	for i, column := range o.probe.Columns {
		if probeColumns[i] = column; probe != nil {
			probeColumns[i] = vector.Select(o.arena, column, probe)
		}
	}
	return b
}

// newPairBatch returns a batch of both sides' columns with those of the table filled in, and the room for the others.
func (o *output) newPairBatch(rows []uint32, missing []bool) (b *vector.Batch, probe []vector.Column) {
	columns, first := o.arena.Columns(o.table.inputs+len(o.blanks)), len(o.spec.Sides[0].Columns)
	sides := [2][]vector.Column{columns[:first], columns[first:]}
	o.gather(sides[o.tableSide], rows, missing)
	return &vector.Batch{Len: len(rows), Columns: columns}, sides[1-o.tableSide]
}

func (o *output) gather(columns []vector.Column, rows []uint32, missing []bool) {
	o.addrs, o.arePairs = nil, false
	for i := range columns {
		o.lazy[i] = gathered{output: o, column: i, rows: rows, missing: missing}
		columns[i] = &o.lazy[i]
	}
}

// gathered is some rows of a column of the table.
type gathered struct {
	output  *output
	column  int
	rows    []uint32
	missing []bool
	loaded  *vector.Vector
}

func (g *gathered) Load() (*vector.Vector, error) {
	if g.loaded != nil {
		return g.loaded, nil
	}
	o := g.output
	if o.table.columns[g.column].left {
		if o.addrs == nil && o.arePairs {
			o.addrs = o.table.inPlace.relocate(o.arena, o.sighted, o.pairedWith, g.rows)
		} else if o.addrs == nil {
			o.addrs = o.table.inPlace.locate(o.arena, g.rows)
		}
		g.loaded = o.table.inPlace.column(o.arena, g.column, o.addrs, g.missing)
		return g.loaded, nil
	}
	all, nulls := o.table.columns[g.column].sealed, g.missing
	if all.Values.Nulls != nil { // Row 0 is NULL there.
		nulls = vector.NilIfNone(vector.Gather(vector.Alloc[bool](o.arena, len(g.rows)), all.Values.Nulls, g.rows))
	}
	if g.loaded = vector.Coded(o.arena, all, g.rows, nulls); !o.coded && all.Values.Len > vector.BatchRows {
		g.loaded = vector.Flatten(o.arena, g.loaded)
	}
	return g.loaded, nil
}

// isSequence reports whether ascending rows are 0, 1, 2, ...
func isSequence(rows []uint32) bool {
	for i, row := range rows {
		if row != uint32(i) {
			return false
		}
	}
	return true
}
