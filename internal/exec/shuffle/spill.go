package shuffle

import (
	"encoding/binary"
	"slices"

	"github.com/dovetail/dovetail/internal/base/spill"
)

// On disk a chain is extents of whole rows. Each is followed by a link that leads to it and to the
// link before, so that memory holds one link for each chain however much is spilled.
//
//	| rows | link: rows' extent, row count, previous link's extent | ...
const (
	extentBytes = 128 << 10 // an extent ends with the page that takes it past this size
	linkBytes   = 36

	// minSpillBytes makes each trip to disk worth its system calls.
	minSpillBytes = 1 << 20
)

// A link is where the record of an extent is. The zero link ends a chain.
type link = spill.Extent

// An extent is spilled rows of a chain.
type extent struct {
	data spill.Extent
	rows int64
	end  int64 // the number in its chain of the row after its last
}

// spill moves about n bytes of pages to disk. It takes partitions in turn from the last, which is
// read last, and so finds each as full as it gets.
func (s *shard) spill(n int64) (freed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resident == 0 {
		return false, nil
	}
	if s.file, err = s.store.file(s.index); err != nil {
		return false, err
	}
	var victims []*chain
	for left, tried := min(max(n, minSpillBytes), s.resident), 0; left > 0 && tried < len(s.chains); tried++ {
		s.victim = (s.victim + len(s.chains) - 1) % len(s.chains)
		if c := &s.chains[s.victim]; len(c.pages) > 0 {
			victims = append(victims, c)
			for _, p := range c.pages {
				left -= int64(cap(p.data))
			}
		}
	}
	return true, s.write(victims)
}

// write moves the chains' pages to disk in one call. After an error the chains are as they were.
func (s *shard) write(chains []*chain) error {
	var size int64
	for _, c := range chains {
		for pages := c.pages; len(pages) > 0; {
			count, bytes := nextExtent(pages)
			pages, size = pages[count:], size+bytes+linkBytes
		}
	}
	start := s.file.Allot(size)
	var pieces [][]byte
	lasts, offset := make([]link, len(chains)), start
	for i, c := range chains {
		lasts[i] = c.last
		for pages := c.pages; len(pages) > 0; {
			count, bytes := nextExtent(pages)
			var rows int32
			for _, p := range pages[:count] {
				pieces, rows = append(pieces, p.data), rows+p.rows
			}
			data := spill.Extent{Offset: offset, Len: uint32(bytes), Checksum: spill.Checksum(pieces[len(pieces)-count:]...)}
			record := appendExtent(appendExtent(binary.LittleEndian.AppendUint32(make([]byte, 0, linkBytes), uint32(rows)), data), lasts[i])
			lasts[i] = link{Offset: offset + bytes, Len: linkBytes, Checksum: spill.Checksum(record)}
			pieces, pages, offset = append(pieces, record), pages[count:], offset+bytes+linkBytes
		}
	}
	if err := s.file.WriteAt(pieces, start); err != nil {
		return err
	}
	for i, c := range chains {
		c.last, c.spilledRows = lasts[i], c.size.Rows
		s.dropPages(c)
	}
	return nil
}

// nextExtent returns how many of the pages make the next extent, and their bytes.
func nextExtent(pages []*page) (count int, bytes int64) {
	for ; count < len(pages) && bytes < extentBytes; count++ {
		bytes += int64(len(pages[count].data))
	}
	return count, bytes
}

// extents appends to into[:0] what is on disk of a chain's rows from a given one on, in order.
func (c chainState) extents(into []extent, from int64) ([]extent, error) {
	next, end := c.last, c.spilledRows
	into = into[:0]
	for record := make([]byte, linkBytes); end > from; {
		if _, err := c.file.Read(record, next); err != nil {
			return nil, err
		}
		rows := int64(binary.LittleEndian.Uint32(record))
		into = append(into, extent{data: readExtent(record[4:]), rows: rows, end: end})
		next, end = readExtent(record[20:]), end-rows
	}
	slices.Reverse(into)
	return into, nil
}

func appendExtent(b []byte, e spill.Extent) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(e.Offset))
	b = binary.LittleEndian.AppendUint32(b, e.Len)
	return binary.LittleEndian.AppendUint32(b, e.Checksum)
}

func readExtent(b []byte) spill.Extent {
	return spill.Extent{
		Offset:   int64(binary.LittleEndian.Uint64(b)),
		Len:      binary.LittleEndian.Uint32(b[8:]),
		Checksum: binary.LittleEndian.Uint32(b[12:]),
	}
}
