package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func mustOpen(t *testing.T, path string) (*Files, *Table) {
	t.Helper()
	files := NewFiles(storage.Local{})
	opened, err := files.Open(t.Context(), path, reading{}.asParquet(t))
	if err != nil {
		t.Fatal(err)
	}
	return files, opened
}

// doubles returns a row group of one column, with the bounds that writers give it: NaN is left out.
func doubles(values ...any) []parquettest.Chunk {
	chunk := parquettest.Chunk{Element: parquettest.Leaf("x", format.Double, nil), Values: values}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if x, ok := v.(float64); ok && !math.IsNaN(x) {
			lo, hi = min(lo, x), max(hi, x)
			chunk.Statistics = parquettest.Between(lo, hi)
		}
	}
	return []parquettest.Chunk{chunk}
}

// holds evaluates a predicate on one value of a DOUBLE.
func holds(p table.Predicate, x any) bool {
	switch p.Op {
	case table.And:
		return holds(p.Args[0], x) && holds(p.Args[1], x)
	case table.Or:
		return holds(p.Args[0], x) || holds(p.Args[1], x)
	case table.IsNull, table.IsNotNull:
		return (x == nil) == (p.Op == table.IsNull)
	default: // a comparison or an In
		return x != nil && slices.ContainsFunc(p.Values, func(v types.Value) bool {
			c := types.CompareFloats(x.(float64), v.Float)
			return map[table.Op]bool{
				table.Equal: c == 0, table.In: c == 0, table.NotEqual: c != 0,
				table.Less: c < 0, table.LessEqual: c <= 0, table.Greater: c > 0, table.GreaterEqual: c >= 0,
			}[p.Op]
		})
	}
}

func TestSkippingLosesNoRow(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	pool := []any{-1.0, math.Copysign(0, -1), 0.0, 1.0, 2.0, math.Inf(1), math.NaN(), nil}
	var spec parquettest.File
	for range 100 {
		spec.Groups = append(spec.Groups, doubles(pool[r.IntN(len(pool))], pool[r.IntN(len(pool))]))
	}
	path := filepath.Join(t.TempDir(), "a")
	spec.Write(t, path)
	files, opened := mustOpen(t, path)
	test := func() table.Predicate {
		return table.Predicate{
			Op: table.Op(r.IntN(int(table.And))), Values: []types.Value{{Float: pool[r.IntN(len(pool)-1)].(float64)}},
		}
	}
	total := 0
	for range 300 {
		p := []table.Predicate{
			test(), {Op: table.And, Args: []table.Predicate{test(), test()}},
			{Op: table.Or, Args: []table.Predicate{test(), test()}},
		}[r.IntN(3)]
		splits, skipped, err := files.Splits(t.Context(), opened, nil, []table.Predicate{p})
		if total += skipped; err != nil || len(splits)+skipped != len(spec.Groups) {
			t.Fatalf("kept %d and skipped %d: %v", len(splits), skipped, err)
		}
		for group, chunks := range spec.Groups {
			kept := slices.ContainsFunc(splits, func(s table.Split) bool { return s.Index == group })
			if !kept && slices.ContainsFunc(chunks[0].Values, func(x any) bool { return holds(p, x) }) {
				t.Fatalf("%+v skipped %v", p, chunks[0].Values)
			}
		}
	}
	if total < 3000 {
		t.Errorf("only %d of 30,000 row groups were skipped", total)
	}
}

func TestSplitsArePrunedAndMeasured(t *testing.T) {
	group := func(lo, hi int64) []parquettest.Chunk {
		return []parquettest.Chunk{{Element: parquettest.Leaf("n", format.Int64, nil), Values: []any{lo, hi}, Statistics: parquettest.Between(lo, hi)}}
	}
	root := t.TempDir()
	for _, folder := range []string{"p=1", "p=2"} {
		parquettest.File{Groups: [][]parquettest.Chunk{group(0, 9), group(10, 19), group(20, 20)}}.Write(t, filepath.Join(root, folder, "a"))
	}
	files, opened := mustOpen(t, root)
	if err := os.Remove(opened.Files[1].Path); err != nil { // It must not be opened.
		t.Fatal(err)
	}
	inFirstFile := table.Predicate{Op: table.Equal, Field: 1, Values: []types.Value{{Int: 1}}}
	for _, c := range []struct {
		op     table.Op
		values []types.Value
		want   string // row groups, then bounds
	}{
		{table.Equal, []types.Value{{Int: 10}}, "[1] 10 19"},
		{table.NotEqual, []types.Value{{Int: 20}}, "[0 1] 0 19"},
		{table.Less, []types.Value{{Int: 10}}, "[0] 0 9"},
		{table.LessEqual, []types.Value{{Int: 10}}, "[0 1] 0 19"},
		{table.Greater, []types.Value{{Int: 19}}, "[2] 20 20"},
		{table.GreaterEqual, []types.Value{{Int: 19}}, "[1 2] 10 20"},
		{table.In, []types.Value{{Int: 20}, {Null: true}, {Int: 3}}, "[0 2] 0 20"},
		{table.IsNull, nil, "[] 0 0"},
	} {
		splits, skipped, err := files.Splits(t.Context(), opened, []int{0, 1},
			[]table.Predicate{inFirstFile, {Op: c.op, Values: c.values}})
		var groups []int
		for _, s := range splits {
			if groups = append(groups, s.Index); s.Rows != 2 || s.Bytes < 16 || s.RawBytes != 2*(8+4) {
				t.Errorf("got %+v", s)
			}
		}
		bounds := files.Bounds(opened, splits, []int{0})[0]
		lo, hi, ok := bounds.Min, bounds.Max, bounds.Known
		if got := fmt.Sprint(groups, lo.Int, hi.Int); err != nil || got != c.want || skipped != 4-len(splits) ||
			ok != (groups != nil) {
			t.Errorf("op %d: got %s with %d skipped, %v; want %s", c.op, got, skipped, err, c.want)
		}
	}
}

func TestRowsAreCountedWithNoFields(t *testing.T) {
	files, opened := mustOpen(t, sparkFiles+"pages/v1")
	splits, _, err := files.Splits(t.Context(), opened, nil, nil)
	reader, rows := files.NewReader(opened, nil, memory.NewBudget(0).NewAccount("the scan"), fileformat.Limits{BatchRows: 7}), 0
	defer reader.Close()
	for i := 0; i < len(splits) && err == nil; i++ {
		err = reader.Read(t.Context(), splits[i], func(b *vector.Batch) error { rows += b.Len; return nil })
	}
	if err != nil || rows != 3000 {
		t.Errorf("got %d rows, %v", rows, err)
	}
}
