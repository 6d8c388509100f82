package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Limits on a file.
const (
	// MaxFooterPartBytes bounds what a footer says of one row group, what comes before those, and what comes after.
	MaxFooterPartBytes = 64 << 20
	MaxGroupRows       = math.MaxInt32
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 4 + len(magic)
)

var errCutShort = errors.New("the file is cut short, or was changed while it was being read")

const (
	// usualHeldBytes is a footer of about 2,500 column chunks.
	usualHeldBytes = 256 << 10
	// footerWindowBytes is enough to be worth a request to an object store.
	footerWindowBytes = 256 << 10
)

// A File is the footer of a Parquet file. It is immutable, and keeps nothing open.
type File struct {
	store  storage.Store
	path   string
	footer storage.Span

	meta        fileMeta     // without the row groups, if they are indexed
	metaBytes   int64        // that it was decoded from, and views
	index       []groupEntry // nil if the row groups are held
	windowBytes int64        // how much of an indexed footer is read at a time

	columns []storedColumn
	leaves  []*storedColumn
	byName  nameIndex
	hasIDs  bool
}

// Open reads the footer of the file at path, which is size bytes long. It holds only a small footer whole.
func Open(store storage.Store, path string, size int64) (*File, error) {
	return OpenHolding(store, path, size, usualHeldBytes)
}

// OpenHolding is Open that holds a footer of up to heldBytes, which takes about three times that in memory.
// Of the row groups of a larger one it keeps only an index, by which a [GroupReader] finds them.
func OpenHolding(store storage.Store, path string, size, heldBytes int64) (*File, error) {
	f := &File{store: store, path: path}
	if err := f.load(size, heldBytes); err != nil {
		return nil, storage.ReadError(path, err)
	}
	return f, nil
}

// loadSchema decodes the footer, and checks all but its row groups.
func (f *File) loadSchema(size, heldBytes int64) error {
	source, err := f.store.Open(f.path)
	if err != nil {
		return err
	}
	defer closeSource(source)
	if f.footer, err = locateFooter(source, size); err != nil {
		return err
	}
	var data []byte
	if f.footer.Length <= min(heldBytes, MaxFooterPartBytes) {
		data, err = f.readFooter(source, 0, f.footer.Length)
	} else {
		f.windowBytes = min(heldBytes, footerWindowBytes)
		data, err = f.indexFooter(source)
	}
	if err != nil {
		return err
	}
	f.metaBytes = int64(len(data))
	if _, err := f.decodeFooter(data, &f.meta); err != nil {
		return err
	}
	if f.index != nil && len(f.meta.RowGroups) > 0 {
		return corruptFooter(errors.New("it has two lists of row groups"))
	}
	if f.meta.Encryption.Value != nil {
		return sqlerr.Unsupported("encrypted Parquet files")
	}
	f.leaves, err = f.mapSchema()
	return err
}

func (f *File) load(size, heldBytes int64) error {
	if err := f.loadSchema(size, heldBytes); err != nil {
		return err
	}
	for i := range f.meta.RowGroups {
		if err := f.checkGroup(&f.meta.RowGroups[i]); err != nil {
			return fmt.Errorf("row group %d: %w", i, err)
		}
	}
	// An empty group need not have a chunk for each column.
	f.meta.RowGroups = slices.DeleteFunc(f.meta.RowGroups, func(g groupMeta) bool { return g.Rows == 0 })
	return nil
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

// Fields returns the file's columns. As in Spark, they and all their parts are nullable.
func (f *File) Fields() []types.Field {
	fields := make([]types.Field, len(f.columns))
	for i := range f.columns {
		fields[i] = f.columns[i].field
	}
	return fields
}

// Footprint estimates the memory that f holds.
func (f *File) Footprint() int64 {
	// What a column has in the index of names and in lists, and a chunk in its list of encodings.
	const columnExtra, chunkExtra = 128, 16
	size := widthOf[File]() + len(f.index)*widthOf[groupEntry]()
	size += len(f.meta.Schema) * (widthOf[format.SchemaElement]() + widthOf[storedColumn]() + columnExtra)
	size += len(f.meta.RowGroups) * (widthOf[groupMeta]() + len(f.leaves)*(widthOf[chunkEntry]()+chunkExtra))
	return f.metaBytes + int64(size)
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
