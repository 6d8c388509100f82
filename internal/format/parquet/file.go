package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/types"
)

// Limits on a file.
const (
	MaxFooterBytes = 64 << 20
	MaxGroupRows   = math.MaxInt32
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 4 + len(magic)
)

var errCutShort = errors.New("the file is cut short, or was changed while it was being read")

// A File is the footer of a Parquet file. It is immutable, and keeps nothing open.
type File struct {
	store       storage.Store
	path        string
	meta        fileMeta
	footerBytes int64
	columns     []storedColumn
	byName      nameIndex
	hasIDs      bool
}

// Open reads the footer of the file at path, which is size bytes long.
func Open(store storage.Store, path string, size int64) (*File, error) {
	f := &File{store: store, path: path}
	if err := f.load(size); err != nil {
		return nil, ReadError(path, err)
	}
	return f, nil
}

// loadSchema decodes the footer, and returns the schema's leaves.
func (f *File) loadSchema(size int64) ([]*storedColumn, error) {
	source, err := f.store.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer closeSource(source)
	footer, err := readFooter(source, size)
	if err != nil {
		return nil, err
	}
	f.footerBytes = int64(len(footer))
	input := new(thrift.CompactProtocol).NewReaderFromBytes(footer)
	if err := decodeThrift(input, input.(discarder), f.footerBytes, &f.meta); err != nil {
		return nil, fmt.Errorf("the footer is corrupt: %w", err)
	}
	if f.meta.Encryption.Value != nil {
		return nil, sqlerr.Unsupported("encrypted Parquet files")
	}
	return f.mapSchema()
}

func (f *File) load(size int64) error {
	leaves, err := f.loadSchema(size)
	if err != nil {
		return err
	}
	for i := range f.meta.RowGroups {
		if err := f.checkGroup(&f.meta.RowGroups[i], leaves, size-f.footerBytes-int64(trailerBytes)); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
	}
	// An empty group need not have a chunk for each column.
	f.meta.RowGroups = slices.DeleteFunc(f.meta.RowGroups, func(g groupMeta) bool { return g.Rows == 0 })
	return nil
}

func readFooter(source io.ReaderAt, size int64) ([]byte, error) {
	room := size - int64(len(magic)+trailerBytes)
	if size == 0 {
		return nil, errors.New("the file is empty")
	}
	if room < 0 {
		return nil, fmt.Errorf("%d bytes are too few for a Parquet file", size)
	}
	var trailer [trailerBytes]byte
	if err := readAt(source, trailer[:], size-int64(trailerBytes)); err != nil {
		return nil, err
	}
	switch length, mark := int64(binary.LittleEndian.Uint32(trailer[:])), string(trailer[4:]); {
	case mark == encryptedMagic:
		return nil, sqlerr.Unsupported("encrypted Parquet files")
	case mark != magic:
		return nil, errors.New("it does not end with " + magic + ", so it is cut short or is not a Parquet file")
	case length > room:
		return nil, fmt.Errorf("a footer of %d bytes cannot be in a file of %d", length, size)
	case length > MaxFooterBytes:
		return nil, fmt.Errorf("its footer is %s, and the limit is %s",
			memory.FormatSize(length), memory.FormatSize(MaxFooterBytes))
	default:
		footer := make([]byte, length)
		return footer, readAt(source, footer, size-int64(trailerBytes)-length)
	}
}

func readAt(source io.ReaderAt, into []byte, offset int64) error {
	n, err := source.ReadAt(into, offset)
	switch {
	case n == len(into):
		return nil
	case errors.Is(err, io.EOF):
		return errCutShort
	}
	return err
}

// closeSource closes a file that was only read, so that no failure to close it loses anything.
func closeSource(source storage.Reader) { _ = source.Close() }

// checkGroup checks that a row group agrees with the schema, and that its chunks lie before dataEnd.
func (f *File) checkGroup(group *groupMeta, leaves []*storedColumn, dataEnd int64) error {
	if group.Rows < 0 || group.Rows > MaxGroupRows {
		return fmt.Errorf("it has %d rows, and the limit is %d", group.Rows, MaxGroupRows)
	}
	if group.Rows == 0 {
		return nil
	}
	if len(group.Chunks) != len(leaves) {
		return fmt.Errorf("it has %d columns, and the schema has %d", len(group.Chunks), len(leaves))
	}
	for i := range group.Chunks {
		chunk := &group.Chunks[i]
		switch meta := &chunk.Meta; {
		case chunk.OtherFile != "":
			return fmt.Errorf("its data is in another file, %s", chunk.OtherFile)
		case meta.start() < int64(len(magic)) || meta.CompressedSize <= 0 || meta.CompressedSize > dataEnd-meta.start():
			return fmt.Errorf("chunk %d lies outside the file's data", i)
		case meta.Values < group.Rows || meta.UncompressedSize < 0:
			return fmt.Errorf("chunk %d is too small for %d rows", i, group.Rows)
		}
	}
	for i, leaf := range leaves {
		if meta := &group.Chunks[i].Meta; meta.Type != leaf.element.Type.V || leaf.repetition == 0 && meta.Values != group.Rows {
			return fmt.Errorf("column `%s` has %d values of type %s, not %d of type %s",
				leaf.element.Name, meta.Values, meta.Type, group.Rows, leaf.element.Type.V)
		}
	}
	return nil
}

// Fields returns the file's columns. As in Spark, they and all their parts are nullable.
func (f *File) Fields() []types.Field {
	fields := make([]types.Field, len(f.columns))
	for i := range f.columns {
		fields[i] = f.columns[i].field
	}
	return fields
}

// NumGroups returns the number of row groups. Those with no rows are left out.
func (f *File) NumGroups() int { return len(f.meta.RowGroups) }

// NumRows returns the number of rows in a row group.
func (f *File) NumRows(group int) int { return int(f.meta.RowGroups[group].Rows) }

// Footprint estimates the memory that f holds.
func (f *File) Footprint() int64 {
	size := f.footerBytes + int64(len(f.meta.Schema))*int64(unsafe.Sizeof(f.meta.Schema[0])+unsafe.Sizeof(f.columns[0]))
	for _, group := range f.meta.RowGroups {
		size += int64(len(group.Chunks)) * int64(unsafe.Sizeof(group.Chunks[0]))
	}
	return size
}

func (f *File) property(key string) (value string, ok bool) {
	for _, p := range f.meta.Properties {
		if p.Key == key {
			return p.Value, true
		}
	}
	return "", false
}

// A nameIndex finds columns, or the fields of a struct, by lower-case name.
type nameIndex map[string]int

// ambiguous stands in a nameIndex for a name that several share.
const ambiguous = -1

func indexNames(columns []storedColumn) nameIndex {
	index := make(nameIndex, len(columns))
	for i := range columns {
		name := strings.ToLower(columns[i].field.Name)
		if _, taken := index[name]; taken {
			index[name] = ambiguous
		} else {
			index[name] = i
		}
	}
	return index
}

// find returns the one of the indexed columns that has the name, in any case, or nil.
func (x nameIndex) find(columns []storedColumn, name string) (*storedColumn, error) {
	switch i, found := x[strings.ToLower(name)]; {
	case i == ambiguous:
		return nil, fmt.Errorf("it has several columns named `%s`, ignoring case", name)
	case found:
		return &columns[i], nil
	}
	return nil, nil
}
