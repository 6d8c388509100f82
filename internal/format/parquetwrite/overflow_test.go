package parquetwrite

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// wideTable returns columns of doubles with NULLs, of a few integers, and of strings, in turn.
func wideTable(columns, rows int) (fields []types.Field, vectors []*vector.Vector) {
	r := rand.New(rand.NewPCG(1, 2))
	nulls := generate(rows, func(int) bool { return r.IntN(9) == 0 })
	kinds := []*vector.Vector{
		vector.Of(types.Of(types.Double), generate(rows, func(int) float64 { return r.Float64() }), nulls),
		vector.Of(types.Of(types.Int), generate(rows, func(int) int32 { return r.Int32N(20) }), nil),
		vector.Of(types.Of(types.String), generate(rows, func(int) string { return fmt.Sprint(r.Uint64()) }), nulls),
	}
	for i := range columns {
		vectors = append(vectors, kinds[i%len(kinds)])
		fields = append(fields, nullable(fmt.Sprint("c", i), vectors[i].Type))
	}
	return fields, vectors
}

func TestRowGroupOfManyColumnsGrowsOnDisk(t *testing.T) {
	const columns, rows = 150, 5000
	fields, vectors := wideTable(columns, rows)
	disk := new(spilltest.Disk)
	options := Options{Codec: format.Snappy, BufferBytes: 1, Spill: spill.NewSpace(disk)}
	file := writeWith(t, fields, options, inBatches(256, vectors...))
	file.expect(t, vectors...)
	made, open, _ := disk.Files()
	if len(file.groupRows()) != 1 || file.peak > columns*minColumnBufferBytes || made == 0 || open != 0 {
		t.Errorf("row groups of %v in %d bytes; %d spill files, %d open", file.groupRows(), file.peak, made, open)
	}
}

func TestFewColumnsAreNotSpilled(t *testing.T) {
	fields, vectors := wideTable(6, 50_000)
	options := Options{BufferBytes: 1, Spill: spill.NewSpace(new(spilltest.Disk))}
	file := writeWith(t, fields, options, inBatches(vector.BatchRows, vectors...))
	if len(file.groupRows()) < 2 || options.Spill.Written() != 0 {
		t.Errorf("row groups of %v, and %d bytes spilled", file.groupRows(), options.Spill.Written())
	}
}

func TestLargeFooterWaitsOnDisk(t *testing.T) {
	const groups = 3000
	fields, vectors := wideTable(3, groups)
	disk := new(spilltest.Disk)
	options := Options{BufferBytes: 1, Spill: spill.NewSpace(disk)}
	file := writeWithWriter(t, fields, options, func(w *Writer) error {
		return inBatches(1, vectors...)(func(b *vector.Batch) error {
			must(t, w.Write(b))
			return w.flush()
		})
	})
	file.expect(t, vectors...)
	_, open, _ := disk.Files()
	if len(file.groupRows()) != groups || options.Spill.Written() == 0 || file.peak > minBufferBytes/2 || open != 0 {
		t.Errorf("%d row groups in %d bytes; %d files open", len(file.groupRows()), file.peak, open)
	}
}

func TestFailureOfTheSpillDiskFailsTheWrite(t *testing.T) {
	fields, vectors := wideTable(150, 1500)
	for n, failed := 1, true; failed; n = 2*n + 1 {
		disk := &spilltest.Disk{FailNth: n}
		space := spill.NewSpace(disk)
		w, err := NewWriter(discard{}, fields, newAccount(t), Options{BufferBytes: 1, Spill: space})
		must(t, err)
		if err = inBatches(256, vectors...)(w.Write); err == nil {
			err = w.Close()
		}
		space.Close()
		failed = disk.Failed()
		if made, open, _ := disk.Files(); failed != (err != nil) || open != 0 || !failed && made == 0 {
			t.Fatalf("call %d: %d files made, %d open, and %v", n, made, open, err)
		}
	}
}
