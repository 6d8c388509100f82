package dataset

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
	"github.com/dovetail/dovetail/internal/table/lake"
)

// A listedFile is a data file, and where it lies under what the path named.
type listedFile struct {
	path    string
	size    int64
	version string
	changed time.Time
	root    string   // what the path named or matched: a folder above the file, or the file itself
	folders []string // those between root and the file
}

// Identity implements commit.File.
func (f listedFile) Identity() (path, version string) { return f.path, f.version }

// A lister makes one pass over the data files at a path.
type lister struct {
	store      *listedStore
	files      []listedFile
	committing map[string]bool // the folders whose commits can reach the files, if they have any
	byName     bool            // each path so far has named a file
	roots      []string        // what the paths have named or matched
	hasGlob    bool

	// What earlier passes have found.
	checked map[string]bool // folders that are not in a table of another format
	earlier []listedFile
}

// list returns the data files and the summaries at a path, in path order. They have each write whole or not at all.
// The matches are those of a Table.
func list(
	ctx context.Context, store storage.Store, path string, listing Listing,
) (files []listedFile, matches []string, err error) {
	l := lister{checked: map[string]bool{}}
	paths := append([]string{path}, listing.More...)
	files, err = commit.Snapshot(ctx, store, func() (commit.Listing[listedFile], error) {
		return l.pass(ctx, store, paths)
	})
	if err != nil {
		return nil, nil, err
	}
	if l.hasGlob {
		matches = l.roots
	}
	files, err = listing.choose(store, files)
	return files, matches, err
}

func (l *lister) pass(ctx context.Context, store storage.Store, paths []string) (commit.Listing[listedFile], error) {
	l.store = &listedStore{Store: store}
	l.files = make([]listedFile, 0, len(l.earlier))
	l.committing = map[string]bool{}
	l.byName = true
	l.roots = nil
	for _, path := range paths {
		first := len(l.files)
		if err := l.addPath(ctx, path); err != nil {
			return commit.Listing[listedFile]{}, err
		}
		l.files = append(l.files[:first], inOrder(l.files[first:])...)
	}
	slices.SortStableFunc(l.files, byPath) // As in Spark, a file that two of the paths name is read twice.
	l.earlier = l.files
	return commit.Listing[listedFile]{Files: l.files, Folders: l.committing, ByName: l.byName}, nil
}

func (l *lister) addPath(ctx context.Context, path string) error {
	local, err := storage.ParsePath(l.store, path)
	if err != nil {
		return err
	}
	roots, err := l.glob(ctx, local)
	if err == nil && len(roots) == 0 {
		return sqlerr.PathNotFound.New("path does not exist: %s", path)
	}
	l.roots = append(l.roots, roots...)
	l.hasGlob = l.hasGlob || !slices.Equal(roots, []string{local})
	for i := 0; i < len(roots) && err == nil; i++ {
		err = l.addRoot(ctx, roots[i], roots[i] == local)
	}
	return err
}

func byPath(a, b listedFile) int { return strings.Compare(a.path, b.path) }

func inOrder(files []listedFile) []listedFile {
	slices.SortStableFunc(files, byPath)
	return slices.CompactFunc(files, func(a, b listedFile) bool { return a.path == b.path })
}

// isHidden is Spark's rule for markers, checksums and unfinished files.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_")
}

// isListed reports whether an entry of a folder has a table's rows or its schema.
func isListed(entry fs.DirEntry) bool {
	return !isHidden(entry.Name()) || format.IsSummary(entry.Name()) && !entry.IsDir()
}

// addRoot adds what a path names or, unless isNamed, one of its matches.
func (l *lister) addRoot(ctx context.Context, root string, isNamed bool) error {
	first := len(l.files)
	if err := l.add(ctx, listedFile{path: root, root: root}); err != nil {
		return err
	}
	resolved, err := l.store.Resolve(root)
	if err != nil {
		return storage.ReadError(root, err)
	}
	isFile := len(l.files) == first+1 && l.files[first].path == root
	l.byName = l.byName && isFile && isNamed
	switch {
	case isFile && isNamed:
	case isFile:
		l.watch(storage.Dir(resolved))
	case isNamed:
		l.committing[root] = true
		fallthrough
	default:
		l.watch(resolved)
	}
	table, err := lake.Around(l.store, storage.Dir(resolved), l.checked)
	return requirePlain(root, table, err)
}

// watch notes a resolved folder, and those whose commits can reach into it.
func (l *lister) watch(dir string) {
	for _, folder := range append(commit.Enclosing(dir), dir) {
		if l.store.mayHaveMarker(folder) {
			l.committing[folder] = true
		}
	}
}

// add adds a file, or all that is under a folder. A loop of links ends in the system's error for one.
func (l *lister) add(ctx context.Context, at listedFile) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if i, ok := slices.BinarySearchFunc(l.earlier, at, byPath); ok && !storage.IsURL(at.path) {
		known := l.earlier[i] // A later pass is only about which files there are.
		known.root = at.root
		known.folders = at.folders
		l.files = append(l.files, known)
		return nil
	}
	info, err := l.store.Stat(at.path)
	switch {
	case err != nil:
		return storage.ReadError(at.path, err)
	case info.IsDir():
		return l.addFolder(ctx, at)
	case !info.Mode().IsRegular(): // Opening a pipe would wait for ever.
		return storage.ReadError(at.path, errors.New("it is not a regular file"))
	}
	at.size = info.Size()
	at.version = storage.VersionOf(info)
	at.changed = info.ModTime()
	l.files = append(l.files, at)
	return nil
}

func (l *lister) addFolder(ctx context.Context, dir listedFile) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if dir.path != dir.root {
		dir.folders = append(slices.Clip(dir.folders), storage.Base(dir.path))
	}
	entries, err := l.store.List(dir.path)
	if err != nil {
		return storage.ReadError(dir.path, err)
	}
	for _, entry := range entries {
		if entry.Name() == commit.Marker {
			l.committing[dir.path] = true
		}
		table, err := lake.MarkedBy(l.store, dir.path, entry.Name())
		if err := requirePlain(dir.path, table, err); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if !isListed(entry) {
			continue
		}
		found := listedFile{path: storage.Join(dir.path, entry.Name()), root: dir.root, folders: dir.folders}
		add := l.add
		if entry.IsDir() {
			add = l.addFolder
		}
		if err := add(ctx, found); err != nil {
			return err
		}
	}
	return nil
}

// requirePlain fails if a look for a table of another format at a path found one, or failed.
func requirePlain(path string, t *lake.Table, err error) error {
	if err != nil {
		return storage.ReadError(path, err)
	}
	if t == nil {
		return nil
	}
	advice := ""
	if t.Format == lake.Delta || t.Format == lake.Iceberg {
		advice = "; write " + string(t.Format) + ".`" + t.Dir + "`"
	}
	return sqlerr.Unsupported("reading %s as plain files, which would give rows that are not in it%s", t, advice)
}
