package parquet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestEveryEncodingReadsBack(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(1, 2)), newBudget(t)
	for _, s := range samples() {
		for _, encodings := range s.layouts() {
			t.Run(fmt.Sprint(s.element.Name, encodings), func(t *testing.T) {
				for variant := range 16 {
					s.element.RepetitionType.V = format.FieldRepetitionType(min(variant%4, 1))
					chunk := parquettest.Chunk{
						Element: s.element, Values: s.values(r, 1+r.IntN(900)), PageRows: r.IntN(300), Encodings: encodings,
					}
					spec := parquettest.Of(chunk)
					spec.V2, spec.Codec, spec.CRC = variant&4 != 0, format.CompressionCodec(variant/8), r.IntN(2) == 0
					c := firstColumn(t, mustOpen(t, spec))
					for _, batchRows := range []int{1, 2, 7, 100, vector.BatchRows} {
						// Pages are held, or streamed through windows of a few bytes, or spilled where they can be.
						small := 1 + r.IntN(1<<r.IntN(10))
						for _, options := range []Options{{}, {PageBytes: small}, {HoldBytes: small}} {
							options.BatchRows = batchRows
							checkSomeBatches(t, c, budget, options, chunk.Values, func() bool { return true })
							checkSomeBatches(t, c, budget, options, chunk.Values, func() bool { return r.IntN(5) == 0 })
						}
					}
				}
			})
		}
	}
}

// checkSomeBatches loads the batches that are wanted, and compares them with what was stored.
func checkSomeBatches(
	t *testing.T, c *Column, budget *memory.Budget, options Options, stored []any, wanted func() bool,
) {
	t.Helper()
	next := 0
	err := scanColumn(t, c, budget, options, func(rows *Rows) error {
		if rows.Start != next || rows.Len > options.withDefaults().BatchRows {
			return fmt.Errorf("got %d rows from %d after row %d", rows.Len, rows.Start, next)
		}
		if next += rows.Len; !wanted() {
			return nil
		}
		v, err := rows.Load()
		if err != nil {
			return err
		}
		want := stored[rows.Start:next]
		if got := appendValues(nil, v); !slices.Equal(got, valuesOf(want)) || (v.Nulls != nil) != slices.Contains(want, nil) {
			return fmt.Errorf("from row %d got %v with NULLs %v, want %v", rows.Start, got, v.Nulls, want)
		}
		if v.Dict != nil && int(slices.Max(v.Codes)) >= v.Dict.Values.Len {
			return errors.New("a code is out of range")
		}
		return nil
	})
	if err != nil || next != len(stored) {
		t.Fatalf("%+v gave %d of %d rows: %v", options, next, len(stored), err)
	}
}

func sequence(n int, value func(i int) any) []any {
	values := make([]any, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func longs(n, pageRows int) parquettest.Chunk {
	return parquettest.Chunk{
		Element: parquettest.Leaf("n", format.Int64, nil), Values: sequence(n, func(i int) any { return int64(i) }), PageRows: pageRows,
	}
}

func TestOnlyLoadedPagesAreRead(t *testing.T) {
	const pages, pageRows = 10, 4000
	c := firstColumn(t, mustOpen(t, parquettest.Of(longs(pages*pageRows, pageRows))))
	store := c.file.store.(*oneFile)
	store.read = 0
	checkSomeBatches(t, c, newBudget(t), Options{BatchRows: 1000}, longs(pages*pageRows, 0).Values,
		func() bool { return false })
	if store.read != 0 {
		t.Errorf("read %d bytes with nothing loaded", store.read)
	}
	batch := 0
	checkSomeBatches(t, c, newBudget(t), Options{BatchRows: 1000}, longs(pages*pageRows, 0).Values, func() bool {
		batch++
		return batch == 30
	})
	if limit := 8*pageRows + pages*headerWindow; store.read > limit {
		t.Errorf("read %d bytes for one page, want at most %d", store.read, limit)
	}
}

func TestEachChunkHasOneDictionary(t *testing.T) {
	chunk := longs(9000, 700) // More entries than are decoded at once.
	chunk.Encodings = []format.Encoding{format.RLEDictionary}
	c := firstColumn(t, mustOpen(t, parquettest.File{Groups: [][]parquettest.Chunk{{chunk}, {chunk}}}))
	owners := map[*vector.Dictionary]*Chunk{}
	err := scanColumn(t, c, newBudget(t), Options{BatchRows: 1000}, func(rows *Rows) error {
		v, err := rows.Load()
		if err == nil && (v.Dict == nil || v.Value(0).Int != int64(rows.Start)) {
			return fmt.Errorf("the batch at row %d is flat or wrong", rows.Start)
		}
		owners[v.Dict] = rows.Chunk
		return err
	})
	if err != nil || len(owners) != 2 {
		t.Fatalf("got %d dictionaries for 2 chunks: %v", len(owners), err)
	}
}

func TestMemoryIsPageByPage(t *testing.T) {
	spec := parquettest.Of(longs(400_000, 20_000))
	spec.Codec = format.Snappy
	c := firstColumn(t, mustOpen(t, spec))
	checkSomeBatches(t, c, memory.NewBudget(1<<20), Options{}, spec.Groups[0][0].Values, func() bool { return true })

	_, err := readColumn(t, c, memory.NewBudget(100<<10), Options{})
	if sqlerr.Class(err) != sqlerr.MemoryBudgetExceeded.Name {
		t.Errorf("with less than a page of memory got %v", err)
	}
}

func TestBatchesAreBoundedInText(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, encoding := range []format.Encoding{
		format.Plain, format.RLEDictionary, format.DeltaLengthByteArray, format.DeltaByteArray,
	} {
		chunk := parquettest.Chunk{
			Element: parquettest.Leaf("s", format.ByteArray, nil), PageRows: 4, Encodings: []format.Encoding{encoding},
			Values: sequence(12, func(i int) any { return long + fmt.Sprint(i%2) }),
		}
		err := scanColumn(t, firstColumn(t, mustOpen(t, parquettest.Of(chunk))), newBudget(t), Options{},
			func(rows *Rows) error {
				if rows.Len > 3 {
					return fmt.Errorf("a batch has %d rows of 1 MB", rows.Len)
				}
				_, err := rows.Load()
				return err
			})
		if err != nil {
			t.Errorf("%s: %v", encoding, err)
		}
	}
}

func TestOneLongStringDoesNotShrinkEveryBatch(t *testing.T) {
	values := sequence(20_000, func(int) any { return "short" })
	values[5000] = strings.Repeat("x", 2<<20)
	chunk := parquettest.Chunk{Element: parquettest.Leaf("s", format.ByteArray, nil), Values: values, PageRows: 100}
	batches := 0
	checkSomeBatches(t, firstColumn(t, mustOpen(t, parquettest.Of(chunk))), newBudget(t), Options{}, values,
		func() bool { batches++; return true })
	if batches > 10 {
		t.Errorf("got %d batches", batches)
	}
}

func TestScanStopsWhenCancelled(t *testing.T) {
	f := mustOpen(t, parquettest.Of(longs(100, 0)))
	ctx, cancel := context.WithCancel(t.Context())
	s, batches := NewScanner(newBudget(t).NewAccount("the scan"), Options{BatchRows: 7}), 0
	defer s.Close()
	err := s.Scan(ctx, f, 0, nil, func(*vector.Batch) error { cancel(); batches++; return nil })
	if !errors.Is(err, context.Canceled) || batches != 1 {
		t.Errorf("got %v after %d batches", err, batches)
	}
}
