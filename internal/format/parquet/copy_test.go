package parquet

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
)

// copyBufferSizes are smaller than any page of copySample, larger than one, and larger than all.
var copyBufferSizes = []int{1 << 10, 4 << 10, 1 << 20}

// copySample has a dictionary, and enough pages for some checksums to be short.
func copySample() parquettest.File {
	stored := longs(20_000, 200)
	stored.Values[7] = nil
	stored.Encodings = []format.Encoding{format.RLEDictionary, format.Plain}
	return parquettest.Of(stored)
}

func copyFirstChunk(t *testing.T, data []byte, out io.Writer, bufferBytes int) (storedBytes int64, err error) {
	t.Helper()
	file, err := openBytes(data)
	if err != nil {
		t.Fatal(err)
	}
	chunk := firstChunk(firstColumn(t, file))
	err = chunk.CopyTo(out, make([]byte, bufferBytes), func(p CopiedPage) { storedBytes += p.StoredBytes })
	return storedBytes, err
}

type storedPage struct {
	header format.PageHeader
	body   []byte
}

// splitPages parses a chunk with the library's structures.
func splitPages(t *testing.T, chunk []byte) (pages []storedPage) {
	t.Helper()
	for input := bytes.NewBuffer(chunk); input.Len() > 0; {
		var p storedPage
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(input)).Decode(&p.header); err != nil {
			t.Fatal(err)
		}
		p.body = input.Next(int(p.header.CompressedPageSize))
		pages = append(pages, p)
	}
	return pages
}

func TestCopyGivesEveryPageItsChecksum(t *testing.T) {
	for variant := range 4 {
		spec := copySample()
		spec.V2 = variant&1 != 0
		spec.CRC = variant&2 != 0
		data := spec.Bytes()
		meta := firstChunk(firstColumn(t, mustOpen(t, spec))).meta()
		want := splitPages(t, data[meta.start():][:meta.CompressedSize])
		for i := range want {
			want[i].header.CRC = int32(crc32.ChecksumIEEE(want[i].body))
		}
		for _, size := range copyBufferSizes {
			t.Run(fmt.Sprintf("V2=%v,CRC=%v,buffer=%d", spec.V2, spec.CRC, size), func(t *testing.T) {
				var out bytes.Buffer
				storedBytes, err := copyFirstChunk(t, data, &out, size)
				if err != nil || storedBytes != int64(out.Len()) {
					t.Fatalf("wrote %d bytes and reported %d: %v", out.Len(), storedBytes, err)
				}
				if !reflect.DeepEqual(splitPages(t, out.Bytes()), want) {
					t.Error("the copy has other pages than the source")
				}
			})
		}
	}
}

// withDamagedPage returns the file with a bit flipped in its dictionary, and with one flipped in its last page.
func withDamagedPage(t *testing.T, spec parquettest.File) (files [][]byte) {
	t.Helper()
	meta := firstChunk(firstColumn(t, mustOpen(t, spec))).meta()
	for _, end := range []int64{meta.DataOffset, meta.start() + meta.CompressedSize} {
		data := spec.Bytes()
		data[end-1] ^= 1
		files = append(files, data)
	}
	return files
}

func TestCopyVerifiesChecksums(t *testing.T) {
	spec := copySample()
	spec.CRC = true
	for _, data := range withDamagedPage(t, spec) {
		for _, size := range copyBufferSizes {
			_, err := copyFirstChunk(t, data, io.Discard, size)
			checkFailure(t, err, "fails its checksum")
		}
	}
}

func TestMalformedChunkIsNotCopied(t *testing.T) {
	spec := parquettest.Of(longs(100, 30))
	spec.Edit = func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalCompressedSize-- }
	_, err := copyFirstChunk(t, spec.Bytes(), io.Discard, 1<<10)
	checkFailure(t, err, "does not fit")
}
