package commit

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A File is an entry of a reader's listing.
type File interface {
	// Identity returns the file's path, and its storage.VersionOf.
	Identity() (path, version string)
}

// A Listing is one pass over a reader's files, during which commits may have come and gone.
type Listing[F File] struct {
	Files []F // in path order
	// Folders are those that have a marker, or may have one, whose commit can reach the files.
	Folders map[string]bool
	// ByName says that each file was asked for by its name, so that no commit can have changed the list.
	ByName bool
}

// A reader gives up once it has listed this often and for this long, and files are still going.
const (
	minRounds   = 5
	listingTime = time.Minute
)

// Snapshot returns the files that list finds, with each commit whole or absent, and with all that came before the call.
//
// It lists twice, and reads the markers in between. A commit that had ended by then is whole in the second
// listing, one that began later is absent from the first, and the markers tell of the rest. So listings that agree
// are a snapshot. Where files only come, as under a stream of appends, a third listing completes the writes that
// the second has seen, and later appends are left out. Where files go, it starts again.
func Snapshot[F File](ctx context.Context, store storage.Store, list func() (Listing[F], error)) ([]F, error) {
	deadline := time.Now().Add(listingTime)
	earlier, err := listAgainIfTorn(list)
	if err != nil || earlier.ByName {
		return earlier.Files, err
	}
	folders := maps.Clone(earlier.Folders)
	onlyGrew := false
	for round := 0; round < minRounds || time.Now().Before(deadline); round++ {
		open, err := readCommits(ctx, store, folders)
		if err != nil {
			return nil, err
		}
		later, err := listAgainIfTorn(list)
		if err != nil {
			return nil, err
		}
		isOutdated, err := open.isOutdated(ctx)
		if err != nil {
			return nil, err
		}
		before := visible(open, earlier.Files)
		after := visible(open, later.Files)
		known := len(folders)
		maps.Copy(folders, later.Folders)
		switch {
		case isOutdated || !hasAll(after, before):
			onlyGrew = false
		case len(folders) > known: // There is a marker that was not read.
		case len(after) == len(before):
			return after, nil
		case onlyGrew:
			if files, ok := withoutNewAppends(after, before); ok {
				return files, nil
			}
			onlyGrew = false
		default:
			onlyGrew = true
		}
		earlier = later
	}
	return nil, sqlerr.ConcurrentWrite.New("files of the table were removed each time that it was listed; try again")
}

// listAgainIfTorn repeats a listing that lost a file between seeing its name and looking at it. What is missing
// twice, such as the target of a link, is an error.
func listAgainIfTorn[F File](list func() (Listing[F], error)) (Listing[F], error) {
	missing := map[string]bool{}
	for {
		listing, err := list()
		if !errors.Is(err, fs.ErrNotExist) || missing[err.Error()] {
			return listing, err
		}
		missing[err.Error()] = true
	}
}

// openCommits are those that were under way at one moment.
type openCommits struct {
	store     storage.Store
	undecided map[string]bool    // writes
	replacing map[string]string  // by folder, those of them that remove files once they are decided
	removed   map[string]Removed // by decided commits, under their resolved paths
	resolved  map[string]string  // folders
}

// readCommits reads the folders' markers, and recovers the commits of dead writers where it can.
func readCommits(ctx context.Context, store storage.Store, folders map[string]bool) (*openCommits, error) {
	open := &openCommits{
		store:     store,
		undecided: map[string]bool{},
		replacing: map[string]string{},
		removed:   map[string]Removed{},
		resolved:  map[string]string{},
	}
	var mu sync.Mutex
	err := storage.Each(slices.Collect(maps.Keys(folders)), func(dir string) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		m := mediumOf(store, dir, 0)
		journal, err := m.read(markerOf(dir))
		if err != nil {
			return ignoreAbsent(unlessForbidden(err, dir))
		}
		_ = recoverDead(m, dir) // That is for the sake of other programs, and a reader may lack the right.
		mu.Lock()
		defer mu.Unlock()
		open.add(dir, journal)
		return nil
	})
	return open, err
}

func (c *openCommits) add(dir string, journal Journal) {
	if len(journal.Added) > 0 && !journal.Decided {
		c.undecided[journal.Write] = true
		if len(journal.Removed) > 0 {
			c.replacing[dir] = journal.Write
		}
	}
	if journal.Decided {
		for _, file := range journal.Removed {
			c.removed[storage.Join(c.resolve(dir), file.Path)] = file
		}
	}
}

// isOutdated reports whether an overwrite whose files are hidden may have been decided since. It could then have
// removed a file that no listing has seen, so that the listings agree on neither the old rows nor the new.
func (c *openCommits) isOutdated(ctx context.Context) (bool, error) {
	folders := map[string]bool{}
	for dir := range c.replacing {
		folders[dir] = true
	}
	now, err := readCommits(ctx, c.store, folders)
	return !maps.Equal(now.replacing, c.replacing), err
}

// resolve gives one spelling to the paths by which the reader has reached a marker and a file.
func (c *openCommits) resolve(dir string) string {
	resolved, ok := c.resolved[dir]
	if !ok {
		var err error
		if resolved, err = c.store.Resolve(dir); err != nil {
			resolved = dir // It has gone, which the next listing shows.
		}
		c.resolved[dir] = resolved
	}
	return resolved
}

func (c *openCommits) hides(path, version string) bool {
	if len(c.undecided) > 0 && c.undecided[WriteOf(path)] {
		return true
	}
	if len(c.removed) == 0 {
		return false
	}
	removed, ok := c.removed[storage.Join(c.resolve(storage.Dir(path)), storage.Base(path))]
	return ok && removed.is(version)
}

func visible[F File](open *openCommits, files []F) []F {
	if len(open.undecided)+len(open.removed) == 0 {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(file F) bool { return open.hides(file.Identity()) })
}

func pathOf(file File) string {
	path, _ := file.Identity()
	return path
}

// hasAll reports whether files has each of some. Both are in path order.
func hasAll[F File](files, some []F) bool {
	for _, file := range files {
		if len(some) > 0 && pathOf(some[0]) == pathOf(file) {
			some = some[1:]
		}
	}
	return len(some) == 0
}

// withoutNewAppends drops the files of the writes that had none in an earlier listing. It reports false if
// one of those is an overwrite, which may have removed a file before any listing saw it.
func withoutNewAppends[F File](files, earlier []F) (kept []F, ok bool) {
	known := map[string]bool{"": true} // Other programs' files are taken as they come.
	for _, file := range earlier {
		known[WriteOf(pathOf(file))] = true
	}
	for _, file := range files {
		write := WriteOf(pathOf(file))
		if known[write] {
			kept = append(kept, file)
		} else if write[0] != appendMark {
			return nil, false
		}
	}
	return kept, true
}
