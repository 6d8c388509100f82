package dataset

import (
	"slices"

	"github.com/dovetail/dovetail/internal/storage"
)

// Parquet's summary files, in the order in which Spark prefers them. They have a folder's schema and none of its rows.
const (
	commonSummary = "_common_metadata"
	fullSummary   = "_metadata"
)

func isSummary(name string) bool { return name == commonSummary || name == fullSummary }

// separateSummaries returns the files that may have rows, and the summaries.
//
// A file of no bytes is neither. It is a folder's marker, or was left by a writer that had nothing to write.
func separateSummaries(found []listedFile) (data []listedFile, summaries []File) {
	for _, file := range found {
		switch {
		case file.size == 0:
		case isSummary(storage.Base(file.path)):
			summaries = append(summaries, File{Path: file.path, Size: file.size, Version: file.version})
		default:
			data = append(data, file)
		}
	}
	return data, summaries
}

// schemaFiles returns the Parquet files whose schemas make a table's, by Spark's rule.
func schemaFiles(data, summaries []File, merge bool) []File {
	named := func(name string) []File {
		return slices.DeleteFunc(slices.Clone(summaries), func(f File) bool { return storage.Base(f.Path) != name })
	}
	if merge {
		return slices.Concat(data, named(fullSummary), named(commonSummary))
	}
	return slices.Concat(named(commonSummary), named(fullSummary), data[:min(1, len(data))])[:1]
}
