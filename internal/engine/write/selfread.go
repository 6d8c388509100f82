package write

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// selfReads are the listings through which a query reads the folder that it overwrites. All its rows are computed
// before the commit removes a file, so that is safe unless another write has come between.
type selfReads struct {
	store    storage.Store
	dir      string
	listings []*dataset.Table
}

// selfReadsOf finds those of a plan, but for one table that is checked in another way. The snapshot of a lake
// table is never among them, since its log would go on naming the files.
func selfReadsOf(store storage.Store, rows plan.Node, dir string, except *dataset.Table) selfReads {
	reads := selfReads{store: store, dir: dir}
	target, ok := resolvedPrefix(store, dir)
	if !ok {
		return reads
	}
	overlaps := func(root string) bool {
		source, ok := resolvedPrefix(store, root)
		return ok && (strings.HasPrefix(source, target) || strings.HasPrefix(target, source))
	}
	plan.Walk(rows, func(n plan.Node) {
		files := tables.ScannedFiles(n)
		if files == nil || files == except || files.Snapshot != nil || slices.Contains(reads.listings, files) {
			return
		}
		if slices.ContainsFunc(files.Roots(), overlaps) {
			reads.listings = append(reads.listings, files)
		}
	})
	return reads
}

// resolvedPrefix returns the one spelling of a path, with a slash after it. It reports false if there is nothing there.
func resolvedPrefix(store storage.Store, path string) (string, bool) {
	resolved, err := store.Resolve(path)
	if objects, ok := storage.ObjectsAt(store, resolved); ok {
		resolved, err = objects.Canonical(resolved)
	}
	return storage.AsPrefix(resolved), err == nil
}

// verify fails if the commit would lose a write: one that has changed a folder which it replaces, since that was
// listed. Other partitions may change, so jobs for different days can run side by side.
func (r selfReads) verify(ctx context.Context, replaces func(folder string) bool) error {
	for _, listing := range r.listings {
		changed, err := dataset.NewFiles(r.store).Changes(ctx, listing)
		if sqlerr.Is(err, sqlerr.PathNotFound) {
			return r.conflict(listing.Path)
		}
		if err != nil {
			return err
		}
		target, _ := resolvedPrefix(r.store, r.dir)
		for _, path := range changed {
			parent, isThere := resolvedPrefix(r.store, storage.Dir(path))
			folder, isWithin := strings.CutPrefix(parent, target)
			// There is no telling where a folder that has gone led.
			if !isThere || isWithin && replaces(folder) {
				return r.conflict(path)
			}
		}
	}
	return nil
}

func (r selfReads) conflict(path string) error {
	return sqlerr.ConcurrentWrite.New("%s has been written or removed since the query's files were listed, and "+
		"overwriting %s would undo that; nothing was changed, so read the path again and repeat the write", path, r.dir)
}
