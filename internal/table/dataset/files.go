package dataset

import (
	"context"
	"runtime"
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
)

// The footers that are kept, apart from the newest, take a sixteenth of a query's memory, within these bounds.
// A mebibyte holds about 3,000 column chunks.
const minCachedBytes, maxCachedBytes = 4 << 20, 64 << 20

// Files is one query's way to its files. It remembers the footers that it has parsed, and is safe for concurrent use.
type Files struct {
	store           storage.Store
	listedElsewhere bool
	cacheBytes      int64
	budget          int64 // of the query; 0 if it is not known

	pins sync.Map // a *storage.Pin for each storage.Object of a listed local file; see pinOf

	mu       sync.Mutex
	footers  map[string]func() (*parquet.File, error) // by path and version
	cached   []cachedFooter                           // oldest first
	bytes    int64
	lists    map[*spill.Buffer]int64 // the memory of each FileList that it reads, by its records
	listings map[*File]int64         // that of the Files of each other table, by the first
}

type cachedFooter struct {
	key   string
	bytes int64
}

// NewFiles returns a handle on the store's files.
func NewFiles(store storage.Store) *Files {
	return &Files{
		store: store, cacheBytes: minCachedBytes,
		footers: map[string]func() (*parquet.File, error){}, lists: map[*spill.Buffer]int64{},
		listings: map[*File]int64{},
	}
}

// Within lets f, which must not be in use yet, keep as many footers as suit a query that has so much memory.
func (f *Files) Within(budget int64) *Files {
	f.budget = budget
	f.cacheBytes = min(max(budget/16, minCachedBytes), maxCachedBytes)
	return f
}

// Charge charges the account for the lists of files that the query holds, and for the footers that are kept.
// If the budget has no room for the footers, it forgets them.
func (f *Files) Charge(account *memory.Account) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if lists := f.listBytes() + f.listingBytes(); lists > 0 {
		if err := account.Reserve(lists); err != nil {
			return err
		}
	}
	if f.bytes == 0 {
		return nil
	}
	err := account.Reserve(f.bytes)
	if !memory.IsExceeded(err) {
		return err
	}
	for len(f.cached) > 0 {
		f.forgetOldest()
	}
	return nil
}

func (f *Files) footer(file *File) (*parquet.File, error) {
	key := file.Path + "\x00" + file.Version
	f.mu.Lock()
	load, ok := f.footers[key]
	if !ok {
		load = sync.OnceValues(func() (*parquet.File, error) {
			// Many footers are opened at once, and each takes a few times its size.
			footer, err := parquet.OpenHolding(f.pinned(file), file.Path, file.Size, f.cacheBytes/16)
			if err == nil {
				f.admit(cachedFooter{key, footer.Footprint()})
			}
			return footer, err
		})
		f.footers[key] = load
	}
	f.mu.Unlock()
	return load()
}

// admit counts a new footer, and forgets the oldest ones to make room for it.
func (f *Files) admit(footer cachedFooter) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cached, f.bytes = append(f.cached, footer), f.bytes+footer.bytes
	for f.bytes > f.cacheBytes && len(f.cached) > 1 {
		f.forgetOldest()
	}
}

func (f *Files) forgetOldest() {
	delete(f.footers, f.cached[0].key)
	f.bytes -= f.cached[0].bytes
	f.cached = f.cached[1:]
}

// inParallel calls do for n files that lie near some others, on all cores or, if it will wait for requests, on more.
// It stops at a failure.
func (f *Files) inParallel(ctx context.Context, near []File, n int, do func(i int) error) error {
	workers := runtime.GOMAXPROCS(0)
	if f.budget > 0 {
		// Parsing a footer makes garbage, outside the budget, and many cores make it faster than it is collected.
		const bytesPerWorker = 16 << 20
		workers = min(workers, max(int(f.budget/bytesPerWorker), 1))
	}
	if len(near) > 0 && storage.IsURL(near[0].Path) {
		workers = max(workers, storage.ConcurrentRequests)
	}
	return parallel.For(ctx, workers, n, func(_ context.Context, _, i int) error { return do(i) })
}
