package parquet

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

type memoryWriter struct{ bytes.Buffer }

func (*memoryWriter) Close() error { return nil }

func (w *memoryWriter) CopyFrom(src storage.Reader, offset, n int64) error {
	_, err := io.Copy(w, io.NewSectionReader(src, offset, n))
	return err
}

func TestChunkOutlivesItsScan(t *testing.T) {
	stored := longs(10_000, 3000)
	stored.Encodings, stored.Statistics = []format.Encoding{format.RLEDictionary}, parquettest.Between(int64(0), int64(9999))
	spec, budget := parquettest.Of(stored), newBudget(t)
	var chunk *Chunk
	if err := scanColumn(t, firstColumn(t, mustOpen(t, spec)), budget, Options{BatchRows: 100}, func(r *Rows) error { chunk = r.Chunk; return nil }); err != nil {
		t.Fatal(err)
	}

	var got []types.Value
	err := chunk.Decode(budget.NewAccount("the writer"), 7001, func(v *vector.Vector) error { got = appendValues(got, v); return nil })
	if err != nil || !slices.Equal(got, valuesOf(stored.Values[:7001])) || budget.Used() != 0 {
		t.Errorf("Decode gave %d rows and left %d bytes charged: %v", len(got), budget.Used(), err)
	}

	_, meta, ok := chunk.Stored()
	if !ok || !chunk.NullCountKnown() || !bytes.Equal(meta.Statistics.MaxValue, stored.Statistics.MaxValue) {
		t.Errorf("Stored gave %+v, %v", meta, ok)
	}
	var w memoryWriter
	start, length, err := chunk.CopyTo(&w)
	if err != nil || start != meta.DictionaryPageOffset || length != meta.TotalCompressedSize ||
		!bytes.Equal(w.Bytes(), spec.Bytes()[start:start+length]) {
		t.Errorf("CopyTo gave %d bytes from %d: %v", length, start, err)
	}
}

func TestMalformedChunkIsNotCopied(t *testing.T) {
	spec := parquettest.Of(longs(100, 30))
	spec.Edit = func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalCompressedSize-- }
	var w memoryWriter
	_, _, err := (&Chunk{column: firstColumn(t, mustOpen(t, spec))}).CopyTo(&w)
	checkFailure(t, err, "does not fit")
	if w.Len() != 0 {
		t.Errorf("copied %d bytes", w.Len())
	}
}
