package overlay

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
)

// Cover returns where to write in place of a folder.
// That starts with what the folder has, and is from now on read for it.
func (o *Overlay) Cover(dir string) (string, error) {
	if storage.IsURL(dir) {
		return dir, nil
	}
	path := o.translate(dir)
	if o.isPrivate(path) {
		return path, nil
	}
	place := o.NewPlace()
	private := filepath.Join(place, filepath.Base(path))
	if err := os.Mkdir(place, 0o700); err != nil {
		return "", err
	}
	if _, err := o.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		if err := o.Mirror(path, private); err != nil {
			return "", err
		}
	}
	o.Redirect(path, private)
	return private, nil
}

// Mirror makes a private copy of a folder. It links only to files, so that no write within the copy can get out of it.
// Markers are copied, since a real writer may hold or remove its own, and hidden files are left out.
func (o *Overlay) Mirror(from, to string) error {
	info, err := o.Stat(from)
	switch {
	case err != nil:
		return err
	case !info.IsDir() && strings.HasPrefix(filepath.Base(from), "_"):
		return o.copy(from, to)
	case !info.IsDir():
		return o.link(o.translate(from), to)
	}
	entries, err := o.List(from)
	if err = cmp.Or(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		err := o.Mirror(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A real writer may have removed it.
			return err
		}
	}
	return nil
}

func (o *Overlay) copy(from, to string) error {
	text, err := os.ReadFile(o.translate(from))
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o600)
}

// Redirect has a private path read in place of another, which if it is a link is not followed.
func (o *Overlay) Redirect(path, private string) {
	path = filepath.Join(o.translate(filepath.Dir(path)), filepath.Base(path))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.covers[path] = private
}

func (o *Overlay) isPrivate(path string) bool { return strings.HasPrefix(path+"/", o.root+"/") }

// covered returns the private path for one that is free of links.
// The outermost cover counts, as it was made from those within it.
func (o *Overlay) covered(path string) (private string, ok bool) {
	if o.isPrivate(path) {
		return path, true
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if cover, has := o.covers[dir]; has {
			private = cover + path[len(dir):]
			ok = true
		}
	}
	return private, ok
}

// translate returns the absolute path to use for one, by following its links until it comes under a cover.
func (o *Overlay) translate(path string) string {
	const maxLinks = 40 // Past it, the system reports the loop.
	if !filepath.IsAbs(path) {
		workDir, _ := os.Getwd() // Without one, the path will not be found.
		path = workDir + "/" + path
	}
	at := "/"
	names := strings.Split(path, "/")
	for links := 0; len(names) > 0; {
		next := filepath.Join(at, names[0])
		names = names[1:]
		if _, isCovered := o.covered(next); !isCovered && links < maxLinks {
			if target, err := os.Readlink(next); err == nil {
				links++
				names = append(strings.Split(target, "/"), names...)
				if filepath.IsAbs(target) {
					at = "/"
				}
				continue
			}
		}
		at = next
	}
	private, _ := o.covered(at)
	return cmp.Or(private, at)
}

// source is translate for a read.
// While nothing is covered it spares the work, and errors name the path as it was given.
func (o *Overlay) source(path string) string {
	o.mu.RLock()
	isEmpty := len(o.covers) == 0
	o.mu.RUnlock()
	if isEmpty {
		return path
	}
	return o.translate(path)
}

// leadingToCovers returns the names in a folder that are covered, or have something covered under them.
func (o *Overlay) leadingToCovers(dir string) (names []string) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for path := range o.covers {
		if rest, ok := strings.CutPrefix(path, storage.AsPrefix(dir)); ok {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ObjectStore implements storage.Store.
func (o *Overlay) ObjectStore() storage.Objects { return o.Objects(o.under.ObjectStore()) }

// Open implements storage.Store.
func (o *Overlay) Open(path string) (storage.Reader, error) { return o.under.Open(o.source(path)) }

// Stat implements storage.Store. The missing parents of a covered folder exist.
func (o *Overlay) Stat(path string) (fs.FileInfo, error) {
	source := o.source(path)
	info, err := o.under.Stat(source)
	if errors.Is(err, fs.ErrNotExist) && len(o.leadingToCovers(source)) > 0 {
		return o.under.Stat(o.root)
	}
	return info, err
}

// Lstat implements storage.Store.
func (o *Overlay) Lstat(path string) (fs.FileInfo, error) {
	entry := filepath.Join(o.translate(filepath.Dir(path)), filepath.Base(path))
	if private, ok := o.covered(entry); ok {
		return o.under.Lstat(private)
	}
	info, err := o.under.Lstat(entry)
	if errors.Is(err, fs.ErrNotExist) {
		return o.Stat(path) // It may lead to a cover.
	}
	return info, err
}

// List implements storage.Store.
func (o *Overlay) List(dir string) ([]fs.DirEntry, error) {
	dir = o.source(dir)
	entries, err := o.under.List(dir)
	changed := o.leadingToCovers(dir)
	if err != nil && (len(changed) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink && o.isPrivate(dir) { // It stands for a plain file.
			changed = append(changed, entry.Name())
		}
	}
	slices.Sort(changed)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, isChanged := slices.BinarySearch(changed, e.Name())
		return isChanged
	})
	for _, name := range changed {
		if info, err := o.Stat(filepath.Join(dir, name)); err == nil {
			entries = append(entries, namedEntry{fs.FileInfoToDirEntry(info), name})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

type namedEntry struct {
	fs.DirEntry
	name string
}

func (e namedEntry) Name() string { return e.name }

// Resolve implements storage.Store.
func (o *Overlay) Resolve(path string) (string, error) {
	path = o.source(path)
	if len(o.leadingToCovers(path)) > 0 {
		return path, nil
	}
	return o.under.Resolve(path)
}

// change runs do if all the paths are private, and not just links from there to something else.
func (o *Overlay) change(op string, do func() error, paths ...string) error {
	for _, path := range paths {
		// The nearest folder that exists says where the path really is.
		parent := filepath.Dir(path)
		err := fs.ErrNotExist
		for dir := parent; errors.Is(err, fs.ErrNotExist) && o.isPrivate(dir); dir = filepath.Dir(dir) {
			parent, err = filepath.EvalSymlinks(dir)
		}
		if err != nil || !o.isPrivate(parent) {
			return &fs.PathError{Op: op, Path: path, Err: errors.New("it may only be read")}
		}
	}
	return do()
}

// Create implements storage.Store.
func (o *Overlay) Create(path string) (w storage.Writer, err error) {
	err = o.change("create", func() (err error) {
		w, err = o.under.Create(path)
		return err
	}, path)
	return w, err
}

// MkdirAll implements storage.Store.
func (o *Overlay) MkdirAll(dir string) error {
	return o.change("mkdir", func() error { return o.under.MkdirAll(dir) }, dir)
}

// Rename implements storage.Store.
func (o *Overlay) Rename(from, to string) error {
	return o.change("rename", func() error { return o.under.Rename(from, to) }, from, to)
}

// link gives a file a private name.
// The link is symbolic: a hard one would change the file's count, and cannot cross file systems.
func (o *Overlay) link(from, to string) error {
	return o.change("link", func() error {
		file, err := filepath.EvalSymlinks(from)
		if err != nil {
			return err
		}
		if o.isPrivate(file) { // Its folder may be about to go.
			return os.Link(file, to)
		}
		return os.Symlink(file, to)
	}, to)
}

// Swap implements storage.Store.
func (o *Overlay) Swap(a, b string) error {
	return o.change("swap", func() error { return o.under.Swap(a, b) }, a, b)
}

// Remove implements storage.Store.
func (o *Overlay) Remove(path string) error {
	return o.change("remove", func() error { return o.under.Remove(path) }, path)
}

// RemoveAll implements storage.Store.
func (o *Overlay) RemoveAll(path string) error {
	return o.change("remove", func() error { return o.under.RemoveAll(path) }, path)
}

// Sync implements storage.Store. Nothing here is meant to last.
func (o *Overlay) Sync(string) error { return nil }

// CreateLock implements storage.Store.
func (o *Overlay) CreateLock(path string) (lock storage.LockFile, err error) {
	err = o.change("lock", func() (err error) {
		lock, err = o.under.CreateLock(path)
		return err
	}, path)
	return lock, err
}

// SeizeLock implements storage.Store. Outside the private folder there is no writer to wait for or to clean up after.
func (o *Overlay) SeizeLock(path string) (storage.LockFile, error) {
	if o.change("lock", func() error { return nil }, path) != nil {
		return nil, &fs.PathError{Op: "lock", Path: path, Err: fs.ErrNotExist}
	}
	return o.under.SeizeLock(path)
}
