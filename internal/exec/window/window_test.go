package window

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The columns of the input. Each one's id is its place.
const (
	integer = iota
	long
	double
	text
	money
	wide
	part
)

func columns() (all []expr.Column) {
	for i, t := range []types.Type{
		types.Of(types.Int), types.Of(types.Long), types.Of(types.Double), types.Of(types.String),
		types.DecimalOf(5, 2), types.DecimalOf(30, 2), types.Of(types.Int),
	} {
		all = append(all, expr.Column{ID: expr.ColumnID(i), Name: fmt.Sprint("c", i), Type: t, Nullable: true})
	}
	return all
}

func ref(column int) *expr.Expr { return expr.Ref(columns()[column]) }

func number(n int) *expr.Expr { return expr.Literal(types.Of(types.Int), types.Value{Int: int64(n)}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type generator struct{ *rand.Rand }

func oneOf[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) rows(n, partitions int) []row {
	all, spread, nullsIn := make([]row, n), oneOf(g, 3, 40, 400), oneOf(g, 2, 8, 1000)
	for i := range all {
		some := func() int64 { return int64(g.IntN(spread) - spread/2) }
		all[i] = row{
			{Int: some()}, {Int: some()}, {Float: float64(some()) / 4}, {Str: strings.Repeat(fmt.Sprint(some()), g.IntN(5))},
			{Int: some()}, {Wide: decimal.Mul64(some(), 1<<62)}, {Int: int64(g.IntN(partitions))},
		}
		for c := range all[i] {
			if g.IntN(nullsIn) == 0 && (c != part || partitions > 1) {
				all[i][c] = null
			}
		}
	}
	return all
}

func (g generator) frame(order []expr.SortKey) analytic.Frame {
	f, reach := analytic.Frame{Rows: g.IntN(2) == 0 || len(order) == 0}, oneOf(g, 2, 12, 150)
	offsets := []int{g.IntN(2*reach) - reach, g.IntN(2*reach) - reach}
	slices.Sort(offsets)
	for i, bound := range []*analytic.Bound{&f.Start, &f.End} {
		switch kind := g.IntN(4); {
		case kind == 0:
			bound.Unbounded = true
		case kind == 1:
		case f.Rows || len(order) == 1 && order[0].Expr.Column <= double:
			bound.Offset = number(offsets[i])
		case len(order) == 1 && order[0].Expr.Column == money:
			bound.Offset = expr.Literal(order[0].Expr.Type, types.Value{Int: int64(offsets[i])})
		}
	}
	return must(analytic.ResolveFrame(f, order, expr.Env{}))
}

func (g generator) call(order []expr.SortKey) (c analytic.Call) {
	x, y, flag := ref(g.IntN(part)), ref(g.IntN(part)),
		expr.Literal(types.Of(types.Boolean), types.BoolValue(g.IntN(2) == 0))
	offset, fallback := number(oneOf(g, 0, 1, 1, 2, -1, 9, -70)), oneOf(g, x, expr.Literal(x.Type, null))
	uses := []aggregate.Use{
		{Name: oneOf(g, "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "count")},
		{Name: "ntile", Args: []*expr.Expr{number(1 + g.IntN(9))}},
		{Name: oneOf(g, "lag", "lead"), Args: []*expr.Expr{x, offset, fallback}},
		{Name: "nth_value", Args: []*expr.Expr{x, number(1 + g.IntN(4))}},
		{Name: oneOf(g, "first", "last", "any_value"), Args: []*expr.Expr{x, flag}},
		{Name: oneOf(g, "count", "min", "max"), Args: []*expr.Expr{x}},
		{Name: oneOf(g, "min_by", "max_by"), Args: []*expr.Expr{x, y}},
		{Name: oneOf(g, "sum", "avg", "bit_xor"), Args: []*expr.Expr{ref(oneOf(g, integer, long))}},
		{Name: oneOf(g, "sum", "var_pop", "median"), Args: []*expr.Expr{ref(double)}},
		{Name: oneOf(g, "collect_list", "collect_set", "listagg", "mode"), Args: []*expr.Expr{ref(text)}},
	}
	if use := oneOf(g, uses...); analytic.IsFunction(use.Name) {
		c = must(analytic.Resolve(expr.ANSI, use.Name, use.Args, expr.Env{}))
		c.IgnoreNulls = analytic.ReadsRow(use.Name) && g.IntN(2) == 0
	} else {
		c.Call = must(use.Resolve(aggregate.Builtin(use.Name)))
	}
	if c.ReadsFrame() {
		c.Frame = g.frame(order)
	}
	return c
}

func (g generator) spec() (spec analytic.Spec) {
	if g.IntN(5) > 0 {
		spec.Partition = []*expr.Expr{ref(part)}
	}
	for range oneOf(g, 0, 1, 1, 1, 2) {
		spec.Order = append(spec.Order, expr.SortKey{
			Expr: ref(g.IntN(part)), Descending: g.IntN(2) == 0, NullsFirst: g.IntN(2) == 0,
		})
	}
	for range oneOf(g, 1, 4, 6) {
		spec.Calls = append(spec.Calls, g.call(spec.Order))
	}
	return spec
}

// A source is sorted rows, in batches.
type source struct {
	rows      []row
	batchRows int
}

func (s source) Run(_ context.Context, _ int, emit vector.Emit) error {
	for chunk := range slices.Chunk(s.rows, s.batchRows) {
		b := &vector.Batch{Len: len(chunk)}
		for c, column := range columns() {
			values := make([]types.Value, len(chunk))
			for i, r := range chunk {
				values[i] = r[c]
			}
			b.Columns = append(b.Columns, vector.FromValues(column.Type, values...))
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

type fixture struct{ *Operator }

func newFixture(t *testing.T, spec analytic.Spec, input source, share int64, disk spill.Disk) fixture {
	budget := memory.NewBudget(1 << 30)
	r := exec.Resources{Account: budget.NewAccount("the window"), Share: share, Spill: spill.NewSpace(disk), BatchRows: input.batchRows}
	t.Cleanup(budget.Trim)
	t.Cleanup(r.Account.Close)
	return fixture{must(New(r, spec, exec.Input{Source: input, Columns: columns()}))}
}

func (f fixture) rows(ctx context.Context) (all []row, err error) {
	err = f.Run(ctx, 0, func(b *vector.Batch) error {
		vectors, err := b.LoadAll(nil)
		for i := range b.Len {
			var r row
			for _, v := range vectors {
				r = append(r, v.Value(i))
			}
			all = append(all, r)
		}
		return err
	})
	return all, err
}

func expected(spec analytic.Spec, sorted []row) (all []row) {
	for len(sorted) > 0 {
		m := model{spec.Order, sorted}
		if n := slices.IndexFunc(sorted, func(r row) bool {
			return spec.Partition != nil && r[part] != sorted[0][part]
		}); n > 0 {
			m.rows = sorted[:n]
		}
		for i, r := range m.rows {
			r = slices.Clone(r)
			for _, call := range spec.Calls {
				r = append(r, m.result(call, i))
			}
			all = append(all, r)
		}
		sorted = sorted[len(m.rows):]
	}
	return all
}

func check(t *testing.T, what string, got, want []row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d rows, want %d", what, len(got), len(want))
	}
	for i := range got {
		for c := range want[i] {
			if !same(got[i][c], want[i][c]) {
				t.Fatalf("%s: column %d of row %d is %+v, want %+v", what, c, i, got[i][c], want[i][c])
			}
		}
	}
}

func sortedRows(spec analytic.Spec, rows []row) []row {
	slices.SortStableFunc(rows, func(x, y row) int { return compareRows(spec.SortKeys(), x, y) })
	return rows
}

func TestAgainstTheModel(t *testing.T) {
	spills := 0
	for seed := range uint64(160) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		spec := g.spec()
		rows := sortedRows(spec, g.rows(oneOf(g, 0, 1, 30, 120, 260), oneOf(g, 1, 2, 40)))
		want := expected(spec, rows)
		for _, batchRows := range []int{1, 2, 7, 100, vector.BatchRows} {
			share, disk := oneOf[int64](g, 1, 8<<10, 1<<26), &spilltest.Disk{}
			f := newFixture(t, spec, source{rows, batchRows}, share, disk)
			for range 1 + g.IntN(2) { // An operator runs one partition after another.
				check(t, fmt.Sprintf("seed %d, batches of %d, share %d, %s", seed, batchRows, share, spec), must(f.rows(t.Context())), want)
			}
			made, open, _ := disk.Files()
			if spills += made; open > 0 {
				t.Fatalf("seed %d leaves %d files open", seed, open)
			}
		}
	}
	if spills == 0 {
		t.Error("nothing spilled")
	}
}

func TestFailuresAreReportedAndLeaveTheOperatorReady(t *testing.T) {
	for seed := range uint64(6) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		spec := g.spec()
		rows := sortedRows(spec, g.rows(24, 2))
		want := expected(spec, rows)
		for n, reached := 1, true; reached; n++ {
			disk := &spilltest.Disk{FailNth: n}
			f := newFixture(t, spec, source{rows, 7}, 1, disk)
			_, err := f.rows(t.Context())
			if reached = disk.Failed(); reached != errors.Is(err, spilltest.ErrInjected) {
				t.Fatalf("seed %d: call %d of the disk failed: %t, and the error is %v", seed, n, reached, err)
			}
			disk.FailNth = 0
			check(t, fmt.Sprint("after a failure, seed ", seed), must(f.rows(t.Context())), want)
		}
	}
}

// Reads of a spilled partition show how the work grows, without a clock.
type countingDisk struct {
	spilltest.Disk
	read int64
}

type countedFile struct {
	spill.RawFile
	disk *countingDisk
}

func (d *countingDisk) Create() (spill.RawFile, error) {
	file, err := d.Disk.Create()
	return countedFile{file, d}, err
}

func (f countedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.read += int64(len(p))
	return f.RawFile.ReadAt(p, offset)
}

func TestLargePartitionIsReadAFewTimesWithinTheShare(t *testing.T) {
	const n, share = 60_000, 256 << 10
	spec := analytic.Spec{Order: []expr.SortKey{{Expr: ref(long)}}}
	rows := sortedRows(spec, generator{rand.New(rand.NewPCG(1, 3))}.rows(n, 1))
	unbounded := analytic.Bound{Unbounded: true}
	for _, frame := range []analytic.Frame{
		analytic.WholePartition(), analytic.UpToCurrent(true), analytic.UpToCurrent(false), {Rows: true, End: unbounded},
		{End: unbounded},
		{Rows: true, Start: analytic.Bound{Offset: number(-n / 3)}, End: analytic.Bound{Offset: number(n / 4)}},
	} {
		spec.Calls = []analytic.Call{{Call: must(aggregate.Resolve(expr.ANSI, "max", []*expr.Expr{ref(text)})), Frame: frame}}
		disk := &countingDisk{}
		f := newFixture(t, spec, source{rows, 256}, share, disk)
		got := must(f.rows(t.Context()))
		for i := 0; i < n; i += n / 7 {
			if want := (model{spec.Order, rows}).result(spec.Calls[0], i); !same(got[i][part+1], want) {
				t.Errorf("%s: row %d has %v, want %v", frame, i, got[i][part+1], want)
			}
		}
		if written := f.Spill.Written(); written < 8*share || disk.read > 12*written || f.Account.Peak() > 2*share {
			t.Errorf("%s: wrote %d bytes, read %d, and held %d", frame, written, disk.read, f.Account.Peak())
		}
	}
}
