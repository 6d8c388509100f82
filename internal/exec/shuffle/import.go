package shuffle

import (
	"context"
	"fmt"
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

// An Opener opens a file. The reader's caller closes it.
type Opener func(File) (storage.Reader, error)

// Import brings in from the files what the ranges need, with so many readers in parallel. It can be called once.
// A partition's rows are in the order of the files, so every importer cuts it into the same pieces.
func (s *Store) Import(ctx context.Context, open Opener, files []File, ranges []Range, readers int) error {
	im := newImporter(s, open, files, ranges)
	defer im.account.Close()
	err := parallel.For(ctx, readers, len(im.sources), func(_ context.Context, _, i int) error {
		return im.readIndex(im.sources[i])
	})
	if err != nil {
		return err
	}
	im.choose(ranges)
	return im.loadAll(ctx, readers)
}

// An importer reads the indexes of files, and decides which of their rows to load.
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
	first, end int     // its partitions among them
	entries    []entry // that before the first partition's, and then one for each
	wanted     []bool  // for each partition, whether it is to be loaded
}

func (s *source) failure(err error) error { return fmt.Errorf("the exchange file %s: %w", s.Name, err) }

func newImporter(s *Store, open Opener, files []File, ranges []Range) *importer {
	im := &importer{store: s, open: open, from: s.partitions, account: s.account.Sibling()}
	for _, r := range ranges {
		im.from = min(im.from, r.From)
		im.to = max(im.to, r.To)
	}
	for _, file := range files {
		first := max(file.From, im.from)
		end := min(file.To, im.to)
		if first < end {
			im.sources = append(im.sources, &source{File: file, first: first, end: end})
		}
	}
	return im
}

// readIndex reads the source's entries.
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
	s.entries = make([]entry, count)
	s.wanted = make([]bool, count-1)
	for i := range s.entries {
		e, isIntact := parseEntry(index[i*entryBytes:])
		isWithinBlocks := e.end >= 0 && e.end <= s.IndexAt
		isInOrder := i == 0 || e.follows(s.entries[i-1])
		if !isIntact || !isWithinBlocks || !isInOrder {
			return s.failure(ErrDamaged)
		}
		s.entries[i] = e
	}
	return nil
}

// A demand is which rows of one partition the ranges need.
type demand struct {
	total      int64 // its rows in all files
	first, end int64 // from the first row that is needed to the last; first is notNeeded if no range has the partition
	passed     int64 // its rows in the files that choose has passed
}

const notNeeded = math.MaxInt64

// demands returns those of the partitions from im.from on.
func (im *importer) demands(ranges []Range) []demand {
	demands := make([]demand, max(im.to-im.from, 0))
	for i := range demands {
		demands[i].first = notNeeded
	}
	for _, s := range im.sources {
		for i, e := range s.entries[1:] {
			demands[s.first+i-im.from].total += e.size.Rows
		}
	}
	for _, r := range ranges {
		for partition := r.From; partition < r.To; partition++ {
			d := &demands[partition-im.from]
			first, end := r.Rows(d.total)
			d.first = min(d.first, first)
			d.end = max(d.end, end)
		}
	}
	return demands
}

// choose marks as wanted, for each partition of the ranges, the files that have any of the rows that are needed.
// The rows of the other files stay absent, so that the partition keeps its size, and each row its number.
func (im *importer) choose(ranges []Range) {
	if im.store.absent == nil {
		im.store.absent = make([]absentRows, im.store.partitions)
	}
	for _, r := range ranges {
		for partition := r.From; partition < r.To; partition++ {
			im.store.absent[partition] = absentRows{} // What was declared is counted anew, file by file.
		}
	}
	demands := im.demands(ranges)
	for _, s := range im.sources {
		for i, e := range s.entries[1:] {
			partition := s.first + i
			d := &demands[partition-im.from]
			if d.first == notNeeded {
				continue
			}
			isBefore := d.passed+e.size.Rows <= d.first
			isAfter := d.passed >= d.end
			d.passed += e.size.Rows
			s.wanted[i] = !isBefore && !isAfter

			absent := &im.store.absent[partition]
			if !s.wanted[i] {
				absent.Size = absent.Plus(e.size)
			}
			if isBefore {
				absent.before = d.passed
			}
		}
	}
}

// loadAll loads what is wanted. Each reader fills a shard from a run of neighbouring files,
// which keeps the rows in the order of the files.
func (im *importer) loadAll(ctx context.Context, readers int) (err error) {
	shards := make([]*shard, min(readers, len(im.sources)))
	for i := range shards {
		shards[i], err = im.store.newShard(im.store.layout)
		if err != nil {
			return err
		}
	}
	return parallel.For(ctx, readers, len(shards), func(ctx context.Context, _, i int) error {
		l := loader{store: im.store, open: im.open, shard: shards[i], account: im.account.Sibling()}
		defer l.account.Close()
		from := i * len(im.sources) / len(shards)
		to := (i + 1) * len(im.sources) / len(shards)
		for _, source := range im.sources[from:to] {
			if err := l.load(ctx, source); err != nil {
				return err
			}
		}
		return nil
	})
}
