package dataset

import (
	"context"

	"github.com/dovetail/dovetail/internal/storage"
)

// Roots returns the files and folders that were listed for a table, as a store takes them.
func (t *Table) Roots() []string {
	if t.Matches != nil {
		return t.Matches
	}
	var roots []string
	for _, path := range append([]string{t.Path}, t.Listing.More...) {
		if root, err := storage.FromFileURL(path); err == nil && root != "" {
			roots = append(roots, root)
		}
	}
	return roots
}

// Changes lists a table that is no Snapshot again. It returns the paths of the data files that have come, gone or
// been written again since Open.
func (f *Files) Changes(ctx context.Context, t *Table) (paths []string, err error) {
	listed, _, err := list(ctx, f.access.Store(), t.Path, t.Listing)
	if err != nil {
		return nil, err
	}
	before := make(map[string]File, len(t.Files))
	for _, file := range t.Files {
		before[file.Path] = file
	}
	data, _ := separateSummaries(listed)
	isListed := make(map[string]bool, len(data))
	for _, file := range data {
		isListed[file.path] = true
		old := before[file.path]
		if old.Size != file.size || !storage.SameFile(old.Version, file.version) {
			paths = append(paths, file.path)
		}
	}
	for _, file := range t.Files {
		if !isListed[file.Path] && file.Size > 0 {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}
