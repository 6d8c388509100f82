package parquetwrite

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

const (
	magic = "PAR1"
	// createdBy has the form that parquet-java parses. It distrusts the statistics of a writer that it cannot name.
	createdBy = "dovetail version 0.1.0"
	// From a version of 3.0 or later, Spark knows that dates are in the proleptic Gregorian calendar.
	sparkVersionKey, sparkVersion = "org.apache.spark.version", "4.1.2"
	sparkSchemaKey                = "org.apache.spark.sql.parquet.row.metadata"
)

// These are the structs of parquet.thrift that hold statistics, with the fields that we write.
// The library's own always write a null count, and 0 is a lie when it is not known.
type (
	statistics struct {
		NullCount thrift.Null[int64] `thrift:"3,optional"`
		Max       []byte             `thrift:"5,optional"`
		Min       []byte             `thrift:"6,optional"`
		MaxExact  thrift.Null[bool]  `thrift:"7,optional"`
		MinExact  thrift.Null[bool]  `thrift:"8,optional"`
	}
	chunkMetaData struct {
		Type              format.Type                            `thrift:"1,required"`
		Encodings         thrift.Slice[format.Encoding]          `thrift:"2,required"`
		Path              thrift.Slice[string]                   `thrift:"3,required"`
		Codec             format.CompressionCodec                `thrift:"4,required"`
		Values            int64                                  `thrift:"5,required"`
		UncompressedBytes int64                                  `thrift:"6,required"`
		CompressedBytes   int64                                  `thrift:"7,required"`
		DataOffset        int64                                  `thrift:"9,required"`
		DictionaryOffset  int64                                  `thrift:"11,optional"`
		Statistics        statistics                             `thrift:"12,optional"`
		EncodingStats     thrift.Slice[format.PageEncodingStats] `thrift:"13,optional"`
	}
	columnChunk struct {
		FileOffset int64         `thrift:"2,required"` // deprecated, and to be written as 0
		MetaData   chunkMetaData `thrift:"3,required"`
	}
	rowGroup struct {
		Columns           thrift.Slice[columnChunk] `thrift:"1,required"`
		UncompressedBytes int64                     `thrift:"2,required"`
		Rows              int64                     `thrift:"3,required"`
		Offset            int64                     `thrift:"5,optional"`
		CompressedBytes   int64                     `thrift:"6,optional"`
	}
	fileMetaData struct {
		Version      int32                              `thrift:"1,required"`
		Schema       thrift.Slice[format.SchemaElement] `thrift:"2,required"`
		Rows         int64                              `thrift:"3,required"`
		RowGroups    thrift.Slice[rowGroup]             `thrift:"4,required"`
		KeyValues    thrift.Slice[format.KeyValue]      `thrift:"5,optional"`
		CreatedBy    string                             `thrift:"6,optional"`
		ColumnOrders thrift.Slice[format.ColumnOrder]   `thrift:"7,optional"`
	}
	// A footerStart is the fields of a fileMetaData that come before its row groups.
	footerStart struct {
		Version int32                              `thrift:"1,required"`
		Schema  thrift.Slice[format.SchemaElement] `thrift:"2,required"`
		Rows    int64                              `thrift:"3,required"`
	}
	dataPageHeader struct {
		Values             int32           `thrift:"1,required"`
		Encoding           format.Encoding `thrift:"2,required"`
		DefinitionEncoding format.Encoding `thrift:"3,required"`
		RepetitionEncoding format.Encoding `thrift:"4,required"`
	}
	// A pageHeader's CRC is optional in the format. It is required here because 0 is a checksum too.
	pageHeader struct {
		Type              format.PageType                          `thrift:"1,required"`
		UncompressedBytes int32                                    `thrift:"2,required"`
		CompressedBytes   int32                                    `thrift:"3,required"`
		CRC               int32                                    `thrift:"4,required"`
		Data              thrift.Null[dataPageHeader]              `thrift:"5,optional"`
		Dictionary        thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
	}
)

// A footer collects the descriptions of the row groups, already encoded.
type footer struct {
	fields []types.Field
	space  *workspace

	groups     int
	rows       int64
	groupBytes int
	earlier    []spill.Extent // the descriptions that have gone to disk
	latest     []byte         // those after them
	overflow   overflow
}

func newFooter(fields []types.Field, space *workspace) *footer {
	return &footer{fields: fields, space: space, overflow: overflow{space: space}}
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

func (f *footer) addRowGroup(rows int64, chunks []columnChunk) error {
	first := chunks[0].MetaData
	group := rowGroup{Columns: chunks, Rows: rows, Offset: first.DataOffset}
	if first.DictionaryOffset > 0 {
		group.Offset = first.DictionaryOffset
	}
	for i := range chunks {
		meta := &chunks[i].MetaData
		group.UncompressedBytes += meta.UncompressedBytes
		group.CompressedBytes += meta.CompressedBytes
	}
	encoded, err := marshal(&group)
	if err != nil {
		return err
	}
	f.groups++
	f.rows += rows
	f.groupBytes += len(encoded)
	return f.keep(encoded)
}

// keep adds a description. Those in memory go to disk when they pass a sixteenth of the buffer.
func (f *footer) keep(encoded []byte) (err error) {
	held := len(f.latest)
	if f.space.spill != nil && int64(held+len(encoded)) > f.space.limit/16 {
		extent, err := f.overflow.add(f.latest, encoded)
		f.earlier = append(f.earlier, extent)
		f.latest = f.latest[:0]
		return err
	}
	if f.latest, err = memory.Grow(f.space.account, f.latest, held+len(encoded)); err != nil {
		return err
	}
	copy(f.latest[held:], encoded)
	return nil
}

func (f *footer) release() {
	f.overflow.close()
	memory.Free(f.space.account, f.latest)
	f.latest = nil
}

func (f *footer) writeTo(out *file) error {
	head, tail, err := f.aroundGroups()
	if err != nil {
		return err
	}
	size := len(head) + f.groupBytes + len(tail)
	if size > math.MaxInt32 {
		return errors.New("the Parquet footer is over 2 GiB; write the rows to more files")
	}
	if err := out.write(head); err != nil {
		return err
	}
	if err := f.overflow.writeTo(out, f.earlier); err != nil {
		return err
	}
	if err := out.write(f.latest, tail, trailer(size)); err != nil {
		return err
	}
	return out.flush()
}

// aroundGroups returns the bytes of the footer that come before the descriptions of the row groups, and after them.
func (f *footer) aroundGroups() (head, tail []byte, err error) {
	meta, err := f.withoutGroups()
	if err != nil {
		return nil, nil, err
	}
	whole, err := marshal(&meta)
	if err != nil {
		return nil, nil, err
	}
	start, err := marshal(&footerStart{Version: meta.Version, Schema: meta.Schema, Rows: meta.Rows})
	if err != nil {
		return nil, nil, err
	}
	// Where start has its end mark, whole has the header of the field of row groups. The next byte is an empty list.
	before := bytes.NewBuffer(slices.Clone(whole[:len(start)]))
	list := thrift.List{Size: int32(f.groups), Type: thrift.STRUCT}
	err = new(thrift.CompactProtocol).NewWriter(before).WriteList(list)
	return before.Bytes(), whole[len(start)+1:], err
}

func (f *footer) withoutGroups() (fileMetaData, error) {
	schema, err := sparkSchema(f.fields)
	meta := fileMetaData{
		Version: 1, Rows: f.rows, CreatedBy: createdBy,
		Schema:    []format.SchemaElement{{Name: "spark_schema", NumChildren: thrift.New(int32(len(f.fields)))}},
		KeyValues: []format.KeyValue{{Key: sparkVersionKey, Value: sparkVersion}, {Key: sparkSchemaKey, Value: schema}},
	}
	for _, field := range f.fields {
		meta.Schema = appendSchema(meta.Schema, field, f.space.timestamps)
		for range field.Type.Leaves() {
			meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	return meta, err
}

func trailer(footerBytes int) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(footerBytes)), magic...)
}

var errClosed = errors.New("the Parquet writer is closed")

// A file is the output and the position in it. It gathers small chunks into one system call.
type file struct {
	out    storage.Writer
	buffer *bufio.Writer
	offset int64
}

func newFile(out storage.Writer) *file {
	return &file{out: out, buffer: bufio.NewWriterSize(out, 32<<10)}
}

func (f *file) write(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := f.buffer.Write(part); err != nil {
			return err
		}
		f.offset += int64(len(part))
	}
	return nil
}

func (f *file) flush() error { return f.buffer.Flush() }
