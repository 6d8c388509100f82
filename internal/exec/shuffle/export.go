package shuffle

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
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

type exporter struct {
	out     *bufio.Writer
	account *memory.Account
	offset  int64

	rows              int64
	block, compressed []byte
}

func (e *exporter) addChain(ctx context.Context, s *shard, partition int) error {
	for row, end := int64(0), s.chains[partition].size.Rows; row < end; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p := s.pin(partition, row); p != nil {
			room, err := e.extend(len(p.data), int64(p.rows))
			copy(room, p.data)
			if s.unpin(p); err != nil {
				return err
			}
			row = p.end
			continue
		}
		chain, err := s.state(partition, &indexCache{})
		if err != nil {
			return err
		}
		extents, err := chain.extents(nil, row)
		if err != nil {
			return err
		}
		for _, extent := range extents {
			room, err := e.extend(int(extent.data.Len), extent.rows)
			if err == nil {
				_, err = chain.file.Read(room, extent.data)
			}
			if err != nil {
				return err
			}
			row = extent.end
		}
	}
	return nil
}

// extend returns room in the block for more rows.
func (e *exporter) extend(bytes int, rows int64) (room []byte, err error) {
	if len(e.block)+bytes > blockBytes {
		if err := e.endBlock(); err != nil {
			return nil, err
		}
	}
	start := len(e.block)
	if start == 0 {
		if e.block, err = resize(e.account, e.block, max(bytes, blockBytes)); err != nil {
			return nil, err
		}
	}
	e.block, e.rows = e.block[:start+bytes], e.rows+rows
	return e.block[start:], nil
}

func (e *exporter) endBlock() (err error) {
	if e.rows == 0 {
		return nil
	}
	if e.compressed, err = resize(e.account, e.compressed, s2.MaxEncodedLen(len(e.block))); err != nil {
		return err
	}
	data, header := s2.Encode(e.compressed, e.block), make([]byte, 0, blockHeaderBytes)
	for _, n := range [...]int{int(e.rows), len(e.block), len(data)} {
		header = binary.LittleEndian.AppendUint32(header, uint32(n))
	}
	_, _ = e.out.Write(binary.LittleEndian.AppendUint32(header, spill.Checksum(header, data))) // The next write repeats its error.
	_, err = e.out.Write(data)
	e.offset, e.block, e.rows = e.offset+blockHeaderBytes+int64(len(data)), e.block[:0], 0
	return err
}

// resize returns a buffer of n bytes, which is the given one if that has the room.
func resize(account *memory.Account, buffer []byte, n int) ([]byte, error) {
	if n <= cap(buffer) {
		return buffer[:n], nil
	}
	account.Free(buffer)
	return account.Alloc(n)
}
