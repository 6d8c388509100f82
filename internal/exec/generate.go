package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// GenerateSpec says what a Generate returns: the passed columns, the position if asked, and then an entry's parts.
type GenerateSpec struct {
	Collection expr.ColumnID
	Passed     []expr.Column
	Outer      bool // a collection that is empty or NULL makes one row of NULLs
	Positions  bool
	Inline     bool // the parts are the fields of an element
}

// A Generate returns a row for each entry of an array or a map, in batches of the usual bounds however long that is.
type Generate struct {
	GenerateSpec
	input      Operator
	collection int
	passed     []int
	fields     []types.Field // of the parts
	batchRows  int

	inputArena, arena *vector.Arena
	parts             [][]string

	// How far it has come in the input's batch.
	collections []string
	textBytes   []int // of each row's passed columns
	row         int
	offset      int
	position    int32
}

// NewGenerate returns the operator.
func NewGenerate(r Resources, input Input, spec GenerateSpec) *Generate {
	place := func(id expr.ColumnID) int {
		return slices.IndexFunc(input.Columns, func(c expr.Column) bool { return c.ID == id })
	}
	g := &Generate{
		GenerateSpec: spec, input: input, collection: place(spec.Collection),
		batchRows: r.BatchRows, inputArena: r.NewArena(), arena: r.NewArena(),
	}
	for _, c := range spec.Passed {
		g.passed = append(g.passed, place(c.ID))
	}
	if g.fields = input.Columns[g.collection].Type.Fields; spec.Inline {
		g.fields = g.fields[0].Type.Fields
	}
	g.parts = make([][]string, len(g.fields))
	return g
}

// Run implements Operator.
func (g *Generate) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return g.input.Run(ctx, partition, func(b *vector.Batch) error {
		err := g.start(b)
		for err == nil && g.row < b.Len {
			if err = cmp.Or(ctx.Err(), g.arena.Reset()); err == nil {
				err = g.emitNext(b, emit)
			}
		}
		return err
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
	g.collections, g.textBytes = nested.Values(g.inputArena, collections), vector.Zeroed[int](g.inputArena, b.Len)
	g.row, g.offset, g.position = 0, 0, 0
	for i, place := range g.passed {
		if g.Passed[i].Type.Layout() != types.BytesLayout {
			continue
		}
		v, err := b.Columns[place].Load()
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
	rows, positions := g.advance()
	if len(rows) == 0 {
		return nil
	}
	columns := g.arena.Columns(len(g.passed) + 1 + len(g.fields))[:0]
	for _, place := range g.passed {
		columns = append(columns, vector.Select(g.arena, b.Columns[place], rows))
	}
	if g.Positions {
		padded := vector.Alloc[bool](g.arena, len(rows))
		for i, position := range positions {
			padded[i] = position < 0
		}
		columns = append(columns, vector.Wrap(g.arena, types.Of(types.Int), positions, vector.NilIfNone(padded)))
	}
	for i, field := range g.fields {
		v, err := nested.Decode(g.arena, field.Type, g.parts[i][:len(rows)])
		if err != nil {
			return err
		}
		columns = append(columns, v)
	}
	return emit(&vector.Batch{Len: len(rows), Columns: columns})
}

// advance cuts a batch's worth of entries into g.parts, and returns the input row and the position of each. That of padding is -1.
func (g *Generate) advance() (rows []uint32, positions []int32) {
	rows, positions = vector.Alloc[uint32](g.arena, g.batchRows)[:0], vector.Alloc[int32](g.arena, g.batchRows)[:0]
	for i := range g.parts {
		g.parts[i] = g.arena.Strings(g.batchRows)
	}
	for bytes := 0; g.row < len(g.collections) && len(rows) < g.batchRows && bytes < vector.BatchBytes; {
		if rest := g.collections[g.row][g.offset:]; rest != "" && rest[0] != nested.End {
			size := g.cutEntry(len(rows), rest)
			rows, positions = append(rows, uint32(g.row)), append(positions, g.position)
			bytes, g.offset, g.position = bytes+size+g.textBytes[g.row], g.offset+size, g.position+1
			continue
		}
		if g.Outer && g.position == 0 {
			rows, positions, bytes = append(rows, uint32(g.row)), append(positions, -1), bytes+g.textBytes[g.row]
		}
		g.row, g.offset, g.position = g.row+1, 0, 0
	}
	return rows, positions
}

// cutEntry makes the entry at the start of data a row of g.parts, and returns its size.
func (g *Generate) cutEntry(row int, data string) int {
	rest := data
	if g.Inline {
		if rest = data[1:]; data[0] == nested.Null {
			return 1
		}
	}
	for i := range g.fields {
		g.parts[i][row], rest = nested.CutPart(&g.fields[i].Type, rest)
	}
	return len(data) - len(rest)
}
