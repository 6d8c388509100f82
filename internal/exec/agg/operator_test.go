package agg

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func fixedRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// ascending is count(*) and max(text) by a scattered key, over rows whose every text is a new maximum.
func ascending(t *testing.T, n, groups, textBytes int) (*query, []row) {
	q := &query{Spec: Spec{Output: Results}}
	q.key(types.Of(types.Long), false)
	text := q.column(types.Of(types.String), false)
	q.call(t, "count")
	q.call(t, "max", text)
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{{Int: int64(i%groups) << 20}, {Str: fmt.Sprintf("%08d", i) + strings.Repeat("x", textBytes)}}
	}
	return q, rows
}

func requireModel(t *testing.T, r exec.Resources, q *query, rows []row) {
	t.Helper()
	var got []row
	must(t, build(t, r, q.Spec, source(fixedRand(), q.columns, r.BatchRows, rows)).Run(t.Context(), 0, into(&got, r)))
	vectortest.RequireRows(t, sortedByKey(got, len(q.Keys)), q.model(rows))
}

func TestFinishesWithinBudget(t *testing.T) {
	for _, c := range []struct {
		name                               string
		rows, groups, textBytes, batchRows int
		budget, share                      int64
	}{
		{"many groups", 60_000, 40_000, 40, 1000, 3 << 20, 1 << 20},
		{"the budget refuses first", 60_000, 40_000, 40, 1000, 4 << 20, plenty},
		{"texts larger than the share", 60, 30, 300 << 10, 2, 6 << 20, 256 << 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := resources(t, &spilltest.Disk{}, c.budget, c.share, c.batchRows)
			q, rows := ascending(t, c.rows, c.groups, c.textBytes)
			requireModel(t, r, q, rows)
			if r.Spill.Written() == 0 {
				t.Error("nothing went to disk")
			}
		})
	}
}

func TestReplacedTextDoesNotPileUp(t *testing.T) {
	r := resources(t, &spilltest.Disk{}, plenty, plenty, 20)
	q, rows := ascending(t, 5000, 10, 1000)
	requireModel(t, r, q, rows)
	if peak := r.Account.Peak(); peak > 200<<10 {
		t.Errorf("10 strings of 1 KB took %d bytes", peak)
	}
}

func TestOutputIsBoundedInBytes(t *testing.T) {
	q, rows := ascending(t, 40, 40, 100<<10)
	requireModel(t, resources(t, &spilltest.Disk{}, plenty, plenty, 100), q, rows)
}

func TestPartitionsLeaveNothingBehind(t *testing.T) {
	for _, share := range []int64{1, plenty} {
		r := resources(t, &spilltest.Disk{}, plenty, share, 50)
		q, rows := ascending(t, 200, 200, 10)
		op := build(t, r, q.Spec, repeated(q.columns, 1,
			vectortest.Batch(fixedRand(), []types.Type{q.columns[0].Type, q.columns[1].Type}, rows)))
		must(t, runAll(t.Context(), op, 20, drop))
		before := r.Account.Budget().Used()
		must(t, runAll(t.Context(), op, 200, drop))
		if after := r.Account.Budget().Used(); after > before {
			t.Errorf("with a share of %d, memory grew from %d to %d bytes", share, before, after)
		}
	}
}

func TestRunsAgainAfterAnError(t *testing.T) {
	stop := errors.New("enough")
	q, rows := ascending(t, 600, 300, 10)
	for _, share := range []int64{1, plenty} {
		r := resources(t, &spilltest.Disk{}, plenty, share, 50)
		input, failing := source(fixedRand(), q.columns, 50, rows), true
		op := build(t, r, q.Spec, exec.Input{Columns: q.columns,
			Source: operatorFunc(func(ctx context.Context, p int, emit vector.Emit) error {
				if err := input.Run(ctx, p, emit); err != nil || !failing {
					return err
				}
				return stop
			})})
		inputErr := op.Run(t.Context(), 0, drop)
		failing = false
		emitErr := op.Run(t.Context(), 0, func(*vector.Batch) error { return stop })
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		cancelErr := op.Run(cancelled, 0, drop)
		if !errors.Is(inputErr, stop) || !errors.Is(emitErr, stop) || !errors.Is(cancelErr, context.Canceled) {
			t.Fatalf("got %v, %v and %v", inputErr, emitErr, cancelErr)
		}
		var got []row
		must(t, op.Run(t.Context(), 0, into(&got, r)))
		vectortest.RequireRows(t, sortedByKey(got, 1), q.model(rows))
	}
}

func TestEveryBudgetGivesTheAnswerOrARefusal(t *testing.T) {
	q, rows := ascending(t, 3000, 2000, 100)
	want, answers := q.model(rows), 0
	for limit := int64(1 << 10); limit < 2<<20; limit += limit / 3 {
		var got []row
		r := resources(t, &spilltest.Disk{}, limit, 128<<10, 100)
		err := build(t, r, q.Spec, source(fixedRand(), q.columns, 100, rows)).Run(t.Context(), 0, into(&got, r))
		if !memory.IsExceeded(err) {
			must(t, err)
			vectortest.RequireRows(t, sortedByKey(got, 1), want)
			answers++
		}
	}
	if answers == 0 {
		t.Error("no budget was enough")
	}
}

func TestPartialPassesRowsOnlyWhileHashingIsUseless(t *testing.T) {
	q, rows := ascending(t, 20_000, 20_000, 0)
	_, few := ascending(t, 20_000, 3, 0)
	r := resources(t, &spilltest.Disk{}, plenty, 64<<10, 100)
	op := build(t, r, q.level(Partial, false), source(fixedRand(), q.columns, 100, rows[:1000], few))
	var states []row
	must(t, op.Run(t.Context(), 0, into(&states, r)))
	if len(states) != 1000 {
		t.Errorf("%d of 1000 distinct rows came out before the flush", len(states))
	}
	must(t, op.Run(t.Context(), 1, into(&states, r)))
	if passed := len(states) - 1000; passed == 0 || passed > len(few)/2 {
		t.Errorf("%d of %d rows in 3 groups passed by the table", passed, len(few))
	}
}

func TestCodesAreLookedUpOncePerDictionary(t *testing.T) {
	q := &query{Spec: Spec{Output: Results}}
	q.key(types.Of(types.String), true)
	q.key(types.Of(types.String), true)
	q.call(t, "count")
	rng := fixedRand()
	var batches []*vector.Batch
	var rows []row
	for _, entries := range [][]string{{"a", "b", "a"}, {"b", "c", ""}} {
		dict := &vector.Dictionary{Values: vector.Of(types.Of(types.String), entries, nil)}
		for range 5 {
			b := &vector.Batch{Len: 200}
			for range q.Keys {
				v := &vector.Vector{Type: dict.Values.Type, Len: b.Len, Dict: dict}
				for range b.Len {
					v.Codes, v.Nulls = append(v.Codes, rng.Uint32N(3)), append(v.Nulls, rng.IntN(4) == 0)
				}
				b.Columns = append(b.Columns, v)
			}
			batches = append(batches, b)
			rows, _ = vectortest.AppendRows(rows, b) // Vectors load without error.
		}
	}
	r := resources(t, &spilltest.Disk{}, plenty, plenty, 200)
	op := build(t, r, q.Spec, repeated(q.columns, 2, batches...))
	var got []row
	must(t, op.Run(t.Context(), 0, into(&got, r)))
	vectortest.RequireRows(t, sortedByKey(got, 2), q.model(append(rows, rows...)))
	if cells := op.(*complete).table.direct.cells; len(cells) == 0 {
		t.Error("the direct array was not used")
	}
}

func TestFilterGuardsArguments(t *testing.T) {
	q := &query{Spec: Spec{Output: Results}}
	text, valid := q.column(types.Of(types.String), false), q.column(types.Of(types.Boolean), false)
	q.call(t, "sum", text)
	rows := []row{{{Str: "1.5"}, {Int: 1}}, {{Str: "none"}, {Int: 0}}}
	r := resources(t, &spilltest.Disk{}, plenty, plenty, 10)
	for filter, condition := range map[*expr.Expr]string{valid: "", nil: "CAST_INVALID_INPUT"} {
		q.Steps[0].Call.Filter = filter
		err := build(t, r, q.Spec, source(fixedRand(), q.columns, 10, rows)).Run(t.Context(), 0, drop)
		if sqlerr.Class(err) != condition {
			t.Errorf("got %v, want condition %q", err, condition)
		}
	}
}
