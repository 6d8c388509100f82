package shuffle

import (
	"bufio"
	"context"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/dovetail/dovetail/internal/base/memory"
)

// Export writes the partitions [from, to) as a File, and returns it without a name.
func (s *Store) Export(ctx context.Context, out io.Writer, from, to int) (File, error) {
	if s.narrow != nil || s.sealedSizes != nil {
		panic("shuffle: export of a narrow or sealed store")
	}
	e := exporter{out: bufio.NewWriterSize(out, 2*blockBytes), account: s.account.Sibling()}
	defer e.account.Close()
	index := appendEntry(nil, entry{})
	for partition := from; partition < to; partition++ {
		var size Size
		for _, shard := range s.shards {
			size = size.Plus(shard.chains[partition].size)
			if err := e.addChain(ctx, shard, partition); err != nil {
				return File{}, err
			}
		}
		if err := e.endBlock(); err != nil {
			return File{}, err
		}
		index = appendEntry(index, entry{e.offset, size})
	}
	_, _ = e.out.Write(index) // Flush repeats its error.
	return File{From: from, To: to, IndexAt: e.offset}, e.out.Flush()
}

// An exporter packs pages and extents into the blocks of a File.
type exporter struct {
	out     *bufio.Writer
	account *memory.Account
	offset  int64 // in the file, of the next block

	block      []byte // the rows of the block being filled
	rows       int64  // how many they are
	compressed []byte
}

// addChain adds the rows of a chain, each from memory or from disk, wherever it is at the time.
func (e *exporter) addChain(ctx context.Context, s *shard, partition int) (err error) {
	end := s.chains[partition].size.Rows
	for row := int64(0); row < end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		p := s.pin(partition, row)
		if p == nil {
			row, err = e.addSpilled(s, partition, row)
		} else {
			row = p.end
			err = e.addPage(p)
			s.unpin(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) addPage(p *page) error {
	room, err := e.extend(len(p.data), int64(p.rows))
	if err != nil {
		return err
	}
	copy(room, p.data)
	return nil
}

// addSpilled adds a chain's rows from the given one on that are on disk by now, and returns the row after them.
func (e *exporter) addSpilled(s *shard, partition int, row int64) (int64, error) {
	chain, err := s.state(partition, &indexCache{})
	if err != nil {
		return 0, err
	}
	extents, err := chain.extents(nil, row)
	if err != nil {
		return 0, err
	}
	for _, extent := range extents {
		room, err := e.extend(int(extent.data.Len), extent.rows)
		if err != nil {
			return 0, err
		}
		if _, err := chain.file.Read(room, extent.data); err != nil {
			return 0, err
		}
		row = extent.end
	}
	return row, nil
}

// extend returns room for more rows, in a new block if they would overfill this one.
func (e *exporter) extend(bytes int, rows int64) (room []byte, err error) {
	if len(e.block)+bytes > blockBytes {
		if err := e.endBlock(); err != nil {
			return nil, err
		}
	}
	start := len(e.block)
	if start == 0 {
		e.block, err = resize(e.account, e.block, max(bytes, blockBytes))
		if err != nil {
			return nil, err
		}
	}
	e.block = e.block[:start+bytes]
	e.rows += rows
	return e.block[start:], nil
}

// endBlock compresses and writes the block, if it has any rows.
func (e *exporter) endBlock() (err error) {
	if e.rows == 0 {
		return nil
	}
	e.compressed, err = resize(e.account, e.compressed, s2.MaxEncodedLen(len(e.block)))
	if err != nil {
		return err
	}
	data := s2.Encode(e.compressed, e.block)
	size := Size{Rows: e.rows, Bytes: int64(len(e.block))}
	header := appendBlockHeader(make([]byte, 0, blockHeaderBytes), size, data)
	if _, err := e.out.Write(header); err != nil {
		return err
	}
	if _, err := e.out.Write(data); err != nil {
		return err
	}
	e.offset += blockHeaderBytes + int64(len(data))
	e.block = e.block[:0]
	e.rows = 0
	return nil
}

// resize returns a buffer of n bytes, which is the given one if that has the room.
func resize(account *memory.Account, buffer []byte, n int) ([]byte, error) {
	if n <= cap(buffer) {
		return buffer[:n], nil
	}
	account.Free(buffer)
	return account.Alloc(n)
}
