package join

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An output makes batches from rows of the probe batch and of the build table. Their columns are lazy.
type output struct {
	spec      *Spec
	table     *buildTable
	buildSide int
	batchRows int
	// coded makes build columns leave as dictionary codes into the table, which pays if it lasts for many batches.
	coded     bool
	fetched   *fetchedRows         // what the finder has fetched for the probe batch, or nil
	nulls     []*vector.Dictionary // a NULL for each column of the probe side
	probeText []int                // the probe side's columns that are strings

	// Of the probe batch:
	probe        *vector.Batch
	probeArena   *vector.Arena
	probeLengths []int // the text in each row, once measured

	// Of the output batch:
	arena      *vector.Arena
	lazy       []lazyColumn // its build columns
	arePairs   bool         // its build rows pair with the probe rows in pairedWith
	pairedWith []uint32
	addrs      []rows.Addr // of its build rows, once a column that is in place has needed them
}

func newOutput(r exec.Resources, spec *Spec, t *buildTable, buildSide int) output {
	o := output{
		spec:      spec,
		table:     t,
		buildSide: buildSide,
		batchRows: r.BatchRows,
		arena:     r.NewArena(),
		lazy:      make([]lazyColumn, t.inputs),
	}
	for i, c := range spec.Sides[1-buildSide].Columns {
		o.nulls = append(o.nulls, vector.NewConstant(c.Type, types.Value{Null: true}))
		if c.Type.IsVariableWidth() {
			o.probeText = append(o.probeText, i)
		}
	}
	return o
}

// start makes b the probe batch. The arena lasts as long as it.
func (o *output) start(a *vector.Arena, b *vector.Batch) {
	o.probe = b
	o.probeArena = a
	o.probeLengths = nil
}

// pairs emits pairs whose probe rows ascend. A nil probe selects all rows. If padded, a build row may be 0.
func (o *output) pairs(probe, build []uint32, padded bool, emit vector.Emit) error {
	if len(build) == o.probe.Len && isSequence(probe) {
		probe = nil // The probe columns go on untouched, so a writer can still copy their chunks.
	}
	return o.eachPiece(probe, build, func(probe, build []uint32) error {
		var missing []bool
		if padded {
			missing = flagZeros(vector.Alloc[bool](o.arena, len(build)), build)
			missing = vector.NilIfNone(missing)
		}
		return emit(o.pairBatch(probe, build, missing))
	})
}

// filter returns the pairs for which the condition is true.
func (o *output) filter(a *vector.Arena, condition *exec.Condition, run pairs) (pairs, error) {
	kept := pairs{
		probe:   vector.Alloc[uint32](a, len(run.probe))[:0],
		build:   vector.Alloc[uint32](a, len(run.probe))[:0],
		through: run.through,
	}
	err := o.eachPiece(run.probe, run.build, func(probe, build []uint32) error {
		batch := o.pairBatch(probe, build, nil)
		return condition.Each(batch, func(piece *vector.Batch, selection []uint32, all bool) error {
			if all {
				kept.probe = append(kept.probe, probe[:piece.Len]...)
				kept.build = append(kept.build, build[:piece.Len]...)
			} else {
				kept.probe = appendGathered(kept.probe, probe, selection)
				kept.build = appendGathered(kept.build, build, selection)
			}
			// The condition may cut the batch again, and selects from the start of each piece.
			probe = probe[piece.Len:]
			build = build[piece.Len:]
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

// probeRows emits the probe rows that a pass without pairs returns.
func (o *output) probeRows(returns Returns, matched []bool, emit vector.Emit) error {
	if err := o.arena.Reset(); err != nil {
		return err
	}
	if returns == Marked {
		return emit(o.withMark(o.probe, matched))
	}
	selection := vector.Where(o.probeArena, matched, returns == Matched)
	switch {
	case len(selection) == 0:
		return nil
	case o.spec.Pairs:
		// Another task finds the pairs, but these rows still need the build side's columns, as NULLs.
		noRows := vector.Zeroed[uint32](o.probeArena, len(selection))
		return o.pairs(selection, noRows, true, emit)
	case len(selection) == o.probe.Len:
		return emit(o.probe)
	default:
		selected := o.probe.Select(o.arena, selection)
		return emit(&selected)
	}
}

// buildRows emits the build rows that are returned by themselves.
func (o *output) buildRows(ctx context.Context, returns Returns, matched []bool, emit vector.Emit) error {
	selection := make([]uint32, 0, min(o.batchRows, o.table.rows))
	for row := 1; row < len(matched); {
		if err := ctx.Err(); err != nil {
			return err
		}
		selection = selection[:0]
		for ; row < len(matched) && len(selection) < cap(selection); row++ {
			if returns == Marked || matched[row] == (returns == Matched) {
				selection = append(selection, uint32(row))
			}
		}
		err := o.eachPiece(nil, selection, func(_, rows []uint32) error {
			return emit(o.buildBatch(returns, rows, matched))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// buildBatch returns build rows by themselves, with whatever other columns the join has.
func (o *output) buildBatch(returns Returns, rows []uint32, matched []bool) *vector.Batch {
	if o.spec.Pairs {
		b, probeColumns := o.newPairBatch(rows, nil)
		for i, null := range o.nulls {
			probeColumns[i] = vector.Repeat(o.arena, null, len(rows))
		}
		return b
	}
	b := &vector.Batch{Len: len(rows), Columns: o.arena.Columns(o.table.inputs)}
	o.setBuildColumns(b.Columns, rows, nil)
	if returns == Marked {
		marks := vector.Gather(vector.Alloc[bool](o.arena, len(rows)), matched, rows)
		return o.withMark(b, marks)
	}
	return b
}

// withMark returns the batch with the marks as one more column.
func (o *output) withMark(b *vector.Batch, marks []bool) *vector.Batch {
	columns := o.arena.Columns(len(b.Columns) + 1)
	copy(columns, b.Columns)
	columns[len(b.Columns)] = vector.Wrap(o.arena, types.Of(types.Boolean), marks, nil)
	return &vector.Batch{Len: b.Len, Columns: columns}
}

// pairBatch returns the pairs as a batch. Missing, which may be nil, flags those with build row 0.
func (o *output) pairBatch(probe, build []uint32, missing []bool) *vector.Batch {
	b, probeColumns := o.newPairBatch(build, missing)
	o.arePairs = true
	o.pairedWith = probe
	for i, column := range o.probe.Columns {
		if probe != nil {
			column = vector.Select(o.arena, column, probe)
		}
		probeColumns[i] = column
	}
	return b
}

// newPairBatch returns a batch of both sides' columns, and those of the probe side, for the caller to set.
func (o *output) newPairBatch(rows []uint32, missing []bool) (b *vector.Batch, probeColumns []vector.Column) {
	columns := o.arena.Columns(o.table.inputs + len(o.nulls))
	firstCount := len(o.spec.Sides[0].Columns)
	sides := [2][]vector.Column{columns[:firstCount], columns[firstCount:]}
	o.setBuildColumns(sides[o.buildSide], rows, missing)
	return &vector.Batch{Len: len(rows), Columns: columns}, sides[1-o.buildSide]
}

// setBuildColumns starts an output batch, whose build columns are the given rows of the table.
func (o *output) setBuildColumns(columns []vector.Column, rows []uint32, missing []bool) {
	o.addrs = nil
	o.arePairs = false
	for i := range columns {
		o.lazy[i] = lazyColumn{output: o, column: i, rows: rows, missing: missing}
		columns[i] = &o.lazy[i]
	}
}

// A lazyColumn is some rows of a column of the build table, gathered when they are first read.
type lazyColumn struct {
	output  *output
	column  int
	rows    []uint32
	missing []bool // flags the rows that are 0, and so NULL; nil if none is
	loaded  *vector.Vector
}

// Load implements vector.Column.
func (c *lazyColumn) Load() (*vector.Vector, error) {
	if c.loaded != nil {
		return c.loaded, nil
	}
	if c.output.table.columns[c.column].inStore {
		c.loaded = c.fromStore()
	} else {
		c.loaded = c.fromTable()
	}
	return c.loaded, nil
}

func (c *lazyColumn) fromStore() *vector.Vector {
	o := c.output
	inPlace := o.table.inPlace
	if o.addrs == nil { // The first column to be read fetches the rows for all.
		if o.arePairs {
			o.addrs = inPlace.fetchPaired(o.arena, o.fetched, o.pairedWith, c.rows)
		} else {
			o.addrs = inPlace.fetch(o.arena, c.rows)
		}
	}
	return inPlace.column(o.arena, c.column, o.addrs, c.missing)
}

func (c *lazyColumn) fromTable() *vector.Vector {
	o := c.output
	all := o.table.columns[c.column].sealed
	nulls := c.missing
	if all.Values.Nulls != nil { // Row 0 is NULL there, so these include the missing rows.
		nulls = vector.Gather(vector.Alloc[bool](o.arena, len(c.rows)), all.Values.Nulls, c.rows)
		nulls = vector.NilIfNone(nulls)
	}
	v := vector.Coded(o.arena, all, c.rows, nulls)
	if !o.coded && all.Values.Len > vector.BatchRows {
		return vector.Flatten(o.arena, v)
	}
	return v
}

// isSequence reports whether the rows are 0, 1, 2, ...
func isSequence(rows []uint32) bool {
	for i, row := range rows {
		if row != uint32(i) {
			return false
		}
	}
	return true
}
