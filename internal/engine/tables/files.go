package tables

import (
	"slices"

	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// AsFiles takes the results of opening a table that is known to be made of files.
func AsFiles(t table.Table, err error) (*dataset.Table, error) {
	if err != nil {
		return nil, err
	}
	return t.(*dataset.Table), nil
}

// ScannedFiles returns the table that a node reads, if it is a scan and the table is made of files.
func ScannedFiles(n plan.Node) *dataset.Table {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return nil
	}
	files, _ := scan.Table.(*dataset.Table)
	return files
}

// InputFiles returns the paths of the files that a plan reads, but for those of some tables.
// A cached DataFrame reads its cache, and none of its own.
func InputFiles(n plan.Node, except []*dataset.Table) []string {
	if _, isCached := n.(*plan.Cached); isCached {
		return nil
	}
	if scan, isScan := n.(*plan.Scan); isScan {
		files, isFiles := scan.Table.(table.Files)
		isExcepted := slices.ContainsFunc(except, func(t *dataset.Table) bool { return scan.Table == t })
		if !isFiles || isExcepted {
			return nil
		}
		return slices.Collect(files.Paths())
	}
	var paths []string
	for _, input := range n.Inputs() {
		paths = append(paths, InputFiles(input, except)...)
	}
	return paths
}

// SameFiles reports whether two listings differ at most as they would after a chmod or a new hard link.
func SameFiles(these, those *dataset.Table) bool {
	return slices.EqualFunc(these.Files, those.Files, func(a, b dataset.File) bool {
		return a.Path == b.Path && a.Size == b.Size && storage.SameFile(a.Version, b.Version)
	})
}
