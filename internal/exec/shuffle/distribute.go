package shuffle

import (
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Each visit to a row among many partitions misses the first-level cache, and often the TLB, and scattering visits
// it once for each column. So short rows are first put together side by side, in a staging buffer, and then
// distributed whole, with one visit each.
const (
	// maxStagedBytes is the widest such row. Any may be moved as that many bytes, so a page must have them left.
	maxStagedBytes = 32
	// stagedRows stay in the first-level cache.
	stagedRows = 512
	// minStagedPartitions is where the pages being filled start to miss.
	minStagedPartitions = 64
)

func (w *Writer) stagesRows() bool {
	layout := w.shard.layout
	return !layout.HasText() && layout.Width() <= maxStagedBytes && w.store.partitions >= minStagedPartitions
}

// writeStaged writes the prepared rows to their partitions by way of a staging buffer.
func (w *Writer) writeStaged(partitions []uint32) error {
	size := w.shard.layout.Width()
	staged := vector.Alloc[byte](w.arena, stagedRows*size+maxStagedBytes) // The last row is read past its end too.
	addrs := vector.Alloc[rows.Addr](w.arena, stagedRows)
	addrs, _ = w.shard.layout.Walk(addrs[:0:stagedRows], staged)
	for from := 0; from < len(partitions); from += stagedRows {
		tile := partitions[from:min(from+stagedRows, len(partitions))]
		w.prepared.Scatter(from, addrs[:len(tile)])
		done := distribute(staged, size, tile, w.cursors)
		for done < len(tile) {
			if err := w.nextPage(int(tile[done]), maxStagedBytes); err != nil {
				return err
			}
			w.publish()
			done += distribute(staged[done*size:], size, tile[done:], w.cursors)
		}
	}
	return nil
}

// distributeGeneric moves rows to their partitions until one does not fit, and returns how many it moved.
func distributeGeneric(staged []byte, size int, partitions []uint32, cursors []cursor) int {
	for i, partition := range partitions {
		c := &cursors[partition]
		if c.next+maxStagedBytes > c.end {
			return i
		}
		copy(c.next.Bytes(size), staged[i*size:])
		c.next += rows.Addr(size)
	}
	return len(partitions)
}
