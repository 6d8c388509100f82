package shuffle

import (
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Each visit to a row among many partitions misses the first-level cache, and often the TLB. So
// short rows are put together side by side, and then dealt out whole, with one visit each.
const (
	// dealtBytes is the widest such row. Any may be moved as that many bytes, so a page must have them left.
	dealtBytes = 32
	// stagedRows stay in the first-level cache.
	stagedRows = 512
	// minDealtPartitions is where the pages being filled start to miss.
	minDealtPartitions = 64
)

func (w *Writer) dealsRows() bool {
	return !w.shard.layout.HasText() && w.shard.layout.Width() <= dealtBytes && w.store.partitions >= minDealtPartitions
}

// dealOut writes the prepared rows to their partitions.
func (w *Writer) dealOut(partitions []uint32) error {
	size := w.shard.layout.Width()
	staged := vector.Alloc[byte](w.arena, stagedRows*size+dealtBytes)
	addrs, _ := w.shard.layout.Walk(vector.Alloc[rows.Addr](w.arena, stagedRows)[:0:stagedRows], staged)
	for from := 0; from < len(partitions); from += stagedRows {
		tile := partitions[from:min(from+stagedRows, len(partitions))]
		w.prepared.Scatter(from, addrs[:len(tile)])
		for i := deal(staged, size, tile, w.cursors); i < len(tile); i += deal(staged[i*size:], size, tile[i:], w.cursors) {
			if err := w.turnPage(int(tile[i]), dealtBytes); err != nil {
				return err
			}
			w.handOver()
		}
	}
	return nil
}

// dealEach moves rows to their partitions until one does not fit, and returns how many it moved.
func dealEach(staged []byte, size int, partitions []uint32, cursors []cursor) int {
	for i, partition := range partitions {
		c := &cursors[partition]
		if c.next+dealtBytes > c.end {
			return i
		}
		copy(c.next.Bytes(size), staged[i*size:])
		c.next += rows.Addr(size)
	}
	return len(partitions)
}
