package shuffle

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/storage"
)

// An Opener opens a file. The reader's caller closes it.
type Opener func(File) (storage.Reader, error)

// Import brings in from the files what the ranges need, with that many reading side by side. It can be
// called once. A partition's rows are in the order of the files, so every importer cuts it into the same pieces.
func (s *Store) Import(ctx context.Context, open Opener, files []File, ranges []Range, readers int) error {
	im := &importer{store: s, open: open, from: s.partitions, account: s.account.Sibling()}
	defer im.account.Close()
	for _, r := range ranges {
		im.from, im.to = min(im.from, r.From), max(im.to, r.To)
	}
	for _, file := range files {
		if from, to := max(file.From, im.from), min(file.To, im.to); from < to {
			im.sources = append(im.sources, &source{File: file, first: from, end: to})
		}
	}
	err := parallel.For(ctx, readers, len(im.sources), func(_ context.Context, _, i int) error { return im.readIndex(im.sources[i]) })
	if err != nil {
		return err
	}
	im.choose(ranges)
	shards := make([]*shard, min(readers, len(im.sources)))
	for i := range shards {
		if shards[i], err = s.newShard(s.layout); err != nil {
			return err
		}
	}
	return parallel.For(ctx, readers, len(shards), func(ctx context.Context, _, i int) error {
		l := loader{importer: im, shard: shards[i], account: im.account.Sibling()}
		defer l.account.Close()
		for _, source := range im.sources[i*len(im.sources)/len(shards) : (i+1)*len(im.sources)/len(shards)] {
			if err := l.load(ctx, source); err != nil {
				return err
			}
		}
		return nil
	})
}

type importer struct {
	store    *Store
	open     Opener
	account  *memory.Account
	from, to int // the partitions that the ranges span
	sources  []*source
}

// A source is a file's part of those partitions.
type source struct {
	File
	first, end int
	entries    []entry // that before the first partition's, and then one for each
	wanted     []bool
}

func (s *source) failure(err error) error { return fmt.Errorf("the exchange file %s: %w", s.Name, err) }

func (im *importer) readIndex(s *source) error {
	count := s.end - s.first + 1
	if err := im.account.Reserve(int64(count) * entryBytes); err != nil {
		return err
	}
	file, err := im.open(s.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	index := make([]byte, count*entryBytes)
	if _, err := file.ReadAt(index, s.IndexAt+int64(s.first-s.From)*entryBytes); err != nil {
		return s.failure(err)
	}
	s.entries, s.wanted = make([]entry, count), make([]bool, count-1)
	for i := range s.entries {
		e, ok := parseEntry(index[i*entryBytes:])
		if !ok || e.end < 0 || e.end > s.IndexAt || i > 0 && !e.follows(s.entries[i-1]) {
			return s.failure(ErrDamaged)
		}
		s.entries[i] = e
	}
	return nil
}

// choose marks, for each partition, the files that have any of the rows from the first wanted to the last.
func (im *importer) choose(ranges []Range) {
	if im.store.absent == nil {
		im.store.absent = make([]absence, im.store.partitions)
	}
	count := max(im.to-im.from, 0)
	totals, seen, firsts, ends := make([]int64, count), make([]int64, count), slices.Repeat([]int64{math.MaxInt64}, count), make([]int64, count)
	for _, s := range im.sources {
		for i, e := range s.entries[1:] {
			totals[s.first+i-im.from] += e.size.Rows
		}
	}
	for _, r := range ranges {
		for p := r.From - im.from; p < r.To-im.from; p++ {
			first, end := r.Rows(totals[p])
			firsts[p], ends[p], im.store.absent[im.from+p] = min(firsts[p], first), max(ends[p], end), absence{}
		}
	}
	for _, s := range im.sources {
		for i, e := range s.entries[1:] {
			p, absent := s.first+i-im.from, &im.store.absent[s.first+i]
			if firsts[p] == math.MaxInt64 {
				continue
			}
			isBefore := seen[p]+e.size.Rows <= firsts[p]
			if s.wanted[i] = !isBefore && seen[p] < ends[p]; !s.wanted[i] {
				absent.Size = absent.Plus(e.size)
			}
			if seen[p] += e.size.Rows; isBefore {
				absent.before = seen[p]
			}
		}
	}
}

// A loader fills one shard from one file after another.
type loader struct {
	*importer
	shard      *shard
	account    *memory.Account
	compressed []byte
}

func (l *loader) load(ctx context.Context, s *source) error {
	isSkipped := func(i int) bool { return !s.wanted[i] && s.entries[i+1].size.Rows > 0 }
	for first := 0; first < len(s.wanted); {
		end := first
		for end < len(s.wanted) && !isSkipped(end) {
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

// loadRun reads neighbouring partitions in one pass.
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
	in := bufio.NewReaderSize(io.NewSectionReader(file, span.Offset, span.Length), int(min(span.Length, blockBytes/2)))
	for i := first; i < end; i++ {
		for left := s.entries[i+1].size; left.Rows > 0; {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := l.loadBlock(in, s.first+i, &left); memory.IsExceeded(err) {
				return err
			} else if err != nil {
				return s.failure(err)
			}
		}
	}
	return nil
}

// loadBlock makes the next block a page of the partition, of which the file has that much left.
func (l *loader) loadBlock(in io.Reader, partition int, left *Size) (err error) {
	header := make([]byte, blockHeaderBytes)
	if _, err := io.ReadFull(in, header); err != nil {
		return err
	}
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint32(header[4*i:])) }
	size, stored := Size{word(0), word(1)}, word(2)
	if size.Rows == 0 || size.Rows > left.Rows || size.Bytes > left.Bytes || stored > int64(s2.MaxEncodedLen(int(size.Bytes))) {
		return ErrDamaged
	}
	if l.compressed, err = resize(l.account, l.compressed, int(stored)); err != nil {
		return err
	}
	if _, err := io.ReadFull(in, l.compressed); err != nil {
		return err
	}
	length, err := s2.DecodedLen(l.compressed)
	if err != nil || int64(length) != size.Bytes || int64(spill.Checksum(header[:12], l.compressed)) != word(3) {
		return ErrDamaged
	}
	data, err := l.store.allocPage(length)
	if err != nil {
		return err
	}
	if _, err := s2.Decode(data, l.compressed); err != nil || !l.store.layout.Holds(data[:length], size.Rows) {
		l.store.freePage(data)
		return ErrDamaged
	}
	l.shard.add([]fullPage{{partition, data[:length], int32(size.Rows)}})
	*left = Size{left.Rows - size.Rows, left.Bytes - size.Bytes}
	return nil
}
