package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of Parquet's structures that the reader uses. Unlike those of package format,
// they tell an absent count or checksum from a zero, and take half the memory.

type fileMeta struct {
	Schema     thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups  thrift.Slice[groupMeta]            `thrift:"4,required"`
	Properties thrift.Slice[property]             `thrift:"5,optional"`
	CreatedBy  string                             `thrift:"6,optional"`
	Orders     thrift.Slice[format.ColumnOrder]   `thrift:"7,optional"`
	Encryption format.EncryptionAlgorithm         `thrift:"8,optional"`
}

type property struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type groupMeta struct {
	Chunks thrift.Slice[chunkEntry] `thrift:"1,required"`
	Rows   int64                    `thrift:"3,required"`
}

type chunkEntry struct {
	OtherFile string    `thrift:"1,optional"`
	Meta      chunkMeta `thrift:"3,required"`
}

type chunkMeta struct {
	Type             format.Type                   `thrift:"1,required"`
	Encodings        thrift.Slice[format.Encoding] `thrift:"2,optional"`
	Codec            format.CompressionCodec       `thrift:"4,required"`
	Values           int64                         `thrift:"5,required"`
	UncompressedSize int64                         `thrift:"6,required"`
	CompressedSize   int64                         `thrift:"7,required"`
	DataOffset       int64                         `thrift:"9,required"`
	DictionaryOffset int64                         `thrift:"11,optional"`
	Statistics       statisticsMeta                `thrift:"12,optional"`
	Sizes            sizesMeta                     `thrift:"16,optional"`
}

// start returns the offset of the chunk's first page. Some writers give 0 for a dictionary that is not there.
func (m *chunkMeta) start() int64 {
	if 0 < m.DictionaryOffset && m.DictionaryOffset < m.DataOffset {
		return m.DictionaryOffset
	}
	return m.DataOffset
}

type statisticsMeta struct {
	LegacyMax []byte             `thrift:"1,optional"`
	LegacyMin []byte             `thrift:"2,optional"`
	Nulls     thrift.Null[int64] `thrift:"3,optional"`
	Max       []byte             `thrift:"5,optional"`
	Min       []byte             `thrift:"6,optional"`
	MaxExact  thrift.Null[bool]  `thrift:"7,optional"`
	MinExact  thrift.Null[bool]  `thrift:"8,optional"`
}

type sizesMeta struct {
	Text int64 `thrift:"1,optional"`
}

type pageHeader struct {
	Type             format.PageType             `thrift:"1,required"`
	UncompressedSize int32                       `thrift:"2,required"`
	CompressedSize   int32                       `thrift:"3,required"`
	CRC              thrift.Null[int32]          `thrift:"4,optional"`
	V1               thrift.Null[headerV1]       `thrift:"5,optional"`
	Dictionary       thrift.Null[dictionaryMeta] `thrift:"7,optional"`
	V2               thrift.Null[headerV2]       `thrift:"8,optional"`
}

type headerV1 struct {
	Values             int32           `thrift:"1,required"`
	Encoding           format.Encoding `thrift:"2,required"`
	DefinitionEncoding format.Encoding `thrift:"3,required"`
	RepetitionEncoding format.Encoding `thrift:"4,optional"`
}

type dictionaryMeta struct {
	Values   int32           `thrift:"1,required"`
	Encoding format.Encoding `thrift:"2,required"`
}

type headerV2 struct {
	Values          int32             `thrift:"1,required"`
	Nulls           int32             `thrift:"2,required"`
	Rows            int32             `thrift:"3,required"`
	Encoding        format.Encoding   `thrift:"4,required"`
	DefinitionBytes int32             `thrift:"5,required"`
	RepetitionBytes int32             `thrift:"6,required"`
	Compressed      thrift.Null[bool] `thrift:"7,optional"`
}

const (
	maxThriftDepth = 16      // Parquet's own structures go 6 deep.
	maxListLength  = 1 << 20 // so, of columns and of row groups in a file
	minStructBytes = 3       // a field's header, its value, and the end mark
)

// A guard stands between the Thrift decoder and its input. On its own the decoder
// allocates a list of any length that the input claims, and recurses without limit.
type guard struct {
	thriftReader
	discarder
	size  int64
	depth int
	open  [maxThriftDepth]int32 // at each depth, how many structs have yet to end
}

type thriftReader = thrift.Reader

type discarder interface {
	Discard(n int) (int, error)
}

// decodeThrift decodes a struct from an input of at most size bytes.
func decodeThrift(input thrift.Reader, skip discarder, size int64, into any) error {
	return thrift.NewDecoder(&guard{thriftReader: input, discarder: skip, size: size}).Decode(into)
}

func (g *guard) enter(structs int32) error {
	g.depth++
	if g.depth == maxThriftDepth {
		return errors.New("its structures nest too deeply")
	}
	g.open[g.depth] = structs
	return nil
}

func (g *guard) ReadField() (thrift.Field, error) {
	field, err := g.thriftReader.ReadField()
	switch {
	case err != nil:
	case field.Type == thrift.STRUCT:
		err = g.enter(1)
	case field.Type == thrift.SET || field.Type == thrift.MAP:
		err = errors.New("it has a field of a kind that Parquet does not use")
	case field.Type == thrift.STOP && g.depth > 0:
		g.open[g.depth]--
		if g.open[g.depth] == 0 {
			g.depth--
		}
	}
	return field, err
}

func (g *guard) ReadList() (thrift.List, error) {
	list, err := g.thriftReader.ReadList()
	switch length := int64(list.Size); {
	case err != nil || length == 0:
	case length > g.size || list.Type == thrift.STRUCT && length*minStructBytes > g.size:
		err = fmt.Errorf("it is too short for a list of %d entries", length)
	case length > maxListLength:
		err = fmt.Errorf("it has a list of %d entries, and the limit is %d", length, maxListLength)
	case list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP:
		err = errors.New("it has a list of a kind that Parquet does not use")
	case list.Type == thrift.STRUCT:
		err = g.enter(list.Size)
	}
	return list, err
}
