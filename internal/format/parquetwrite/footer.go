package parquetwrite

import (
	"bufio"
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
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
	dataPageHeader struct {
		Values             int32           `thrift:"1,required"`
		Encoding           format.Encoding `thrift:"2,required"`
		DefinitionEncoding format.Encoding `thrift:"3,required"`
		RepetitionEncoding format.Encoding `thrift:"4,required"`
	}
	pageHeader struct {
		Type              format.PageType                          `thrift:"1,required"`
		UncompressedBytes int32                                    `thrift:"2,required"`
		CompressedBytes   int32                                    `thrift:"3,required"`
		CRC               int32                                    `thrift:"4,required"` // optional in the format, but 0 is a checksum too
		Data              thrift.Null[dataPageHeader]              `thrift:"5,optional"`
		Dictionary        thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
	}
)

// A footer collects the descriptions of the row groups.
type footer struct {
	fields  []types.Field
	groups  []rowGroup
	account *memory.Account
	charged int64
}

func newFooter(fields []types.Field, account *memory.Account) *footer {
	return &footer{fields: fields, account: account}
}

func (f *footer) addRowGroup(rows int64, chunks []columnChunk) error {
	first := chunks[0].MetaData
	group := rowGroup{Columns: chunks, Rows: rows, Offset: first.DataOffset}
	if first.DictionaryOffset > 0 {
		group.Offset = first.DictionaryOffset
	}
	held := 0
	for i := range chunks {
		meta := &chunks[i].MetaData
		group.UncompressedBytes += meta.UncompressedBytes
		group.CompressedBytes += meta.CompressedBytes
		held += int(unsafe.Sizeof(*meta)) + len(meta.Statistics.Min) + len(meta.Statistics.Max)
	}
	charge := 2 * int64(held) // It is there twice while it is being written.
	if err := f.account.Reserve(charge); err != nil {
		return err
	}
	f.groups, f.charged = append(f.groups, group), f.charged+charge
	return nil
}

func (f *footer) release() {
	f.account.Release(f.charged)
	f.groups, f.charged = nil, 0
}

func (f *footer) writeTo(out *file, timestamps TimestampType) error {
	schema, err := sparkSchema(f.fields)
	if err != nil {
		return err
	}
	meta := fileMetaData{
		Version: 1, RowGroups: f.groups, CreatedBy: createdBy,
		Schema:    []format.SchemaElement{{Name: "spark_schema", NumChildren: thrift.New(int32(len(f.fields)))}},
		KeyValues: []format.KeyValue{{Key: sparkVersionKey, Value: sparkVersion}, {Key: sparkSchemaKey, Value: schema}},
	}
	for _, field := range f.fields {
		meta.Schema = appendSchema(meta.Schema, field, timestamps)
		for range field.Type.Leaves() {
			meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	for _, group := range f.groups {
		meta.Rows += group.Rows
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		return err
	}
	if len(encoded) > math.MaxInt32 {
		return errors.New("the Parquet footer is over 2 GiB; raise --memory, for fewer row groups")
	}
	if err := out.write(encoded, trailer(len(encoded))); err != nil {
		return err
	}
	return out.flush()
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
