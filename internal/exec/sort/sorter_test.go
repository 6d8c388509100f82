package sort

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func newOperator(t *testing.T, r exec.Resources, s *source) *Operator {
	t.Helper()
	op, err := New(r, s.input(), s.keys)
	must(t, err)
	return op
}

func requireSorts(t *testing.T, r exec.Resources, op *Operator, s *source) {
	t.Helper()
	got, err := collect(t.Context(), r, op)
	must(t, err)
	vectortest.RequireRows(t, got, s.sorted())
}

func TestSortMatchesAStableSort(t *testing.T) {
	multiPass := 0
	for seed := range 300 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, disk := randomSource(seed), &spilltest.Disk{}
			r := resources(t, disk, plenty, []int64{plenty, 2 << 10, 16 << 10, 100 << 10}[seed%4], s.batchRows)
			op := newOperator(t, r, s)
			requireSorts(t, r, op, s)
			made, _, _ := disk.Files()
			multiPass += vector.Bit(made > 2)
			s.rows = s.rows[len(s.rows)/2:]
			requireSorts(t, r, op, s)
			requireFreed(t, disk, op.sorter.rows)
		})
	}
	if multiPass < 15 {
		t.Errorf("only %d sorts merged in several passes", multiPass)
	}
}

func TestShapesOfKeys(t *testing.T) {
	const n = 70_000 // more than one step of a cancelCheck
	number := func(key func(i int) int) *source {
		return keyed(types.Long, n, vector.BatchRows, func(i int) types.Value {
			return types.Value{Int: int64(key(i))}
		})
	}
	text := func(n int, key func(i int) string) *source {
		return keyed(types.String, n, 200, func(i int) types.Value { return types.Value{Str: key(i)} })
	}
	for name, s := range map[string]*source{
		"random":          keyed(types.Long, n, vector.BatchRows, scrambled),
		"sorted":          number(func(i int) int { return i }),
		"reversed":        number(func(i int) int { return -i }),
		"one descent":     number(func(i int) int { return i % entriesPerCheck }),
		"ten values":      number(func(i int) int { return i * 7 % 10 }),
		"far clusters":    number(func(i int) int { return i%3<<61 + i*7919%50_000 }),
		"every magnitude": number(func(i int) int { return int(scrambled(i).Int >> (i % 64)) }),
		"long common prefix": text(2000, func(i int) string {
			return strings.Repeat("x", 3000) + fmt.Sprint(i*37%500)
		}),
		"each a prefix": text(2000, func(i int) string { return strings.Repeat("\x00", i*37%2000) }),
	} {
		t.Run(name, func(t *testing.T) {
			r := resources(t, &spilltest.Disk{}, plenty, plenty, vector.BatchRows)
			requireSorts(t, r, newOperator(t, r, s), s)
		})
	}
}

func TestRadixSortsMoreThanFitsInCache(t *testing.T) {
	const rowBits = 24
	rng, entries := rand.New(rand.NewPCG(1, 2)), make([]uint64, cachedEntries+1000)
	for i := range entries {
		entries[i] = rng.Uint64()>>rng.IntN(64)<<rowBits | uint64(i)
	}
	want := slices.Sorted(slices.Values(entries))
	r := radix{cancelCheck: cancelCheck{ctx: t.Context()}, orderedBits: rowBits}
	if r.sort(entries, make([]uint64, len(entries))); !slices.Equal(entries, want) {
		t.Error("the entries are not in order")
	}
}

func TestLargeRowsStayWithinTheShare(t *testing.T) {
	const share = 8 << 20
	s := keyed(types.String, 30, 1, func(i int) types.Value {
		return types.Value{Str: strings.Repeat("x", 1<<20*vector.Bit(i%5 > 0)) + fmt.Sprint(i*7%11)}
	})
	for _, share := range []int64{share, plenty} {
		disk := &spilltest.Disk{}
		r := resources(t, disk, plenty, share, vector.BatchRows)
		op := newOperator(t, r, s)
		requireSorts(t, r, op, s)
		requireFreed(t, disk, op.sorter.rows)
		if r.Account.Peak() > share {
			t.Errorf("the peak is %d bytes in a share of %d", r.Account.Peak(), share)
		}
	}
}

func TestResetReturnsAllButTheArenas(t *testing.T) {
	s := keyed(types.Long, 20_000, 100, scrambled)
	for _, share := range []int64{64 << 10, plenty} {
		r := resources(t, &spilltest.Disk{}, plenty, share, 100)
		op := newOperator(t, r, s)
		for range 3 {
			requireSorts(t, r, op, s)
			if used := r.Account.Used(); used <= 0 || used > 16<<10 {
				t.Fatalf("%d bytes are charged after a sort in a share of %d", used, share)
			}
		}
	}
}

func TestSpillsWhenTheBudgetRefuses(t *testing.T) {
	s := keyed(types.Long, 30_000, 100, scrambled)
	for limit := int64(0); limit < 400<<10; limit += 47 << 10 {
		disk := &spilltest.Disk{}
		r := resources(t, disk, limit, 1<<20, 100)
		op := newOperator(t, r, s)
		got, err := collect(t.Context(), r, op)
		requireFreed(t, disk, op.sorter.rows)
		if memory.IsExceeded(err) && limit < 100<<10 {
			continue
		}
		must(t, err)
		vectortest.RequireRows(t, got, s.sorted())
	}
}

func TestEveryDiskCallCanFail(t *testing.T) {
	s := keyed(types.Long, 150, 20, scrambled)
	for n := 1; ; n++ {
		disk := &spilltest.Disk{FailNth: n}
		r := resources(t, disk, plenty, 2<<10, 7)
		op := newOperator(t, r, s)
		_, err := collect(t.Context(), r, op)
		if !disk.Failed() {
			if n < 30 {
				t.Errorf("the sort made only %d calls", n-1)
			}
			return
		}
		if !errors.Is(err, spilltest.ErrInjected) {
			t.Fatalf("call %d failed, and the error is %v", n, err)
		}
		requireFreed(t, disk, op.sorter.rows)
		requireSorts(t, r, op, s)
	}
}

// countdown is a context that is cancelled once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestEveryCheckOfTheContextCanCancel(t *testing.T) {
	const n = 2*entriesPerCheck + 10
	values := make([]int64, n)
	for i := range values {
		values[i] = scrambled(i).Int >> (i % 2 * 40)
	}
	s := keyed(types.Long, 0, 1, nil)
	b := &vector.Batch{Len: n, Columns: []vector.Column{vector.Of(types.Of(types.Long), values, nil)}}
	sorter, err := NewSorter(resources(t, &spilltest.Disk{}, plenty, plenty, 10), s.columns[:1], s.keys)
	must(t, err)
	for checks := 0; ; checks++ {
		sorter.Reset()
		must(t, sorter.Add(t.Context(), b))
		ctx := &countdown{t.Context(), checks}
		if _, err := sorter.Next(ctx); ctx.left < 0 && !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at check %d, and the error is %v", checks, err)
		}
		if ctx.left >= 0 {
			if checks < 10 {
				t.Errorf("the sort looked at its context only %d times", checks)
			}
			return
		}
	}
}

func TestLiteralKeysAndNoColumns(t *testing.T) {
	keys := []expr.SortKey{{Expr: expr.Literal(types.Of(types.Null), types.Value{Null: true})}}
	sorter, err := NewSorter(resources(t, &spilltest.Disk{}, plenty, plenty, 100), nil, keys)
	must(t, err)
	must(t, sorter.Add(t.Context(), &vector.Batch{Len: 50}))
	if b, err := sorter.Next(t.Context()); err != nil || b.Len != 50 || len(b.Columns) != 0 {
		t.Errorf("got %v, %v; want 50 rows of no columns", b, err)
	}
}
