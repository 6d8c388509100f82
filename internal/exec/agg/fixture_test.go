package agg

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
	"github.com/dovetail/dovetail/internal/expr/aggregate"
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

func resources(tb testing.TB, disk *spilltest.Disk, limit, share int64, batchRows int) exec.Resources {
	budget := memory.NewBudget(limit)
	account := budget.NewAccount("the aggregate")
	tb.Cleanup(func() {
		account.Close()
		if _, open, _ := disk.Files(); open != 0 || budget.Used() != 0 {
			tb.Errorf("%d files and %d bytes are left", open, budget.Used())
		}
		budget.Trim()
	})
	return exec.Resources{Account: account, Share: share, Spill: spill.NewSpace(disk), BatchRows: batchRows}
}

// A query builds a Spec over columns of its own.
type query struct {
	ids     expr.IDs
	columns []expr.Column
	Spec
}

func (q *query) newColumn(t types.Type, nullable bool) expr.Column {
	id := q.ids.Next()
	return expr.Column{ID: id, Name: fmt.Sprint("c", id), Type: t, Nullable: nullable}
}

// column adds an input column. Its position is its id less one, if no call was added before it.
func (q *query) column(t types.Type, nullable bool) *expr.Expr {
	q.columns = append(q.columns, q.newColumn(t, nullable))
	return expr.Ref(q.columns[len(q.columns)-1])
}

func (q *query) key(t types.Type, nullable bool) {
	q.column(t, nullable)
	q.Keys = append(q.Keys, expr.Keep(q.columns[len(q.columns)-1]))
}

func (q *query) call(tb testing.TB, name string, args ...*expr.Expr) {
	call, err := aggregate.Resolve(expr.ANSI, name, args)
	must(tb, err)
	call.Result.ID = q.ids.Next()
	step := Step{Call: call}
	for _, state := range call.States() {
		step.States = append(step.States, q.newColumn(state.Type, state.Nullable))
	}
	q.Steps = append(q.Steps, step)
}

// level returns the query as one of a chain of aggregates.
func (q *query) level(output Output, merge bool) Spec {
	spec := Spec{Keys: q.Keys, Steps: slices.Clone(q.Steps), Output: output}
	for i := range spec.Steps {
		spec.Steps[i].Merge = merge
	}
	return spec
}

type operatorFunc func(ctx context.Context, partition int, emit vector.Emit) error

func (f operatorFunc) Run(ctx context.Context, partition int, emit vector.Emit) error {
	return f(ctx, partition, emit)
}

// source returns the partitions in batches of any form, whose text is wiped once they have been emitted.
func source(rng *rand.Rand, columns []expr.Column, batchRows int, partitions ...[]row) exec.Input {
	var ts []types.Type
	for _, c := range columns {
		ts = append(ts, c.Type)
	}
	return exec.Input{Columns: columns,
		Source: operatorFunc(func(_ context.Context, partition int, emit vector.Emit) error {
			for rows := range slices.Chunk(partitions[partition], batchRows) {
				rows, texts := withOwnText(rows)
				err := emit(vectortest.Batch(rng, ts, rows))
				for _, text := range texts {
					vector.Fill(text, '#')
				}
				if err != nil {
					return err
				}
			}
			return nil
		})}
}

func withOwnText(rows []row) (copies []row, texts [][]byte) {
	for _, r := range rows {
		r = slices.Clone(r)
		for i := range r {
			if r[i].Str != "" {
				texts = append(texts, []byte(r[i].Str))
				r[i].Str = vector.AsString(texts[len(texts)-1])
			}
		}
		copies = append(copies, r)
	}
	return copies, texts
}

func repeated(columns []expr.Column, times int, batches ...*vector.Batch) exec.Input {
	return exec.Input{Columns: columns, Source: operatorFunc(func(_ context.Context, _ int, emit vector.Emit) error {
		for i := range times * len(batches) {
			if err := emit(batches[i%len(batches)]); err != nil {
				return err
			}
		}
		return nil
	})}
}

// into returns an emit that collects rows, and fails if a batch is out of bounds.
func into(rows *[]row, r exec.Resources) vector.Emit {
	return func(b *vector.Batch) (err error) {
		*rows, err = vectortest.AppendRows(*rows, b)
		text := 0
		for _, added := range (*rows)[len(*rows)-b.Len:] {
			for _, value := range added {
				text += len(value.Str)
			}
		}
		if b.Len == 0 || b.Len > r.BatchRows || b.Len > 1 && text > vector.BatchBytes {
			return fmt.Errorf("a batch has %d rows and %d bytes of text", b.Len, text)
		}
		return err
	}
}

func drop(*vector.Batch) error { return nil }

func build(tb testing.TB, r exec.Resources, spec Spec, input exec.Input) exec.Operator {
	op, err := New(r, spec, input)
	must(tb, err)
	return op
}

// runAll runs the first n partitions, and flushes.
func runAll(ctx context.Context, op exec.Operator, n int, emit vector.Emit) error {
	for partition := range n {
		if err := op.Run(ctx, partition, emit); err != nil {
			return err
		}
	}
	if flusher, ok := op.(exec.Flusher); ok {
		return flusher.Flush(ctx, emit)
	}
	return nil
}
