package parquetwrite

import (
	"bytes"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// checkFirstChunk fails unless every page has its checksum, and the footer has the pages' places and sizes.
func (w written) checkFirstChunk(t *testing.T) {
	t.Helper()
	data, err := os.ReadFile(w.path)
	must(t, err)
	meta := w.firstChunk()
	end := meta.DictionaryOffset + meta.CompressedBytes
	var uncompressed, dataOffset int64
	for input := bytes.NewBuffer(data[meta.DictionaryOffset:end]); input.Len() > 0; {
		before := input.Len()
		var header format.PageHeader
		must(t, thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(input)).Decode(&header))
		uncompressed += int64(before-input.Len()) + int64(header.UncompressedPageSize)
		if header.Type != format.DictionaryPage && dataOffset == 0 {
			dataOffset = end - int64(before)
		}
		if sum := crc32.ChecksumIEEE(input.Next(int(header.CompressedPageSize))); uint32(header.CRC) != sum {
			t.Errorf("a %s has the checksum %x, want %x", header.Type, uint32(header.CRC), sum)
		}
	}
	if meta.UncompressedBytes != uncompressed || meta.DataOffset != dataOffset {
		t.Errorf("got %+v, want %d bytes and data at %d", meta, uncompressed, dataOffset)
	}
}

func TestEncodedPagesHaveChecksums(t *testing.T) {
	v := vector.Of(types.Of(types.Long), generate(100_000, func(i int) int64 { return int64(i*i%7) << 40 }), nil)
	writeColumn(t, v).checkFirstChunk(t)
}

func TestCopyAddsChecksumsAndDropsBoundsThatIgnoreNaN(t *testing.T) {
	values := []float64{1, 2, math.NaN(), 1}
	spec := parquettest.Of(parquettest.Chunk{
		Element:    parquettest.Leaf("x", format.Double, nil),
		Values:     generate(len(values), func(i int) any { return values[i] }),
		PageRows:   2,
		Encodings:  []format.Encoding{format.RLEDictionary, format.Plain},
		Statistics: parquettest.Between(1.0, 2.0),
	})
	data := spec.Bytes()
	input := written{path: filepath.Join(t.TempDir(), "in.parquet"), stats: fileformat.WriteStats{Bytes: int64(len(data))}}
	must(t, os.WriteFile(input.path, data, 0o600))

	double := types.Of(types.Double)
	file := writeWith(t, []types.Field{nullable("x", double)}, Options{}, func(emit vector.Emit) error {
		return input.scan(t, emit)
	})
	file.expect(t, vector.Of(double, values, nil))
	file.checkFirstChunk(t)
	if stats := file.firstChunk().Statistics; file.stats.ChunksCopied != 1 || stats.Min != nil || stats.Max != nil {
		t.Errorf("%+v: got the statistics %+v", file.stats, stats)
	}
}
