package dataset

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
)

// Splits returns, in file order, the splits that may have a row which meets all the filters. It
// also counts what it skipped: each split, and each file whose folders, bucket or log spared it from being opened.
func (f *Files) Splits(
	ctx context.Context, t *Table, fields []int, filters []table.Predicate,
) (splits []table.Split, skipped int, err error) {
	filter := table.AllOf(t.Fields, filters)
	buckets, err := t.wantedBuckets(filter)
	if err != nil {
		return nil, 0, err
	}
	splitter := f.newSplitter(t, fields, filter)
	var near string
	if files := t.Whereabouts(); len(files) > 0 {
		near = files[0].Path
	}
	for first := 0; first < t.NumFiles(); first += splitWave {
		kept := make([][]table.Split, min(splitWave, t.NumFiles()-first))
		skips := make([]int, len(kept))
		err = f.access.InParallel(ctx, near, len(kept), func(i int) (err error) {
			if buckets != nil && !buckets[t.BucketOf(first+i)] {
				skips[i] = 1
				return nil
			}
			kept[i], skips[i], err = splitter.split(first + i)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		for _, n := range skips {
			skipped += n
		}
		wave := slices.Concat(kept...)
		count := len(splits) + len(wave)
		if err := f.holdList(t, count); err != nil {
			return nil, 0, err
		}
		if count > cap(splits) {
			// Room for the rest at the same rate spares holding a long list twice while it grows.
			rest := count * (t.NumFiles() - first - len(kept)) / (first + len(kept))
			splits = slices.Grow(splits, len(wave)+min(rest, maxSplitsAhead))
		}
		splits = append(splits, wave...)
	}
	f.holdListing(t, len(splits))
	return splits, skipped, nil
}

// maxSplitsAhead bounds the room that is made for splits that may never come.
const maxSplitsAhead = 1 << 19

// splitWave is how many files are split at a time, so that those which a filter skips take no memory for long.
const splitWave = 4096

// A splitter cuts a table's files for one scan. It is safe for concurrent use.
type splitter struct {
	access  *format.Access
	table   *Table
	filter  table.Predicate
	request format.Request // the same for every file
}

func (f *Files) newSplitter(t *Table, fields []int, filter table.Predicate) *splitter {
	s := &splitter{access: f.access, table: t, filter: filter, request: format.Request{
		Columns:  t.formatColumns(fields),
		Tested:   t.formatColumns(filter.Fields()),
		Required: t.requiredColumns(),
	}}
	s.request.MayMatch = s.mayMatch
	return s
}

// mayMatch reports whether a split with these statistics of the tested columns may have a row that meets the filter.
func (s *splitter) mayMatch(statistics []format.Statistics) bool {
	known := map[int]format.Statistics{} // It stays on the stack while it is small.
	for i := range statistics {
		known[s.request.Tested[i].Index] = statistics[i]
	}
	return s.filter.MayHold(s.table.Fields, known)
}

// split returns the splits of one file that the filter may match, and how many others it skipped.
func (s *splitter) split(index int) (splits []table.Split, skipped int, err error) {
	t := s.table
	file, err := t.File(index)
	if err != nil {
		return nil, 0, err
	}
	tested := s.request.Tested
	known := make(map[int]format.Statistics, len(tested))
	for i := range tested {
		known[tested[i].Index] = t.unopened(&file, tested[i].Index)
	}
	if !s.filter.MayHold(t.Fields, known) {
		return nil, 1, nil
	}
	return s.splitOpened(index, &file)
}

// splitOpened is split for a file that only its contents can rule out. It is apart so that a file which is skipped
// unopened costs no allocation.
func (s *splitter) splitOpened(index int, file *File) (splits []table.Split, skipped int, err error) {
	t := s.table
	parts, skipped, err := t.ReadSpec.Split(s.access, new(t.formatFile(file)), &s.request)
	if err != nil {
		return nil, 0, err
	}
	splits = make([]table.Split, len(parts))
	for i, part := range parts {
		splits[i] = table.Split{
			Part:     index,
			Index:    part.Number,
			From:     part.From,
			To:       part.To,
			Rows:     part.Rows,
			Bytes:    part.Bytes,
			RawBytes: part.RawBytes,
		}
	}
	return splits, skipped, nil
}
