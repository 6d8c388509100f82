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

	// Shred sets these for a leaf of a nested column. Values and PageRows are then of its entries.
	groups []format.SchemaElement // those that start just before it in the schema
	path   []string
	levels []levels // of each value
	most   levels
	later  bool // it is not its column's first
}

// entryLevels returns the levels of each value, and the greatest that they could be.
func (c Chunk) entryLevels() (each []levels, most levels) {
	if c.path != nil {
		return c.levels, c.most
	}
	most.definition = bit(c.Element.RepetitionType.V == format.Optional)
	for _, v := range c.Values {
		each = append(each, levels{definition: most.definition * bit(v != nil)})
	}
	return each, most
}

func countRows(entries []levels) (rows int32) {
	for _, l := range entries {
		rows += bit(l.repetition == 0)
	}
	return rows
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
	root := format.SchemaElement{Name: "root", NumChildren: thrift.New[int32](0)}
	meta := format.FileMetaData{Version: 1, Schema: []format.SchemaElement{root}}
	for _, c := range f.Groups[0] {
		meta.Schema = append(append(meta.Schema, c.groups...), c.Element)
		meta.Schema[0].NumChildren.V += bit(!c.later)
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	w := writer{File: f, out: []byte("PAR1")}
	for _, chunks := range f.Groups {
		entries, _ := chunks[0].entryLevels()
		group := format.RowGroup{NumRows: int64(countRows(entries))}
		for _, c := range chunks {
			group.Columns = append(group.Columns, format.ColumnChunk{MetaData: w.chunk(c)})
		}
		meta.RowGroups = append(meta.RowGroups, group)
		meta.NumRows += group.NumRows
	}
	if f.Edit != nil {
		f.Edit(&meta)
	}
	footer := must(thrift.Marshal(new(thrift.CompactProtocol), &meta))
	footerLength := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	return slices.Concat(w.out, footer, footerLength, []byte("PAR1"))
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
		Type: c.Element.Type.V, Encoding: c.Encodings, PathInSchema: append(slices.Clone(c.path), c.Element.Name),
		Codec: w.Codec, NumValues: int64(len(c.Values)), Statistics: c.Statistics,
	}
	var codes map[any]int32
	if c.Encodings[0] == format.RLEDictionary {
		w.meta.DictionaryPageOffset = start
		codes = w.dictionary(c)
	}
	w.meta.DataPageOffset = int64(len(w.out))
	entries, most := c.entryLevels()
	for i, rows := range slices.Collect(slices.Chunk(c.Values, c.PageRows)) {
		encoding := c.Encodings[min(i, len(c.Encodings)-1)]
		w.dataPage(c.Element, rows, entries[i*c.PageRows:][:len(rows)], most, encoding, codes)
	}
	w.meta.TotalCompressedSize = int64(len(w.out)) - start
	return w.meta
}

func (w *writer) dictionary(c Chunk) map[any]int32 {
	codes := map[any]int32{}
	var entries []any
	for _, v := range c.Values {
		if _, seen := codes[v]; v != nil && !seen {
			codes[v] = int32(len(entries))
			entries = append(entries, v)
		}
	}
	header := format.DictionaryPageHeader{NumValues: int32(len(entries))}
	w.page(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)},
		nil, encode(c.Element, format.Plain, entries))
	return codes
}

func (w *writer) dataPage(
	e format.SchemaElement, rows []any, entries []levels, most levels, encoding format.Encoding, codes map[any]int32,
) {
	present := slices.DeleteFunc(slices.Clone(rows), func(v any) bool { return v == nil })
	count := int32(len(rows))
	nulls := int32(len(rows) - len(present))
	w.meta.Statistics.NullCount += int64(nulls)
	var repetitions, definitions, values []byte
	if most.repetition > 0 {
		repetitions = runs(bits.Len32(uint32(most.repetition)), entries, func(l levels) int32 { return l.repetition })
	}
	if most.definition > 0 {
		definitions = runs(bits.Len32(uint32(most.definition)), entries, func(l levels) int32 { return l.definition })
	}
	if encoding == format.RLEDictionary {
		width := bits.Len(uint(max(len(codes), 1) - 1))
		values = append([]byte{byte(width)}, runs(width, present, func(v any) int32 { return codes[v] })...)
	} else {
		values = encode(e, encoding, present)
	}
	if w.V2 {
		w.page(format.PageHeader{Type: format.DataPageV2, DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
			NumValues: count, NumRows: countRows(entries), NumNulls: nulls, Encoding: encoding,
			RepetitionLevelsByteLength: int32(len(repetitions)), DefinitionLevelsByteLength: int32(len(definitions)),
		})}, slices.Concat(repetitions, definitions), values)
		return
	}
	for _, encoded := range [][]byte{definitions, repetitions} {
		if encoded != nil {
			values = append(withLength(encoded), values...)
		}
	}
	w.page(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: count, Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})}, nil, values)
}

func (w *writer) page(header format.PageHeader, levels, values []byte) {
	body := slices.Concat(levels, must(codec.Compress(w.Codec, nil, values)))
	header.UncompressedPageSize = int32(len(levels) + len(values))
	header.CompressedPageSize = int32(len(body))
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
