package estimate

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

const (
	// sampledFiles is how many files stand for a table of many. Their footers are a few rounds of requests to an
	// object store.
	sampledFiles = 64
	// manyLocalFiles is where footers that a filter may never need start to take noticeable time.
	manyLocalFiles = 1024
)

// outline returns splits that stand for a whole table, and what they rest on. They serve estimates and Bounds, and
// cannot be read.
func (s *Scans) outline(n *plan.Scan) (splits []table.Split, source string) {
	if outliner, ok := n.Table.(table.Outliner); ok {
		if splits, source, ok := outliner.Outline(s.query, n.Fields); ok {
			return splits, source
		}
	}
	description := n.Table.Describe()
	source = cmp.Or(description.RowsFrom, "the table's splits")
	files, ok := n.Table.(table.Files)
	if !ok {
		return s.try(n, nil).Splits, source
	}
	splits, isSample := s.outlineFiles(n, files)
	if isSample && !description.RowsGuessed { // A guess is no worse for being made from a sample.
		source = "a sample of " + source
	}
	return splits, source
}

// outlineFiles returns all the splits of a table of files, or a sample if the files are many or some have gone.
func (s *Scans) outlineFiles(n *plan.Scan, files table.Files) (splits []table.Split, isSample bool) {
	chosen := spacedFiles(files.NumFiles())
	var err error
	if hasManyFiles(files) {
		splits, err = s.sample(files, n.Fields, chosen)
		if len(splits) > 0 {
			return splits, true
		}
	}
	if !hasGone(err) {
		all := s.try(n, nil)
		if !hasGone(all.err) {
			return all.Splits, false
		}
	}
	// A file that has gone is an error only if the query's filter lets it through.
	chosen = slices.DeleteFunc(chosen, func(file int) bool {
		_, err := s.sample(files, n.Fields, []int{file})
		return err != nil
	})
	splits, _ = s.sample(files, n.Fields, chosen)
	return splits, true
}

func hasManyFiles(files table.Files) bool {
	count := files.NumFiles()
	return count > manyLocalFiles || count > sampledFiles && table.HasPath(files, storage.IsURL)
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
func (s *Scans) sample(files table.Files, fields, chosen []int) ([]table.Split, error) {
	splits, err := files.SplitParts(s.ctx, s.query, chosen, fields, nil)
	if err != nil {
		return nil, err
	}
	var chosenBytes int64
	for _, file := range chosen {
		chosenBytes += files.SizeOf(file)
	}
	scale := float64(bytesOf(files)) / float64(chosenBytes)
	var exact float64 // Rounding the running total keeps files of a few rows from all rounding one way.
	for i, split := range splits {
		before := int64(exact + 0.5)
		exact += float64(split.Rows) * scale
		splits[i].Rows = int64(exact+0.5) - before
		splits[i].RawBytes = int64(float64(split.RawBytes) * scale)
	}
	return splits, nil
}

func bytesOf(files table.Files) (total int64) {
	for file := range files.NumFiles() {
		total += files.SizeOf(file)
	}
	return total
}

// bounds returns the range of each of the scan's columns in some splits, as far as the table knows it.
func (s *Scans) bounds(n *plan.Scan, splits []table.Split) []table.Range {
	if bounder, ok := n.Table.(table.Bounder); ok {
		return bounder.Bounds(s.query, splits, n.Fields)
	}
	return make([]table.Range, len(n.Fields))
}
