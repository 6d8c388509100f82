package shuffle

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

// A workload is the rows of each writer. A row is its number, and perhaps a text that follows from that.
type workload struct {
	limit                     int64
	partitions, writers, rows int
	batchRows                 int
	textBytes                 func(id int64) int // nil for rows of one width; negative for NULL
}

type fixture struct {
	workload
	budget *memory.Budget
	space  *spill.Space
	store  *Store
	filler string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w workload) start(t testing.TB, disk *spilltest.Disk) *fixture {
	f := &fixture{
		workload: w,
		budget:   memory.NewBudget(w.limit),
		space:    spill.NewSpace(disk),
		filler:   strings.Repeat("0123456789", 110_000),
	}
	columns := []expr.Column{{Type: types.Of(types.Long)}}
	if w.textBytes != nil {
		columns = append(columns, expr.Column{ID: 1, Type: types.Of(types.String), Nullable: true})
	}
	f.store = NewStore(columns, w.partitions, f.budget.NewAccount("the store"), f.space)
	t.Cleanup(func() {
		f.store.Close()
		f.store.Close()
		f.budget.Trim()
		if _, open, peak := disk.Files(); f.budget.Used() != 0 || open != 0 || peak > spillFiles {
			t.Errorf("%d bytes stay used and %d of %d files open", f.budget.Used(), open, peak)
		}
	})
	return f
}

func (f *fixture) resources() exec.Resources {
	account := f.budget.NewAccount("a worker")
	return exec.Resources{Account: account, Share: f.limit / int64(4*f.writers), BatchRows: f.batchRows}
}

func (f *fixture) text(id int64) types.Value {
	if n := f.textBytes(id); n >= 0 {
		return types.Value{Str: f.filler[id%10:][:n]}
	}
	return types.Value{Null: true}
}

func (f *fixture) partitionOf(id int64) uint32 { return uint32(id * 7919 % int64(f.partitions)) }

func inParallel(n int, work func(i int) error) error {
	var group sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return errors.Join(errs...)
}

func (f *fixture) write(writer int) error {
	r := f.resources()
	defer r.Account.Close()
	w, err := f.store.NewWriter(r)
	if err != nil {
		return err
	}
	defer w.Close()
	for id, end := int64(writer*f.rows), int64((writer+1)*f.rows); id < end && err == nil; {
		var ids []int64
		var texts []types.Value
		var partitions []uint32
		for ; id < end && len(ids) < f.batchRows; id++ {
			if ids, partitions = append(ids, id), append(partitions, f.partitionOf(id)); f.textBytes != nil {
				texts = append(texts, f.text(id))
			}
		}
		columns := []vector.Column{
			vector.Of(types.Of(types.Long), ids, nil),
			vector.FromValues(types.Of(types.String), texts...),
		}
		err = w.Write(&vector.Batch{Len: len(ids), Columns: columns[:len(f.store.Columns())]}, partitions)
	}
	return err
}

// read returns the numbers of the rows of the ranges, and checks their texts.
func (f *fixture) read(ctx context.Context, parts ...Range) (ids []int64, err error) {
	r := f.resources()
	defer r.Account.Close()
	reader := f.store.NewReader(r)
	for _, part := range parts {
		err = errors.Join(err, reader.Read(ctx, f.store, part, func(b *vector.Batch) error {
			vectors, err := b.LoadAll(nil)
			if err != nil {
				return err
			}
			ids = append(ids, vector.Values[int64](vectors[0])...)
			return f.check(vectors)
		}))
	}
	return ids, err
}

func (f *fixture) check(vectors []*vector.Vector) error {
	ids, bytes := vector.Values[int64](vectors[0]), 0
	for i := 0; i < len(ids) && f.textBytes != nil; i++ {
		text := vector.Values[string](vectors[1])[i]
		if bytes += len(text); f.text(ids[i]) != (types.Value{Str: text, Null: vectors[1].IsNull(i)}) {
			return fmt.Errorf("row %d has the wrong text", ids[i])
		}
	}
	if len(ids) == 0 || len(ids) > f.batchRows || len(ids) > 1 && bytes > vector.BatchBytes {
		return fmt.Errorf("a batch has %d rows and %d bytes of text", len(ids), bytes)
	}
	return nil
}

func (f *fixture) all() Range { return Range{To: f.partitions} }

// requireComplete checks that the rows are all there, by partition, with each writer's in order.
func (f *fixture) requireComplete(t *testing.T, ids []int64) {
	t.Helper()
	if total := f.store.Total().Rows; len(ids) != f.writers*f.rows || total != int64(len(ids)) {
		t.Fatalf("read %d rows of %d, want %d", len(ids), total, f.writers*f.rows)
	}
	seen := make([]bool, len(ids))
	for i, id := range ids {
		before := ids[max(i-1, 0)]
		p, q := f.partitionOf(before), f.partitionOf(id)
		if seen[id] || p > q || p == q && before/int64(f.rows) == id/int64(f.rows) && before > id {
			t.Fatalf("row %d follows row %d", id, before)
		}
		seen[id] = true
	}
}

func shortTexts(id int64) int { return int(id%90) - 5 }

func TestStoreUnderPressure(t *testing.T) {
	for name, w := range map[string]workload{
		"one width":     {limit: 3 << 20, partitions: 16, writers: 3, rows: 200_000, batchRows: 1000},
		"texts":         {limit: 3 << 20, partitions: 50, writers: 6, rows: 20_000, batchRows: 333},
		"one partition": {limit: 2 << 20, partitions: 1, writers: 2, rows: 40_000, batchRows: 7},
		"13,000 partitions": {
			limit: 24 << 20, partitions: 13_000, writers: 2, rows: 200_000, batchRows: vector.BatchRows,
		},
		"large rows": {
			limit: 24 << 20, partitions: 3, writers: 2, rows: 60, batchRows: 3,
			textBytes: func(id int64) int { return []int{1 << 20, 10, 200_000, 40_000, 1<<20 - 100}[id%5] },
		},
	} {
		t.Run(name, func(t *testing.T) {
			if w.textBytes == nil && name != "one width" {
				w.textBytes = shortTexts
			}
			f := w.start(t, &spilltest.Disk{})
			must(t, inParallel(w.writers, f.write))
			if f.space.Written() == 0 {
				t.Error("nothing was spilled")
			}
			ids, err := f.read(t.Context(), f.all())
			must(t, err)
			f.requireComplete(t, ids)
		})
	}
}

func TestPiecesAreReadWhileTheStoreSpills(t *testing.T) {
	const pieces = 5
	w := workload{limit: 64 << 20, partitions: 4, writers: 3, rows: 40_000, batchRows: 100, textBytes: shortTexts}
	f := w.start(t, &spilltest.Disk{})
	must(t, inParallel(f.writers, f.write))
	whole, err := f.read(t.Context(), f.all())
	must(t, err)
	parts := make([][]int64, f.partitions*pieces)
	must(t, inParallel(len(parts), func(i int) (err error) {
		if i%3 == 2 {
			if _, err := f.store.Reclaim(1); err != nil {
				return err
			}
		}
		part := Range{From: i / pieces, To: i/pieces + 1, Piece: i % pieces, Pieces: pieces}
		parts[i], err = f.read(t.Context(), part)
		return err
	}))
	if !slices.Equal(slices.Concat(parts...), whole) || f.space.Written() == 0 {
		t.Errorf("the pieces are not the whole, with %d bytes spilled", f.space.Written())
	}
}

func small() workload {
	return workload{limit: 8 << 20, partitions: 2, writers: 1, rows: 12, batchRows: 5, textBytes: shortTexts}
}

func TestAPageOutlivesItsSpillWhileItIsRead(t *testing.T) {
	f := small().start(t, &spilltest.Disk{})
	must(t, f.write(0))
	r := f.resources()
	defer r.Account.Close()
	must(t, f.store.NewReader(r).Read(t.Context(), f.store, f.all(), func(b *vector.Batch) error {
		must(t, f.store.spillAll())
		for range 4 { // These would take the place of a page that had been freed.
			block, err := r.Account.Alloc(maxPageBytes)
			must(t, err)
			clear(block)
		}
		vectors, err := b.LoadAll(nil)
		must(t, err)
		return f.check(vectors)
	}))
}

func TestEveryChangedByteOnDiskIsNoticed(t *testing.T) {
	disk := &spilltest.Disk{}
	f := small().start(t, disk)
	must(t, errors.Join(f.write(0), f.store.spillAll()))
	for offset := range f.space.Written() {
		disk.Flip(offset)
		if _, err := f.read(t.Context(), f.all()); sqlerr.Class(err) != "SPILL_FAILED" {
			t.Fatalf("with byte %d changed: %v", offset, err)
		}
		disk.Flip(offset)
	}
	ids, err := f.read(t.Context(), f.all())
	must(t, err)
	f.requireComplete(t, ids)
}

func TestEveryDiskCallCanFail(t *testing.T) {
	for n, reached := 1, true; reached; n++ {
		disk := &spilltest.Disk{FailNth: n}
		w := workload{limit: 512 << 10, partitions: 3, writers: 1, rows: 12_000, batchRows: 100, textBytes: shortTexts}
		f := w.start(t, disk)
		err := f.write(0)
		if err == nil {
			_, err = f.read(t.Context(), f.all())
		}
		reached = disk.Failed()
		if reached != errors.Is(err, spilltest.ErrInjected) || !reached && (err != nil || n < 5) {
			t.Fatalf("failing call %d: %v", n, err)
		}
	}
}

func TestReadStopsAtACancelAndReleaseFreesPages(t *testing.T) {
	f := small().start(t, &spilltest.Disk{})
	must(t, f.write(0))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if ids, err := f.read(ctx, f.all()); len(ids) > 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("read %d rows, %v", len(ids), err)
	}
	f.store.Release(0)
	if ids, err := f.read(t.Context(), Whole(1)); len(ids) != 6 || err != nil {
		t.Errorf("the other partition has %d rows, %v", len(ids), err)
	}
	if f.store.Release(1); f.budget.Used() != 2*chainOverhead {
		t.Errorf("%d bytes stay used", f.budget.Used())
	}
}

func TestPartitioners(t *testing.T) {
	rng, columns := rand.New(rand.NewPCG(1, 2)), []expr.Column{{Type: types.Of(types.String)}}
	r := exec.Resources{Account: memory.NewBudget(1 << 20).NewAccount("the test")}
	byHash, err := NewByHash(r, columns, []*expr.Expr{expr.Ref(columns[0])}, 4, 0)
	must(t, err)
	var rows []vectortest.Row
	for i := range 202 {
		rows = append(rows, vectortest.Row{{Str: fmt.Sprint(i % 101)}})
	}
	assign := func(p Partitioner, rows []vectortest.Row) []uint32 {
		partitions, err := p.Assign(vectortest.Batch(rng, []types.Type{columns[0].Type}, rows))
		must(t, err)
		return slices.Clone(partitions)
	}
	first := assign(byHash, rows)
	if !slices.Equal(first[:101], first[101:]) || slices.Min(first) != 0 || slices.Max(first) != 3 {
		t.Errorf("by hash: %v", first)
	}
	if byHash.Reseed(4, 1); slices.Equal(assign(byHash, rows), first) {
		t.Error("another seed gave the same partitions")
	}
	inTurn := &RoundRobin{Count: 3, Next: 2}
	got := append(assign(inTurn, rows[:2]), assign(inTurn, rows[:3])...)
	if !slices.Equal(got, []uint32{2, 0, 1, 2, 0}) {
		t.Errorf("in turn: %v", got)
	}
}
