package estimate

import (
	"slices"

	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// sampledFiles is how many footers stand for a table of many files. They are a few rounds of requests to an object store.
	sampledFiles = 64
	// manyLocalFiles is where footers that a filter may never need start to take noticeable time.
	manyLocalFiles = 1024
)

// sample returns the splits of evenly spaced files, the first and last among them, grown to stand for
// the whole table. They serve estimates and Bounds, and cannot be read. A table of few files has none.
func (s *Scans) sample(n *plan.Scan) []dataset.Split {
	count := n.Table.NumFiles()
	if count <= sampledFiles || count <= manyLocalFiles && !storage.IsURL(n.Table.Whereabouts()[0].Path) {
		return nil
	}
	place := func(i int) int { return i * (count - 1) / (sampledFiles - 1) }
	chosen := make([]int, sampledFiles)
	for i := range chosen {
		chosen[i] = place(i)
	}
	some := n.Table.Subset(chosen)
	splits, _, err := s.splits(some, n.Fields, nil)
	if err != nil {
		return nil
	}
	splits = slices.Clone(splits)
	scale := float64(n.Table.Bytes()) / float64(some.Bytes())
	var exact float64 // Rounding the running total keeps files of a few rows from all rounding one way.
	for i, split := range splits {
		before := int64(exact + 0.5)
		exact += float64(split.Rows) * scale
		splits[i].File, splits[i].Rows, splits[i].RawBytes = place(split.File), int64(exact+0.5)-before, int64(float64(split.RawBytes)*scale)
	}
	return splits
}
