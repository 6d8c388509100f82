package table

import "github.com/dovetail/dovetail/internal/value/types"

// A Layout says how a table's rows are divided among its parts, which can spare a query an exchange.
// The zero Layout promises nothing.
type Layout struct {
	// PartitionFields have one value in all the rows of a part, as those of key=value folders do.
	PartitionFields []int
	Buckets         *Buckets    // or nil
	Partitions      *Partitions // or nil
	// Parts must be set if any of the above is.
	Parts Placement
}

// A Placement says where each part of a table stands in its Layout.
type Placement interface {
	// BucketOf returns a part's number among the Buckets, or among the Partitions.
	BucketOf(part int) int
	// PartitionOf returns a part's value for each of the PartitionFields.
	PartitionOf(part int) []types.Value
}

// Buckets says that rows with equal values of some fields are in parts of one bucket.
type Buckets struct {
	Hash     Hash
	Count    int
	Fields   []int
	SortedBy []int // the fields that each part is in order of: ascending, with NULLs first
}

// Partitions says that a table is a query's result, to be read in the partitions that it had.
// Its splits come in the order of their partitions.
type Partitions struct {
	Count int
	Exact bool // the user asked for that many
}

// A Hash is a way to turn keys into a bucket. Under each, a bucket is a remainder, so the buckets of
// a multiple of some count subdivide those of that count.
type Hash uint8

// The hashes of tables. Zero is left for the one that exchanges use by default.
const (
	SparkHash   Hash = iota + 1
	IcebergHash      // of one field; NULLs count as bucket 0
)

// IsForeign reports whether the hash is a table format's own. No exchange computes such a hash, so its
// buckets line up only with those of another table.
func (h Hash) IsForeign() bool { return h > SparkHash }
