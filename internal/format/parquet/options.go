package parquet

import (
	"cmp"
	"math"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// defaultPageBytes is about where a page stops fitting in any cache, so that holding it gains nothing.
	defaultPageBytes = 8 << 20
	// minHoldBytes takes in the pages and dictionaries of Spark and Arrow, which end soon after 1 MiB.
	minHoldBytes = 2 << 20
)

// Options bound a scanner's batches and memory. Any may be left zero.
type Options struct {
	// BatchRows is the most rows in a batch; 0 is vector.BatchRows.
	BatchRows int
	// PageBytes is the size above which a page is decoded as a stream; 0 is 8 MiB. It is at most HoldBytes.
	PageBytes int
	// HoldBytes is the size above which not even a page that is read out of order is held; 0 is no limit.
	// Such a page, a dictionary or one of BYTE_STREAM_SPLIT, goes to Spill, which must then be set.
	HoldBytes int
	// ScanBytes is about the most that the pages and dictionaries of all columns take together; 0 is no limit.
	// The columns past it are spooled to Spill, which must then be set.
	ScanBytes int64
	// PrefetchBytes is what an open file of an object store may hold; 0 is enough. A row group with
	// too many chunks for that is copied to Spill as it is read.
	PrefetchBytes int64
	Spill         *spill.Space
}

// HoldBytes returns the option for a scan of some columns that can count on share bytes.
func HoldBytes(share int64, columns int) int {
	const copies = 2 // as stored, and decompressed
	return max(int(share)/copies/max(columns, 1), minHoldBytes)
}

func (o Options) withDefaults() Options {
	o.BatchRows = cmp.Or(o.BatchRows, vector.BatchRows)
	o.HoldBytes = cmp.Or(o.HoldBytes, math.MaxInt)
	o.PageBytes = min(cmp.Or(o.PageBytes, defaultPageBytes), o.HoldBytes)
	return o
}
