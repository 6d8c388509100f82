package rows

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
	"github.com/dovetail/dovetail/internal/value/vector/vectortest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBuffer(t *testing.T, fields []types.Field, limit int64) (*Buffer, []types.Type) {
	var columns []expr.Column
	var columnTypes []types.Type
	for _, f := range fields {
		columns = append(columns, expr.Column{Type: f.Type, Nullable: f.Nullable})
		columnTypes = append(columnTypes, f.Type)
	}
	layout := NewLayout(columns)
	account := memory.NewBudget(limit).NewAccount("the test")
	t.Cleanup(account.Budget().Trim)
	t.Cleanup(account.Close)
	return layout.NewBuffer(account), columnTypes
}

// readCopies reads the rows from copies of the pages, which must mean the same.
func readCopies(t *testing.T, b *Buffer) (got []vectortest.Row) {
	account := memory.NewBudget(1 << 30).NewAccount("the reader")
	defer account.Budget().Trim()
	defer account.Close()
	reader, addrs := b.layout.NewReader(vector.NewArena(account)), make([]Addr, 0, 7)
	reader.ExpectNulls(b.HasNulls())
	for _, original := range b.Pages() {
		page, err := account.Alloc(len(original))
		must(t, err)
		for copy(page, original); len(page) > 0; {
			addrs, page = b.layout.Walk(addrs[:0], page)
			Prefetch(addrs, b.layout.Width())
			batch, err := reader.Batch(addrs)
			must(t, err)
			got, err = vectortest.AppendRows(got, batch)
			must(t, err)
		}
	}
	return got
}

func TestRowsComeBackAsTheyWent(t *testing.T) {
	for seed := range uint64(60) {
		rng, all := rand.New(rand.NewPCG(seed, 0)), vectortest.Types()
		fields := make([]types.Field, seed%20)
		for i := range fields {
			fields[i] = types.Field{Type: all[rng.IntN(len(all))], Nullable: rng.IntN(4) > 0}
		}
		b, columns := newBuffer(t, fields, 1<<30)
		want := vectortest.Rows(rng, fields, rng.IntN(200))
		for part := range slices.Chunk(want, 1+rng.IntN(100)) {
			addrs, err := b.Append(vectortest.Batch(rng, columns, part))
			must(t, err)
			for i, row := range part {
				for column, value := range row {
					if b.layout.Field(column).IsNull(addrs[i]) != value.Null {
						t.Fatalf("seed %d: the NULL flag of %v is wrong", seed, value)
					}
				}
			}
		}
		vectortest.RequireRows(t, readCopies(t, b), want)
		if b.Reset(); b.Len() != 0 || b.Bytes() != 0 || slices.Contains(b.HasNulls(), true) {
			t.Fatalf("seed %d: the buffer is not empty", seed)
		}
	}
}

func TestARefusedBatchLeavesTheBufferAsItWas(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	b, columns := newBuffer(t, []types.Field{{Type: types.Of(types.String)}}, 100<<10)
	small, large := vectortest.Row{{Str: "small"}}, vectortest.Row{{Str: string(bytes.Repeat([]byte{'x'}, 30<<10))}}
	var want []vectortest.Row
	parts := [][]vectortest.Row{
		{large, large, large, large}, {small}, {small, large, large, large, large}, {small, large},
	}
	for _, part := range parts {
		_, err := b.Append(vectortest.Batch(rng, columns, part))
		if memory.IsExceeded(err) != (len(part) > 2) {
			t.Fatalf("appending %d rows: %v", len(part), err)
		}
		if err == nil {
			want = append(want, part...)
		}
		vectortest.RequireRows(t, readCopies(t, b), want)
	}
}
