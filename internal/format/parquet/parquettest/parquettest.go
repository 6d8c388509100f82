// Package parquettest makes Parquet files for tests, with any page layout, encoding
// and footer. It encodes with parquet-go, and so shares no logic with the reader.
package parquettest

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/codec"
)

// A Chunk is one column of one row group.
type Chunk struct {
	Element format.SchemaElement
	// Values are nil for NULL, or of the physical type: bool, int32, int64, float32, float64 or string.
	Values     []any
	PageRows   int               // 0 for a single page
	Encodings  []format.Encoding // of each page; the last serves for the rest, and none means PLAIN
	Statistics format.Statistics // its null count is filled in
}

// A File is row groups with the same columns.
type File struct {
	Groups  [][]Chunk
	Codec   format.CompressionCodec
	V2, CRC bool
	Edit    func(*format.FileMetaData) // changes the footer before it is written
}

// Of returns a file of one row group.
func Of(chunks ...Chunk) File { return File{Groups: [][]Chunk{chunks}} }

// Leaf returns an optional column. The annotation may be nil.
func Leaf(name string, physical format.Type, annotation format.LogicalTypeValue) format.SchemaElement {
	return format.SchemaElement{
		Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(format.Optional),
		LogicalType: format.LogicalType{Value: annotation},
	}
}

// FixedLeaf returns an optional FIXED_LEN_BYTE_ARRAY column.
func FixedLeaf(name string, width int32, annotation format.LogicalTypeValue) format.SchemaElement {
	e := Leaf(name, format.FixedLenByteArray, annotation)
	e.TypeLength = thrift.New(width)
	return e
}

// Between returns statistics with the given bounds.
func Between(lo, hi any) format.Statistics {
	return format.Statistics{MinValue: rawBytes(nil, lo), MaxValue: rawBytes(nil, hi)}
}

// Write writes the file at path, making its folder, and returns its size.
func (f File) Write(tb testing.TB, path string) int64 {
	tb.Helper()
	data := f.Bytes()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		tb.Fatal(err)
	}
	return int64(len(data))
}

// Bytes returns the contents of the file.
func (f File) Bytes() []byte {
	meta := format.FileMetaData{
		Version: 1, Schema: []format.SchemaElement{{Name: "root", NumChildren: thrift.New(int32(len(f.Groups[0])))}},
	}
	for _, c := range f.Groups[0] {
		meta.Schema = append(meta.Schema, c.Element)
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	w := writer{File: f, out: []byte("PAR1")}
	for _, chunks := range f.Groups {
		group := format.RowGroup{NumRows: int64(len(chunks[0].Values))}
		for _, c := range chunks {
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: w.chunk(c)})
		}
		meta.RowGroups, meta.NumRows = append(meta.RowGroups, group), meta.NumRows+group.NumRows
	}
	if f.Edit != nil {
		f.Edit(&meta)
	}
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), &meta))
	return append(binary.LittleEndian.AppendUint32(append(w.out, footer...), uint32(len(footer))), "PAR1"...)
}

type writer struct {
	File
	out  []byte
	meta format.ColumnMetaData // of the chunk being written
}

func (w *writer) chunk(c Chunk) format.ColumnMetaData {
	if c.PageRows == 0 {
		c.PageRows = max(len(c.Values), 1)
	}
	if c.Encodings == nil {
		c.Encodings = []format.Encoding{format.Plain}
	}
	start := int64(len(w.out))
	w.meta = format.ColumnMetaData{
		Type: c.Element.Type.V, Encoding: c.Encodings, PathInSchema: []string{c.Element.Name},
		Codec: w.Codec, NumValues: int64(len(c.Values)), Statistics: c.Statistics,
	}
	var codes map[any]int32
	if c.Encodings[0] == format.RLEDictionary {
		w.meta.DictionaryPageOffset, codes = start, w.dictionary(c)
	}
	w.meta.DataPageOffset = int64(len(w.out))
	for i, rows := range slices.Collect(slices.Chunk(c.Values, c.PageRows)) {
		w.dataPage(c.Element, rows, c.Encodings[min(i, len(c.Encodings)-1)], codes)
	}
	w.meta.TotalCompressedSize = int64(len(w.out)) - start
	return w.meta
}

func (w *writer) dictionary(c Chunk) map[any]int32 {
	codes := map[any]int32{}
	var entries []any
	for _, v := range c.Values {
		if _, seen := codes[v]; v != nil && !seen {
			codes[v], entries = int32(len(entries)), append(entries, v)
		}
	}
	header := format.DictionaryPageHeader{NumValues: int32(len(entries))}
	w.page(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)},
		nil, encode(c.Element, format.Plain, entries))
	return codes
}

func (w *writer) dataPage(e format.SchemaElement, rows []any, encoding format.Encoding, codes map[any]int32) {
	present := slices.DeleteFunc(slices.Clone(rows), func(v any) bool { return v == nil })
	count, nulls := int32(len(rows)), int32(len(rows)-len(present))
	w.meta.Statistics.NullCount += int64(nulls)
	var levels, values []byte
	if e.RepetitionType.V == format.Optional {
		levels = runs(1, rows, func(v any) int32 { return bit(v != nil) })
	}
	if encoding == format.RLEDictionary {
		width := bits.Len(uint(max(len(codes), 1) - 1))
		values = append([]byte{byte(width)}, runs(width, present, func(v any) int32 { return codes[v] })...)
	} else {
		values = encode(e, encoding, present)
	}
	if w.V2 {
		w.page(format.PageHeader{Type: format.DataPageV2, DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
			NumValues: count, NumRows: count, NumNulls: nulls, Encoding: encoding, DefinitionLevelsByteLength: int32(len(levels)),
		})}, levels, values)
		return
	}
	if levels != nil {
		values = append(withLength(levels), values...)
	}
	w.page(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: count, Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})}, nil, values)
}

func (w *writer) page(header format.PageHeader, levels, values []byte) {
	body := slices.Concat(levels, must(codec.Compress(w.Codec, nil, values)))
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(levels)+len(values)), int32(len(body))
	if w.CRC {
		header.CRC = int32(crc32.ChecksumIEEE(body))
	}
	encoded := must(thrift.Marshal(new(thrift.CompactProtocol), &header))
	w.meta.TotalUncompressedSize += int64(len(encoded)) + int64(header.UncompressedPageSize)
	w.out = append(append(w.out, encoded...), body...)
}

// must is for errors that only a mistake in a test can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
