package shuffle

import (
	"encoding/binary"
	"slices"

	"github.com/dovetail/dovetail/internal/base/spill"
)

// The package comment draws what is written here.
const (
	// An extent ends with the page that takes it past extentBytes.
	extentBytes = 128 << 10
	linkBytes   = 16
	recordBytes = 4 + 2*linkBytes

	// minSpillBytes makes each trip to disk worth its system calls.
	minSpillBytes = 1 << 20
)

// A link is where something is in a spill file, with its checksum.
type link = spill.Extent

// An extent is spilled rows of a chain.
type extent struct {
	data link
	rows int64
	end  int64 // the number in its chain of the row after its last
}

// spill moves about n bytes of pages to disk, and at least minSpillBytes if it has them.
func (s *shard) spill(n int64) (freed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resident == 0 {
		return false, nil
	}
	s.file, err = s.store.file(s.index)
	if err != nil {
		return false, err
	}
	victims := s.chooseVictims(min(max(n, minSpillBytes), s.resident))
	return true, s.writeChains(victims)
}

// chooseVictims returns chains with so many bytes of pages. It takes partitions in turn, and so finds each
// as full as it gets, going backwards from the last, which is read last.
func (s *shard) chooseVictims(bytes int64) []*chain {
	var victims []*chain
	for tried := 0; bytes > 0 && tried < len(s.chains); tried++ {
		s.victim = (s.victim + len(s.chains) - 1) % len(s.chains)
		c := &s.chains[s.victim]
		if len(c.pages) == 0 {
			continue
		}
		victims = append(victims, c)
		for _, p := range c.pages {
			bytes -= int64(cap(p.data))
		}
	}
	return victims
}

// writeChains moves the chains' pages to disk in one call. After an error the chains are as they were.
func (s *shard) writeChains(chains []*chain) error {
	// Records hold offsets, so the space is allotted before they are made.
	start := s.file.Allot(spilledBytes(chains))
	write := spillWrite{offset: start}
	lasts := make([]link, len(chains))
	for i, c := range chains {
		lasts[i] = write.addChain(c)
	}
	if err := s.file.WriteAt(write.pieces, start); err != nil {
		return err
	}
	for i, c := range chains {
		c.last = lasts[i]
		c.spilledRows = c.size.Rows
		s.dropPages(c)
	}
	return nil
}

// spilledBytes returns what the chains' pages will take on disk.
func spilledBytes(chains []*chain) (total int64) {
	for _, c := range chains {
		for pages := c.pages; len(pages) > 0; {
			count, bytes := nextExtent(pages)
			total += bytes + recordBytes
			pages = pages[count:]
		}
	}
	return total
}

// nextExtent returns how many of the pages make the next extent, and their bytes.
func nextExtent(pages []*page) (count int, bytes int64) {
	for ; count < len(pages) && bytes < extentBytes; count++ {
		bytes += int64(len(pages[count].data))
	}
	return count, bytes
}

// A spillWrite collects the pieces of one vectored write: pages, which are not copied, and records.
type spillWrite struct {
	pieces [][]byte
	offset int64 // in the file, of the next piece
}

// addChain adds a chain's pages, and returns the link to their last record.
func (w *spillWrite) addChain(c *chain) link {
	last := c.last
	for pages := c.pages; len(pages) > 0; {
		count, bytes := nextExtent(pages)
		last = w.addExtent(pages[:count], bytes, last)
		pages = pages[count:]
	}
	return last
}

// addExtent adds pages of so many bytes and then their record, and returns the link to that.
func (w *spillWrite) addExtent(pages []*page, bytes int64, previous link) link {
	first := len(w.pieces)
	var rows int32
	for _, p := range pages {
		w.pieces = append(w.pieces, p.data)
		rows += p.rows
	}
	data := link{Offset: w.offset, Len: uint32(bytes), Checksum: spill.Checksum(w.pieces[first:]...)}

	record := make([]byte, 0, recordBytes)
	record = binary.LittleEndian.AppendUint32(record, uint32(rows))
	record = appendLink(record, data)
	record = appendLink(record, previous)
	w.pieces = append(w.pieces, record)

	recordOffset := w.offset + bytes
	w.offset = recordOffset + recordBytes
	return link{Offset: recordOffset, Len: recordBytes, Checksum: spill.Checksum(record)}
}

// extents returns, in the memory of into, the extents that hold a chain's spilled rows from a given one on, in order.
func (c chainState) extents(into []extent, from int64) ([]extent, error) {
	into = into[:0]
	record := make([]byte, recordBytes)
	next := c.last
	for end := c.spilledRows; end > from; {
		if _, err := c.file.Read(record, next); err != nil {
			return nil, err
		}
		rows := int64(binary.LittleEndian.Uint32(record))
		into = append(into, extent{data: parseLink(record[4:]), rows: rows, end: end})
		next = parseLink(record[4+linkBytes:])
		end -= rows
	}
	slices.Reverse(into) // The records lead from the newest to the oldest.
	return into, nil
}

func appendLink(b []byte, l link) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(l.Offset))
	b = binary.LittleEndian.AppendUint32(b, l.Len)
	return binary.LittleEndian.AppendUint32(b, l.Checksum)
}

func parseLink(b []byte) link {
	return link{
		Offset:   int64(binary.LittleEndian.Uint64(b)),
		Len:      binary.LittleEndian.Uint32(b[8:]),
		Checksum: binary.LittleEndian.Uint32(b[12:]),
	}
}
