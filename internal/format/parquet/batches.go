package parquet

import "github.com/dovetail/dovetail/internal/base/memory"

const (
	// aheadFactor is how many times the rows that a scanner has given it may decode ahead. A query that stops
	// early then wastes little, and one that goes on seldom opens a page twice.
	aheadFactor = 32
	// usualAheadRows bounds a spool file. It is about two pages of numbers as Arrow and Spark write them.
	usualAheadRows = 1 << 18
)

// batches cuts a row group into batches, and can tell where the coming ones will end.
type batches struct {
	account *memory.Account
	gauge   gauge
	maxRows int // of a batch

	groupRows  int
	start, end int // of the current batch
	scanned    int // the rows before it, in all row groups
	number     int // its index among all the batches of the scanner

	planned []int // the ends of the batches that were cut ahead
	taken   int   // how many of those have begun
}

// reset goes to before the first batch of a row group.
func (b *batches) reset(rows int) {
	b.scanned += b.end - b.start
	b.groupRows = rows
	b.start = 0
	b.end = 0
	b.planned = b.planned[:0]
	b.taken = 0
}

// next moves to the next batch, and reports whether there is one.
func (b *batches) next() bool {
	if b.end == b.groupRows {
		return false
	}
	b.scanned += b.end - b.start
	b.number++
	b.start = b.end
	if b.taken < len(b.planned) {
		b.end = b.planned[b.taken]
		b.taken++
		return true
	}
	b.planned = b.planned[:0]
	b.taken = 0
	b.end = b.endOfBatchAt(b.start)
	return true
}

func (b *batches) endOfBatchAt(start int) int {
	return start + b.gauge.fit(start, min(b.maxRows, b.groupRows-start))
}

// isPlanned reports whether ahead has been called for a stretch of batches that takes in the current one.
func (b *batches) isPlanned() bool { return len(b.planned) > 0 }

// ahead returns the ends of the batches after the current one that are worth decoding now.
// Until the last of them has passed, it returns what is left of the same ones.
func (b *batches) ahead() ([]int, error) {
	if b.isPlanned() {
		return b.planned[b.taken:], nil
	}
	// A chunk may be one page, which is then decoded from its start each time. Doubling keeps that linear.
	rows := min(aheadFactor*b.scanned, max(usualAheadRows, b.start))
	for end := b.end; end < min(b.end+rows, b.groupRows); {
		var err error
		if b.planned, err = memory.Grow(b.account, b.planned, len(b.planned)+1); err != nil {
			return nil, err
		}
		end = b.endOfBatchAt(end)
		b.planned[len(b.planned)-1] = end
	}
	return b.planned, nil
}

func (b *batches) free() {
	b.gauge.free()
	memory.Free(b.account, b.planned)
	b.planned = nil
}
