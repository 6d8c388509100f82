// Package table says what a query needs of a table, whatever holds its rows.
//
// A [Table] has a schema, cuts itself into splits, and makes a [Reader] for them. The planner asks for the splits,
// with the fields and filters of a scan. Each worker then makes a reader, and gives it one split after another.
//
// Tables and splits are plain data: a cluster's workers are sent copies, and two scans are compared field by field
// to find out whether they return the same rows. So whatever is open or cached belongs to the [Query].
//
// What only some tables can do is in further interfaces: [Narrower], [Bounder], [Outliner], [PartSplitter] and
// [Files]. They make a query faster, or its plan better, and none is needed for the right rows.
//
// The packages below this one are the tables that dovetail comes with, and the means to write them.
package table

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Table is rows that a query can scan. A field is known by its index in the schema.
//
// It must be a pointer to a struct of plain data: exported fields, with no function or channel among them. It must
// not change once a plan holds it, and neither may the caller change what its methods return. A field that has no
// bearing on the rows takes the tag `identity:"-"`, and one that workers do not need `wire:"-"`.
type Table interface {
	Schema() []types.Field
	Describe() Description
	// Stats returns what has been counted of the table, or nil.
	Stats() *Statistics
	Layout() Layout
	// Splits cuts the table into the units of work of a scan of the fields, in the order of its rows. It may leave
	// out those in which no row meets all the filters, and counts them as skipped.
	Splits(ctx context.Context, q *Query, fields []int, filters []Predicate) (splits []Split, skipped int, err error)
	// NewReader returns a reader of the fields, which may be none. The caller closes it.
	NewReader(q *Query, fields []int, options ReadOptions) Reader
}

// A Description is what a table says of itself.
type Description struct {
	Format    string // as in USING: "csv"; for a table of files, that of its data files
	Location  string // as the user gave it
	Version   string // which state of the table this is, such as "Delta version 3"; may be empty
	SplitName string // what EXPLAIN calls its splits, such as "RowGroups"; empty for "Splits"

	// RowsFrom names the source of the splits' sizes, such as "file footers", for the reasons in a plan.
	RowsFrom string
	// RowsGuessed says that the rows of a split are worked out from its bytes, and not counted.
	RowsGuessed bool
	// NotNullUnchecked says that the schema's NOT NULL is another writer's claim, which the reader checks.
	// The optimizer then keeps the tests for NULL that it would otherwise drop.
	NotNullUnchecked bool
}

// A Split is the unit of work of a scan, such as a row group. A table may have millions, so it is only numbers.
type Split struct {
	// Part is the piece of the table that it is in, such as a file, and Index its number within that part.
	// Parts matter to a table with a [Layout], and to a [PartSplitter]. Others may leave both 0.
	Part, Index int
	// From and To are for the table's own use: a range of bytes, say, or of keys.
	From, To int64

	// The sizes serve estimates and the balance of tasks. No answer depends on them.
	Rows     int64
	Bytes    int64 // stored, of the fields that are read
	RawBytes int64 // of those fields once decoded
}

// A Reader turns splits into batches, on one goroutine.
type Reader interface {
	// Read emits all the rows of a split, in order, with a column for each of the reader's fields. A batch need
	// only be valid until emit returns. An error from emit ends the read, and is returned as it is.
	// A split may be read more than once, and must give the same rows each time.
	Read(ctx context.Context, split Split, emit vector.Emit) error
	// Close frees what the reader holds. It comes before the closing of the account, and is safe after any error.
	Close()
}

// ReadOptions are the resources of one Reader. A size of 0 leaves the choice to the reader.
type ReadOptions struct {
	Account   *memory.Account // is charged for all that the reader holds
	BatchRows int             // the most rows in a batch, which never has more than vector.BatchRows

	Share         int64        // an operator's share of the budget, for what must be held whole
	BufferBytes   int64        // for the buffers of all the fields together
	PrefetchBytes int64        // for data that is fetched ahead over a network
	Spill         *spill.Space // for what passes those limits; if it is nil, there are none
}
