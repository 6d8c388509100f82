package shuffle

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

// nearHalf returns a value at an end of what half of the type's width holds, or that far past it.
func nearHalf(rng *rand.Rand, t types.Type, past int64) types.Value {
	highest := map[types.Layout]int64{
		types.Int32Layout: math.MaxInt16, types.Int64Layout: math.MaxInt32, types.Int128Layout: math.MaxInt64,
	}[t.Layout()]
	value := decimal.FromInt64(highest).Add(decimal.FromInt64(past))
	if rng.IntN(2) == 0 {
		value = decimal.FromInt64(-highest - 1).Add(decimal.FromInt64(-past))
	}
	if t.Layout() == types.Int128Layout {
		return types.Value{Wide: value}
	}
	return types.Value{Int: int64(value.Lo)}
}

func TestNarrowRowsWidenAsTheirValuesDo(t *testing.T) {
	integers := []types.Type{types.Of(types.Int), types.Of(types.Long), types.DecimalOf(38, 0)}
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 3))
		columnTypes, columns := make([]types.Type, 1+rng.IntN(6)), []expr.Column(nil)
		for i := range columnTypes {
			columnTypes[i] = integers[rng.IntN(len(integers))]
			columns = append(columns, expr.Column{Type: columnTypes[i], Nullable: true})
		}
		budget, partitions := memory.NewBudget(1<<30), []int{3, minStagedPartitions}[seed%2]
		r := exec.Resources{Account: budget.NewAccount("a worker"), Share: 2 << 20, BatchRows: 50}
		store := NewStore(columns, partitions, budget.NewAccount("the store"), spill.NewSpace(&spilltest.Disk{}))
		store.KeepNarrow()
		w, err := store.NewWriter(r)
		must(t, err)
		want := make([][]vectortest.Row, partitions)
		for batch := range 12 {
			part, targets := make([]vectortest.Row, 1+rng.IntN(700)), []uint32(nil)
			for i := range part {
				for _, typ := range columnTypes {
					part[i] = append(part[i], nearHalf(rng, typ, 0))
				}
				targets = append(targets, rng.Uint32N(uint32(partitions)))
				want[targets[i]] = append(want[targets[i]], part[i])
			}
			if row, column := part[rng.IntN(len(part))], rng.IntN(len(columns)); batch > 0 {
				row[column] = []types.Value{{Null: true}, nearHalf(rng, columnTypes[column], 1)}[rng.IntN(2)]
			}
			must(t, w.Write(vectortest.Batch(rng, columnTypes, part), targets))
			if batch == 0 && w.shard.layout.Width() > store.layout.Width()/2 {
				t.Fatalf("seed %d: the first rows have %d bytes of %d",
					seed, w.shard.layout.Width(), store.layout.Width())
			}
			if rng.IntN(5) == 0 {
				_, err = store.Reclaim(1)
				must(t, err)
			}
		}
		w.Close()
		var got []vectortest.Row
		must(t, store.NewReader(r).Read(t.Context(), store, Range{To: partitions}, func(b *vector.Batch) (err error) {
			got, err = vectortest.AppendRows(got, b)
			return err
		}))
		vectortest.RequireRows(t, got, slices.Concat(want...))
		size := store.Total()
		if size.Bytes != size.Rows*int64(store.layout.Width()) || len(store.shards) > maxWidenings+1 ||
			store.Hold() != nil {
			t.Errorf("seed %d: the store counts %v in %d shards, or can be held", seed, size, len(store.shards))
		}
		store.Close()
		r.Account.Close()
		budget.Trim()
	}
}

func TestRowsStayWholeWhereWideningWouldCostMuchOfTheShare(t *testing.T) {
	f := workload{limit: 64 << 20, partitions: 13_000, writers: 1, rows: 10, batchRows: 10}.start(t, &spilltest.Disk{})
	f.store.KeepNarrow()
	must(t, f.write(0))
	if f.store.shards[0].layout != f.store.layout {
		t.Error("the rows are narrow")
	}
}

func TestDistributeAgreesWithItsTwin(t *testing.T) {
	const pages, pageBytes = 5, 400
	account := memory.NewBudget(1 << 20).NewAccount("the test")
	defer account.Close()
	block, err := account.Alloc(pages * pageBytes)
	must(t, err)
	rng := rand.New(rand.NewPCG(4, 4))
	for size := 1; size <= maxStagedBytes; size++ {
		partitions, staged := make([]uint32, 100), make([]byte, 100*size+maxStagedBytes)
		for i := range staged {
			staged[i], partitions[i%len(partitions)] = byte(rng.Uint32()), rng.Uint32N(pages)
		}
		moved := func(distribute func([]byte, int, []uint32, []cursor) int) (count int, filled [][]byte) {
			var cursors []cursor
			for page := range slices.Chunk(block, pageBytes) {
				cursors = append(cursors, cursor{rows.AddrOf(page), rows.AddrOf(page) + pageBytes})
			}
			count = distribute(staged, size, partitions, cursors)
			for i, c := range cursors {
				filled = append(filled, slices.Clone(block[i*pageBytes:c.next-rows.AddrOf(block)]))
			}
			return count, filled
		}
		count, got := moved(distribute)
		wantCount, want := moved(distributeGeneric)
		if count != wantCount || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("rows of %d bytes: moved %d as %x, want %d as %x", size, count, got, wantCount, want)
		}
	}
}
