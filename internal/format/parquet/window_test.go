package parquet

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func always() bool { return true }

func TestPagesLargerThanTheBudget(t *testing.T) {
	const rows, limit = 300_000, 2 << 20
	r, budget := rand.New(rand.NewPCG(7, 8)), memory.NewBudget(limit)
	defer budget.Trim()
	values := sequence(rows, func(int) any { return []any{nil, int64(r.Uint64())}[min(r.IntN(20), 1)] })
	for i, encoding := range []format.Encoding{
		format.Plain, format.RLEDictionary, format.DeltaBinaryPacked, format.ByteStreamSplit,
	} {
		spec := parquettest.Of(parquettest.Chunk{
			Element: leaf(format.Int64, nil), Values: values, Encodings: []format.Encoding{encoding},
		})
		spec.Codec, spec.V2, spec.CRC = []format.CompressionCodec{format.Gzip, format.Uncompressed}[i/2], i%2 == 0, true
		c := firstColumn(t, mustOpen(t, spec))
		checkSomeBatches(t, c, budget, Options{HoldBytes: limit / 8}, values, always)
		if _, err := readColumn(t, c, budget, Options{}); !memory.IsExceeded(err) {
			t.Errorf("%s: holding the page gave %v", encoding, err)
		}
	}
}

// The long values are together, so an average over their page would put them all in one batch.
func TestLongValuesAmongShortOnesInALargePage(t *testing.T) {
	const longBytes, limit = 300 << 10, 8 << 20
	values := sequence(60_000, func(i int) any { return []any{nil, fmt.Sprint(i), "short"}[i%3] })
	for i := range 40 {
		values[30_000+i] = fmt.Sprint(i) + strings.Repeat("x", longBytes)
	}
	budget := memory.NewBudget(limit)
	defer budget.Trim()
	for _, encoding := range []format.Encoding{
		format.Plain, format.RLEDictionary, format.DeltaLengthByteArray, format.DeltaByteArray,
	} {
		spec := parquettest.Of(parquettest.Chunk{
			Element: leaf(format.ByteArray, nil), Values: values, Encodings: []format.Encoding{encoding},
		})
		spec.Codec = format.Zstd
		if encoding == format.DeltaByteArray { // Its three windows would each have a history.
			spec.Codec = format.Gzip
		}
		c, options, batches := firstColumn(t, mustOpen(t, spec)), Options{HoldBytes: 1 << 20}, 0
		err := scanColumn(t, c, budget, options, func(rows *Rows) error {
			batches++
			v, err := rows.Load()
			if err == nil && v.TextBytes() > vector.BatchBytes+2*longBytes {
				return fmt.Errorf("a batch has %d bytes of text", v.TextBytes())
			}
			return err
		})
		if err != nil || batches > 40 {
			t.Errorf("%s: %d batches, and %v", encoding, batches, err)
		}
		checkSomeBatches(t, c, budget, options, values, always)
		loads := 0
		checkSomeBatches(t, c, budget, options, values, func() bool { loads++; return loads == batches })
	}
}

func TestSpilledEntriesAreConverted(t *testing.T) {
	stored := parquettest.Chunk{
		Element: parquettest.FixedLeaf("c", 2, digits(4, 2)), Values: []any{"\x01\x00", nil, "\xff\xfe", "\x01\x00"},
		Encodings: []format.Encoding{format.RLEDictionary},
	}
	got, err := readColumn(t, firstColumn(t, mustOpen(t, parquettest.Of(stored))), newBudget(t), Options{HoldBytes: 1})
	want, heldErr := readColumn(t, firstColumn(t, mustOpen(t, parquettest.Of(stored))), newBudget(t), Options{})
	if err != nil || heldErr != nil || len(got) != 4 || [4]types.Value(got) != [4]types.Value(want) {
		t.Errorf("got %v, %v; want %v, %v", got, err, want, heldErr)
	}
}

func TestEveryFailureOfTheSpillDiskIsReported(t *testing.T) {
	for encoding, element := range map[format.Encoding]format.SchemaElement{
		format.RLEDictionary: leaf(format.ByteArray, nil), format.ByteStreamSplit: parquettest.FixedLeaf("c", 3, nil),
	} {
		chunk := parquettest.Chunk{Element: element, Values: []any{"one", "two", "one"}, Encodings: []format.Encoding{encoding}}
		c := firstColumn(t, mustOpen(t, parquettest.Of(chunk)))
		for n, failed := 1, true; failed; n++ {
			disk := &spilltest.Disk{FailNth: n}
			_, err := readColumn(t, c, newBudget(t), Options{HoldBytes: 1, Spill: spill.NewSpace(disk)})
			made, open, _ := disk.Files()
			if failed = disk.Failed(); failed != (err != nil) || open != 0 || !failed && made == 0 {
				t.Fatalf("%s, call %d: %d files made, %d open, and %v", encoding, n, made, open, err)
			}
			if failed {
				checkFailure(t, err, spilltest.ErrInjected.Error())
			}
		}
	}
}
