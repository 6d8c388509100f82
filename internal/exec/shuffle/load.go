package shuffle

import (
	"bufio"
	"context"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// A loader fills one shard from one file after another, each block becoming a page.
type loader struct {
	store      *Store
	open       Opener
	shard      *shard
	account    *memory.Account
	compressed []byte
}

// load reads the wanted partitions of a source, with one read for each run of them.
func (l *loader) load(ctx context.Context, s *source) error {
	// An empty partition has no blocks to skip, and so does not end a run.
	endsRun := func(i int) bool { return !s.wanted[i] && s.entries[i+1].size.Rows > 0 }
	for first := 0; first < len(s.wanted); {
		end := first
		for end < len(s.wanted) && !endsRun(end) {
			end++
		}
		if s.entries[end].end > s.entries[first].end {
			if err := l.loadRun(ctx, s, first, end); err != nil {
				return err
			}
		}
		first = end + 1
	}
	return nil
}

// loadRun reads the source's partitions [first, end), counted from its own first.
func (l *loader) loadRun(ctx context.Context, s *source, first, end int) error {
	file, err := l.open(s.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	span := storage.Span{Offset: s.entries[first].end, Length: s.entries[end].end - s.entries[first].end}
	if remote, ok := file.(storage.Prefetcher); ok {
		remote.Expect(span)
	}
	section := io.NewSectionReader(file, span.Offset, span.Length)
	in := bufio.NewReaderSize(section, int(min(span.Length, blockBytes/2)))
	for i := first; i < end; i++ {
		if err := l.loadPartition(ctx, s, in, i); err != nil {
			return err
		}
	}
	return nil
}

// loadPartition reads the blocks of the source's partition i, which are next in the reader.
func (l *loader) loadPartition(ctx context.Context, s *source, in io.Reader, i int) error {
	left := s.entries[i+1].size
	for left.Rows > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		size, err := l.loadBlock(in, s.first+i, left)
		if memory.IsExceeded(err) {
			return err // That is no fault of the file.
		}
		if err != nil {
			return s.failure(err)
		}
		left.Rows -= size.Rows
		left.Bytes -= size.Bytes
	}
	return nil
}

// loadBlock makes the next block a page of the partition, of which the file has so much left, and returns its size.
func (l *loader) loadBlock(in io.Reader, partition int, left Size) (Size, error) {
	size, err := l.readBlock(in, left)
	if err != nil {
		return Size{}, err
	}
	data, err := l.store.allocPage(int(size.Bytes))
	if err != nil {
		return Size{}, err
	}
	_, err = s2.Decode(data, l.compressed)
	// Rows are read with no bounds checks, so right checksums are not enough.
	if err != nil || !l.store.layout.Holds(data[:size.Bytes], size.Rows) {
		l.store.freePage(data)
		return Size{}, ErrDamaged
	}
	l.shard.add([]fullPage{{partition: partition, data: data[:size.Bytes], rows: int32(size.Rows)}})
	return size, nil
}

// readBlock reads the next block into l.compressed, checks it, and returns what it holds.
func (l *loader) readBlock(in io.Reader, left Size) (size Size, err error) {
	header := make([]byte, blockHeaderBytes)
	if _, err := io.ReadFull(in, header); err != nil {
		return Size{}, err
	}
	// The checksum cannot be tested yet, so the sizes are bounded before memory is taken for them.
	size, stored := parseBlockHeader(header)
	fitsPartition := size.Rows > 0 && size.Rows <= left.Rows && size.Bytes <= left.Bytes
	if !fitsPartition || stored > int64(s2.MaxEncodedLen(int(size.Bytes))) {
		return Size{}, ErrDamaged
	}
	l.compressed, err = resize(l.account, l.compressed, int(stored))
	if err != nil {
		return Size{}, err
	}
	if _, err := io.ReadFull(in, l.compressed); err != nil {
		return Size{}, err
	}
	length, err := s2.DecodedLen(l.compressed)
	if err != nil || int64(length) != size.Bytes || !isBlockIntact(header, l.compressed) {
		return Size{}, ErrDamaged
	}
	return size, nil
}
