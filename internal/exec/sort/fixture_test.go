package sort

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

type row = vectortest.Row

const plenty = 1 << 30

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func resources(tb testing.TB, disk spill.Disk, limit, share int64, batchRows int) exec.Resources {
	budget := memory.NewBudget(limit)
	account := budget.NewAccount("the sort")
	tb.Cleanup(budget.Trim)
	tb.Cleanup(account.Close)
	return exec.Resources{Account: account, Share: share, Spill: spill.NewSpace(disk), BatchRows: batchRows}
}

// A source is rows and their keys. Its last column numbers the rows, which shows whether a sort is stable.
type source struct {
	rng       *rand.Rand
	columns   []expr.Column
	keys      []expr.SortKey
	rows      []row
	batchRows int
}

func newSource(seed, batchRows int, fields []types.Field, rows []row) *source {
	s := &source{rng: rand.New(rand.NewPCG(uint64(seed), 1)), rows: rows, batchRows: batchRows}
	for i, f := range append(fields, types.Field{Type: types.Of(types.Int)}) {
		s.columns = append(s.columns,
			expr.Column{ID: expr.ColumnID(i), Name: fmt.Sprint("c", i), Type: f.Type, Nullable: f.Nullable})
	}
	for i := range rows {
		rows[i] = append(rows[i], types.Value{Int: int64(i)})
	}
	return s
}

// keyed returns n rows that are sorted by their one column.
func keyed(kind types.Kind, n, batchRows int, key func(i int) types.Value) *source {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{key(i)}
	}
	s := newSource(0, batchRows, []types.Field{{Type: types.Of(kind)}}, rows)
	s.keys = []expr.SortKey{{Expr: expr.Ref(s.columns[0])}}
	return s
}

func scrambled(i int) types.Value { return types.Value{Int: int64(uint64(i) * 0x9E3779B97F4A7C15)} }

// randomSource has any types, and keys of which some are computed.
func randomSource(seed int) *source {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	all, fields := vectortest.Types(), make([]types.Field, 1+rng.IntN(4))
	for i := range fields {
		fields[i] = types.Field{Type: all[rng.IntN(len(all))], Nullable: rng.IntN(2) == 0}
	}
	batchRows := []int{1, 2, 7, 100, vector.BatchRows}[seed%5]
	s := newSource(seed, batchRows, fields, vectortest.Rows(rng, fields, rng.IntN([]int{10, 300, 2000}[seed%3])))
	for _, column := range rng.Perm(len(fields))[rng.IntN(len(fields)+8)/8:] {
		e := expr.Ref(s.columns[column])
		if rng.IntN(3) == 0 {
			e = &expr.Expr{Op: expr.OpCast, Type: e.Type, Nullable: e.Nullable, Args: []*expr.Expr{e}}
		}
		s.keys = append(s.keys, expr.SortKey{Expr: e, Descending: rng.IntN(2) == 0, NullsFirst: rng.IntN(2) == 0})
	}
	return s
}

func (s *source) Run(_ context.Context, _ int, emit vector.Emit) error {
	var columns []types.Type
	for _, c := range s.columns {
		columns = append(columns, c.Type)
	}
	for rows := range slices.Chunk(s.rows, s.batchRows) {
		if err := emit(vectortest.Batch(s.rng, columns, rows)); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) input() exec.Input { return exec.Input{Source: s, Columns: s.columns} }

func (s *source) compare(a, b row) int {
	for _, key := range s.keys {
		e := key.Expr
		if e.Op == expr.OpCast {
			e = e.Args[0]
		}
		x, y := a[e.Column], b[e.Column]
		c := types.Compare(e.Type, x, y)
		switch {
		case x.Null && y.Null:
			continue
		case x.Null && key.NullsFirst, y.Null && !key.NullsFirst:
			return -1
		case x.Null || y.Null:
			return 1
		case key.Descending:
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

func (s *source) sorted() []row {
	rows := slices.Clone(s.rows)
	slices.SortStableFunc(rows, s.compare)
	return rows
}

// collect runs the operator, and fails if a batch is out of bounds.
func collect(ctx context.Context, r exec.Resources, op exec.Operator) (rows []row, err error) {
	err = op.Run(ctx, 0, func(b *vector.Batch) (err error) {
		rows, err = vectortest.AppendRows(rows, b)
		text := 0
		for _, value := range slices.Concat(rows[len(rows)-b.Len:]...) {
			text += len(value.Str)
		}
		if b.Len == 0 || b.Len > r.BatchRows || b.Len > 1 && text > vector.BatchBytes {
			return fmt.Errorf("a batch has %d rows and %d bytes of text", b.Len, text)
		}
		return err
	})
	return rows, err
}

// requireFreed checks that the sort holds no file, and no memory but its arenas.
func requireFreed(t *testing.T, disk *spilltest.Disk, sorts ...*external) {
	t.Helper()
	if _, open, peak := disk.Files(); open != 0 || peak > 3*len(sorts) {
		t.Errorf("%d files are open, and %d were at once", open, peak)
	}
	for _, e := range sorts {
		if e != nil && (e.table.buffer.Bytes()+e.table.reserved+e.runs.reserved != 0 || e.table.block != nil ||
			e.runs.buffer != nil || e.runs.merger.cursors != nil) {
			t.Error("the sort still holds memory")
		}
	}
}
