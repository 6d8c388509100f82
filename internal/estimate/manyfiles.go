package estimate

import (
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
	files := n.Table.Files
	if len(files) <= sampledFiles || len(files) <= manyLocalFiles && !storage.IsURL(files[0].Path) {
		return nil
	}
	place := func(i int) int { return i * (len(files) - 1) / (sampledFiles - 1) }
	some := *n.Table
	some.Files = make([]dataset.File, sampledFiles)
	for i := range some.Files {
		some.Files[i] = files[place(i)]
	}
	splits, _, err := s.splits(&some, n.Fields, nil)
	if err != nil {
		return nil
	}
	scale := totalBytes(files) / totalBytes(some.Files)
	var exact float64 // Rounding the running total keeps files of a few rows from all rounding one way.
	for i, split := range splits {
		before := int64(exact + 0.5)
		exact += float64(split.Rows) * scale
		splits[i].File, splits[i].Rows, splits[i].RawBytes = place(split.File), int64(exact+0.5)-before, int64(float64(split.RawBytes)*scale)
	}
	return splits
}

func totalBytes(files []dataset.File) (total float64) {
	for _, file := range files {
		total += float64(file.Size)
	}
	return total
}
