package dataset

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

const splitBytes = int64(unsafe.Sizeof(Split{}))

// holdList notes that the query holds a table's list of files, and so many splits of it. It fails if
// the query's lists would leave too little for its rows.
func (f *Files) holdList(t *Table, splits int) error {
	if t.Snapshot == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	list := t.Snapshot.Files
	f.lists[list.Records] = max(f.lists[list.Records], list.HeldBytes+int64(splits)*splitBytes)
	if room := f.budget / 4 * 3; f.budget > 0 && f.listBytes() > room {
		return sqlerr.New(memory.ExceededCondition, "the list of the %d files of %s needs more than %s of the %s "+
			"memory budget; raise --memory, filter the table or compact it",
			t.NumFiles(), t.Path, memory.FormatSize(room), memory.FormatSize(f.budget))
	}
	return nil
}

// listBytes returns the memory of the lists that the query holds. The caller has f.mu.
func (f *Files) listBytes() (total int64) {
	for _, bytes := range f.lists {
		total += bytes
	}
	return total
}
