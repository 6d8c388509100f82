package exec

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/collectionfn"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// GenerateSpec says what a Generate returns: the passed columns, the position if asked, and then an entry's parts.
type GenerateSpec struct {
	Collection expr.ColumnID
	Passed     []expr.Column
	Outer      bool // a collection that is empty or NULL makes one row of NULLs
	Positions  bool
	Inline     bool // the parts are the fields of an element

	// Sequence is the type of the elements if the collection is from collectionfn.AsProgression, and otherwise nil.
	Sequence *types.Type
}

// A Generate returns a row for each entry of an array or a map, in batches of the usual bounds however long that is.
type Generate struct {
	NopCloser
	GenerateSpec
	input      Source
	collection int
	passed     []int
	entries    entrySource
	batchRows  int

	inputArena, arena *vector.Arena
	columns           []vector.Column // of the batch that is being emitted

	// How far it has come in the input's batch.
	collections []string
	textBytes   []int // of each row's passed columns
	row         int
	position    int32 // of the next entry of that row
}

// NewGenerate returns the operator.
func NewGenerate(r Resources, input Input, spec GenerateSpec) *Generate {
	indexOf := func(id expr.ColumnID) int {
		return slices.IndexFunc(input.Columns, func(c expr.Column) bool { return c.ID == id })
	}
	g := &Generate{
		GenerateSpec: spec,
		input:        input,
		collection:   indexOf(spec.Collection),
		batchRows:    r.BatchRows,
		inputArena:   r.NewArena(),
		arena:        r.NewArena(),
	}
	for _, c := range spec.Passed {
		g.passed = append(g.passed, indexOf(c.ID))
	}
	if spec.Sequence != nil {
		g.entries = &sequenceEntries{element: *spec.Sequence, progression: collectionfn.NewProgression(*spec.Sequence)}
	} else {
		g.entries = newStoredEntries(input.Columns[g.collection].Type, spec.Inline)
	}
	return g
}

// Run implements Operator.
func (g *Generate) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return g.input.Run(ctx, partition, func(b *vector.Batch) error {
		if err := g.start(b); err != nil {
			return err
		}
		for g.row < b.Len {
			if err := NextBatch(ctx, g.arena); err != nil {
				return err
			}
			if err := g.emitNext(b, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *Generate) start(b *vector.Batch) error {
	if err := g.inputArena.Reset(); err != nil {
		return err
	}
	collections, err := b.Columns[g.collection].Load()
	if err != nil {
		return err
	}
	g.collections = nested.Values(g.inputArena, collections)
	g.textBytes = vector.Zeroed[int](g.inputArena, b.Len)
	g.row = 0
	g.position = 0
	for i, column := range g.passed {
		if !g.Passed[i].Type.IsVariableWidth() {
			continue
		}
		v, err := b.Columns[column].Load()
		if err != nil {
			return err
		}
		for row, text := range vector.Values[string](vector.Flatten(g.inputArena, v)) {
			g.textBytes[row] += len(text)
		}
	}
	return nil
}

func (g *Generate) emitNext(b *vector.Batch, emit vector.Emit) error {
	rows, positions, err := g.advance()
	if err != nil || len(rows) == 0 {
		return err
	}
	var padded []bool
	if g.Outer {
		padded = vector.Alloc[bool](g.arena, len(rows))
		for i, position := range positions {
			padded[i] = position < 0
		}
		padded = vector.NilIfNone(padded)
	}
	columns := g.columns[:0]
	for _, column := range g.passed {
		columns = append(columns, vector.Select(g.arena, b.Columns[column], rows))
	}
	if g.Positions {
		columns = append(columns, vector.Wrap(g.arena, types.Of(types.Int), positions, padded))
	}
	if g.columns, err = g.entries.appendColumns(g.arena, columns, len(rows), padded); err != nil {
		return err
	}
	return emit(&vector.Batch{Len: len(rows), Columns: g.columns})
}

// advance takes a batch's worth of entries, and returns the input row and the position of each. That of padding is -1.
func (g *Generate) advance() (rows []uint32, positions []int32, err error) {
	rows = vector.Alloc[uint32](g.arena, g.batchRows)[:0]
	positions = vector.Alloc[int32](g.arena, g.batchRows)[:0]
	g.entries.begin(g.arena, g.batchRows)
	for room := vector.BatchBytes; g.row < len(g.collections) && len(rows) < g.batchRows && room > 0; {
		before := len(rows)
		end := g.batchRows
		repeated := g.textBytes[g.row] // Each entry repeats the text of its row's passed columns.
		if repeated*(end-before) > room {
			end = before + max(room/repeated, 1)
		}
		t := taken{wereLast: true}
		if collection := g.collections[g.row]; collection != "" {
			if t, err = g.entries.take(collection, g.position == 0, before, end, room); err != nil {
				return nil, nil, err
			}
		}
		for i := range int32(t.entries) {
			rows = append(rows, uint32(g.row))
			positions = append(positions, g.position+i)
		}
		g.position += int32(t.entries)
		if g.Outer && g.position == 0 {
			rows = append(rows, uint32(g.row))
			positions = append(positions, -1)
		}
		room -= t.bytes + (len(rows)-before)*repeated
		if t.wereLast {
			g.row++
			g.position = 0
		}
	}
	return rows, positions, nil
}
