package estimate

import (
	"slices"

	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

const (
	// sampledFiles is how many footers stand for a table of many files. They are a few rounds of requests to an object store.
	sampledFiles = 64
	// manyLocalFiles is where footers that a filter may never need start to take noticeable time.
	manyLocalFiles = 1024
)

// outline returns splits that stand for a whole table, and what they rest on. They serve estimates and Bounds, and
// cannot be read.
func (s *Scans) outline(n *plan.Scan) (splits []dataset.Split, source string) {
	const sampled = "a sample of file footers"
	count := n.Table.NumFiles()
	chosen := spacedFiles(count)
	var err error
	if count > manyLocalFiles || count > sampledFiles && storage.IsURL(n.Table.Whereabouts()[0].Path) {
		splits, err = s.sample(n, chosen)
		if len(splits) > 0 {
			return splits, sampled
		}
	}
	if !hasGone(err) {
		all := s.try(n, nil)
		if !hasGone(all.err) {
			return all.Splits, "file footers"
		}
	}
	// A file that has gone is an error only if the query's filter lets it through.
	chosen = slices.DeleteFunc(chosen, func(file int) bool {
		_, err := s.sample(n, []int{file})
		return err != nil
	})
	splits, _ = s.sample(n, chosen)
	return splits, sampled
}

// spacedFiles picks at most sampledFiles of a table's files, evenly spaced, with the first and the last.
func spacedFiles(count int) []int {
	chosen := make([]int, min(count, sampledFiles))
	for i := range chosen {
		chosen[i] = i * (count - 1) / max(len(chosen)-1, 1)
	}
	return chosen
}

// sample returns the splits of some files, grown to stand for the whole table.
func (s *Scans) sample(n *plan.Scan, chosen []int) ([]dataset.Split, error) {
	some := n.Table.Subset(chosen)
	splits, _, err := s.splits(some, n.Fields, nil)
	if err != nil {
		return nil, err
	}
	splits = slices.Clone(splits)
	scale := float64(n.Table.Bytes()) / float64(some.Bytes())
	var exact float64 // Rounding the running total keeps files of a few rows from all rounding one way.
	for i, split := range splits {
		before := int64(exact + 0.5)
		exact += float64(split.Rows) * scale
		splits[i].File = chosen[split.File]
		splits[i].Rows = int64(exact+0.5) - before
		splits[i].RawBytes = int64(float64(split.RawBytes) * scale)
	}
	return splits, nil
}
