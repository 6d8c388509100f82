package output

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// contents are what a folder holds, apart from the traces of writes under way. Paths lie within the folder.
type contents struct {
	files         []oldFile
	committing    []string // the subfolders that have a commit's marker
	stranger      string   // the first thing that no writer of tables would have put there, or ""
	hasSubfolders bool
	mustStay      bool // the folder holds another write's staging folder, or is the root of a volume
}

type oldFile struct {
	path    string
	version func() (string, error) // storage.VersionOf, which locally takes a call
}

func (c *contents) isEmpty() bool { return len(c.files) == 0 && c.stranger == "" }

func (c *contents) has(path string) bool {
	return slices.ContainsFunc(c.files, func(file oldFile) bool { return file.path == path })
}

// addFile takes a file that lies in key=value folders, or in none.
func (c *contents) addFile(file oldFile) {
	folder, name := filepath.Split(file.path)
	switch {
	case name == commit.Marker && folder != "":
		c.committing = append(c.committing, strings.TrimSuffix(folder, "/"))
	case name == commit.Marker:
	case isDataFile(name) || isMarker(name):
		c.files = append(c.files, file)
	default:
		c.addStranger(file.path)
	}
}

func (c *contents) addStranger(path string) { c.stranger = cmp.Or(c.stranger, path) }

// isDataFile accepts any Parquet file, and other formats only under the names that Spark gives its parts:
// a notes.json or a budget.csv is more likely a person's than a job's.
func isDataFile(name string) bool {
	number, isPart := strings.CutPrefix(name, "part-")
	return strings.HasSuffix(name, ".parquet") || isPart && strings.IndexAny(number, "0123456789") == 0
}

func isMarker(name string) bool {
	if checked, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(name, ".") {
		name = strings.TrimPrefix(checked, ".")
		return isDataFile(name) || isMarker(name)
	}
	return slices.Contains([]string{commit.SuccessMarker, "_metadata", "_common_metadata", ".DS_Store"}, name) ||
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_")
}

// listLocal returns the contents of a local folder. Links are strangers, so an input cannot be reached
// through one that would be removed.
func listLocal(store storage.Store, dir string) (contents, error) {
	return (&localLister{store: store, dir: dir}).list()
}

// listManaged is listLocal for a managed table, which owns every file that its readers list.
func listManaged(store storage.Store, dir string) (contents, error) {
	return (&localLister{store: store, dir: dir, isManaged: true}).list()
}

func (l *localLister) list() (_ contents, err error) {
	if l.root, err = l.store.Stat(l.dir); err == nil {
		err = l.addFolder("")
	}
	return l.contents, err
}

type localLister struct {
	contents
	store     storage.Store
	dir       string
	root      fs.FileInfo
	isManaged bool
}

func (l *localLister) addFolder(folder string) error {
	entries, err := l.store.List(filepath.Join(l.dir, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := folder + entry.Name()
		file := oldFile{path, func() (string, error) { return l.versionOf(path) }}
		switch {
		case isStaging(entry.Name()):
			isLive := !sweepEntry(l.store, filepath.Join(l.dir, path))
			l.mustStay = l.mustStay || isLive
		case entry.IsDir() && path == "lost+found":
			l.mustStay = true
		case l.isManaged && !entry.IsDir() && !strings.ContainsAny(entry.Name()[:1], "._"):
			l.files = append(l.files, file)
		case entry.Type().IsRegular():
			l.addFile(file)
		case entry.IsDir() && commit.IsPartition(entry.Name()):
			// A commit in the partition may remove the folder meanwhile.
			if err := l.addPartition(path); err != nil && !storage.IsAbsent(err) {
				return err
			}
		default:
			l.addStranger(path)
		}
	}
	return nil
}

func (l *localLister) addPartition(path string) error {
	l.hasSubfolders = true
	info, err := l.store.Stat(filepath.Join(l.dir, path))
	if err != nil {
		return err
	}
	if !sameDevice(info, l.root) {
		l.addStranger(path)
		return nil
	}
	return l.addFolder(path + "/")
}

func (l *localLister) versionOf(path string) (string, error) {
	info, err := l.store.Stat(filepath.Join(l.dir, path))
	if err != nil {
		return "", err
	}
	return storage.VersionOf(info), nil
}

func sameDevice(a, b fs.FileInfo) bool {
	x, xOK := a.Sys().(*syscall.Stat_t)
	y, yOK := b.Sys().(*syscall.Stat_t)
	return !xOK || !yOK || x.Dev == y.Dev
}

// listObjects returns the contents of a folder in an object store. Objects that only stand for folders
// hold nothing to lose, and are left alone.
func listObjects(objects storage.Objects, prefix string) (contents, error) {
	var found contents
	listing, err := objects.List(prefix, storage.Recursive)
	for _, object := range listing {
		path := object.Path[len(prefix):]
		folders := strings.Split(path, "/")
		folders = folders[:len(folders)-1]
		switch {
		case object.IsFolderMarker():
		case slices.ContainsFunc(folders, func(name string) bool { return !commit.IsPartition(name) }):
			found.addStranger(path)
		default:
			found.addFile(oldFile{path, func() (string, error) { return object.Version, nil }})
			found.hasSubfolders = found.hasSubfolders || len(folders) > 0
		}
	}
	return found, err
}
