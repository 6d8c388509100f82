package dataset

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

const (
	splitBytes = int64(unsafe.Sizeof(table.Split{}))
	fileBytes  = int64(unsafe.Sizeof(File{}))
	valueBytes = int64(unsafe.Sizeof(types.Value{}))
	// pinBytes is a pin, its version, and its entry among the query's pins.
	pinBytes = 320
)

// holdList notes that the query holds a snapshot's list of files, and so many splits of it. It fails if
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
		return sqlerr.MemoryBudgetExceeded.New("the list of the %d files of %s needs more than %s of the %s "+
			"memory budget; raise --memory, filter the table or compact it",
			t.NumFiles(), t.Path, memory.FormatSize(room), memory.FormatSize(f.budget))
	}
	return nil
}

// holdListing notes that the query holds the files that were listed at a path, and so many splits of them.
func (f *Files) holdListing(t *Table, splits int) {
	if len(t.Files) == 0 {
		return
	}
	bytes := int64(splits) * splitBytes
	for i := range t.Files {
		file := &t.Files[i]
		bytes += fileBytes + int64(len(file.Path)+len(file.Version)) + int64(cap(file.Partition))*valueBytes
		if format.KeepsPin(file.Version) {
			bytes += pinBytes
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listings[&t.Files[0]] = max(f.listings[&t.Files[0]], bytes)
}

// listingBytes returns what to charge for the listed files. They are in memory already, so to refuse the query
// would save nothing: it is left half of its memory however many they are. The caller has f.mu.
func (f *Files) listingBytes() (total int64) {
	for _, bytes := range f.listings {
		total += bytes
	}
	return min(total, max(f.budget/2-f.listBytes(), 0))
}

// listBytes returns the memory of the snapshots' lists that the query holds. The caller has f.mu.
func (f *Files) listBytes() (total int64) {
	for _, bytes := range f.lists {
		total += bytes
	}
	return total
}
