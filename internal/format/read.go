package format

import (
	"context"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A ReadSpec is what inference has settled about a table's files: all that is needed to read them. It is immutable.
type ReadSpec interface {
	// Split returns the parts of a file in order, and how many others it left out for their statistics.
	// It is called for many files at once.
	Split(access *Access, file *File, request *Request) (splits []Split, skipped int, err error)
	// NewReader returns a reader of the columns, which may be none. It charges the account.
	NewReader(access *Access, columns []Column, account *memory.Account, limits Limits) Reader
}

// A Zoned read spec reads timestamps that name no zone.
type Zoned interface {
	ReadSpec
	// InZone returns the read spec for a session's zone, and whether that is another.
	InZone(zone *time.Location) (spec ReadSpec, changed bool)
}

// A Reader reads splits on one goroutine.
type Reader interface {
	// Read emits a split's rows in order. A batch is valid only during its call of emit.
	// The file does not change, and comes as the same pointer for as long as the splits are of one file.
	Read(ctx context.Context, file *File, split Split, emit vector.Emit) error
	// Close returns all memory and files. It is safe after any error, and comes before the closing of the account.
	Close()
}

// Limits bound a reader's batches and memory. Any may be left zero.
type Limits struct {
	BatchRows     int          // the most rows in a batch; 0 is vector.BatchRows
	Share         int64        // the memory that the reader can count on
	ScanBytes     int64        // about the most that it holds for all its columns together
	PrefetchBytes int64        // what an open file of an object store may hold
	Spill         *spill.Space // takes what is over the limits; if nil, the reader holds what it needs
}

// A File is one data file of a table.
type File struct {
	Path    string
	Size    int64
	Version string // as storage.VersionOf gives it, if known
	// Cuts are offsets at which inference found that records start, for the read spec's own use. They may be nil.
	Cuts []int64
	// LoggedRows is what a lake's log says that the file has. It is nil if there is no such count.
	LoggedRows *int64
	// Constants are the fields that are not read from the file, such as those of its key=value folders.
	Constants []Constant
}

// A Constant is a field's value in all the rows of a file.
type Constant struct {
	Field int // its place in the table
	Value types.Value
}

// Constant returns a column's value, if that is the same in all rows and is not to be read from the file.
func (f *File) Constant(column *Column) (types.Value, bool) {
	for i := range f.Constants {
		if f.Constants[i].Field == column.Index {
			return f.Constants[i].Value, true
		}
	}
	return types.Value{}, false
}

// A Column is a field of a table that is wanted from its files. The structs in its type may lack fields that the
// files have, since only those that a query uses are read.
type Column struct {
	types.Field
	Index   int         // in the table
	At      Locator     // where files have it
	Default types.Value // in a file that lacks it
}

// IsRequired reports whether a NULL in the column is an error: a table that others write declares it NOT NULL.
func (c *Column) IsRequired() bool { return c.At.Required && !c.Nullable }

// A Split is a part of a file that can be read by itself.
type Split struct {
	Number   int   // among the parts of its file
	From, To int64 // where it lies, for a read spec that needs more than the number
	Rows     int64 // an estimate, unless the format has footers
	Bytes    int64 // stored, of the columns that are read
	RawBytes int64 // an estimate of those columns once decoded
}

// A Request is what a scan wants of a table's files. A format without statistics needs only its Columns.
// Several files may be split at once with the same one, so a format must not change it.
type Request struct {
	Columns []Column // that will be read
	// MayMatch reports whether rows of which this is known, for each of the Tested columns, may pass the filter.
	// The rows that are read are filtered all the same. It need not be asked if no column is tested.
	MayMatch func(known []Statistics) bool
	Tested   []Column
	// Required are the flat columns that must have no NULL. Their statistics are checked even if they are not read,
	// since the optimizer believes the declaration, and may drop a column whose NULLs would have changed the result.
	Required []Column
}
