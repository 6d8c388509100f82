package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// An objectTarget is the place of a result in an object store.
type objectTarget struct {
	objects     storage.Objects
	options     Options
	dir, prefix string
}

// inspectObjects is inspect for an object store.
func inspectObjects(store storage.Store, objects storage.Objects, dir string, options Options) (objectTarget, error) {
	t := objectTarget{objects: objects, options: options, dir: strings.TrimSuffix(dir, "/"), prefix: storage.AsPrefix(dir)}
	names := strings.Split(withoutScheme(t.dir), "/")[1:]
	if len(names) == 0 {
		return t, sqlerr.New("INVALID_PATH", "%s is a whole bucket; write to a folder in it", dir)
	}
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || name == "." || name == ".." }) {
		return t, sqlerr.New("INVALID_PATH", "%s has a folder whose name is empty, . or .., which other tools could not read", dir)
	}
	present, err := t.list()
	if err != nil {
		return t, err
	}
	if err := refuseLake(store, t.dir, dir); err != nil {
		return t, err
	}
	if slices.Contains(present, storage.CommitMarker) {
		return t, t.busyError()
	}
	return t, t.check(present)
}

// withoutScheme is what s3:// and s3a:// paths of one object have in common.
func withoutScheme(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest
}

// itself stands, in a list of what a folder holds, for an object that has the folder's own name.
const itself = ""

// list returns the files in the folder by their paths within it. Objects that
// only stand for folders hold nothing to lose, and are left alone.
func (t objectTarget) list() (names []string, err error) {
	listing, err := storage.Find(t.objects, t.dir, storage.Recursive)
	for _, object := range listing {
		if object.Path == t.dir {
			names = append(names, itself)
		} else if !object.IsFolderMarker() {
			names = append(names, object.Path[len(t.prefix):])
		}
	}
	return names, writeError(t.dir, withoutPath(err))
}

func (t objectTarget) busyError() error {
	return sqlerr.New("CONCURRENT_WRITE", "another write to %s has not ended; try again or, if it was killed, remove %s and replace the folder",
		t.dir, t.prefix+storage.CommitMarker)
}

// check refuses a write to a folder that holds the files.
func (t objectTarget) check(present []string) error {
	switch {
	case len(present) == 0:
		return nil
	case !t.options.Overwrite && t.options.Keeps == nil:
		return existsError(t.dir)
	case present[0] == itself:
		return keepError(t.dir, isFileReason)
	}
	for _, input := range t.options.Inputs {
		if storage.IsURL(input) && strings.HasPrefix(withoutScheme(input), withoutScheme(t.prefix)) {
			return keepError(t.dir, fmt.Sprintf(inputReason, input))
		}
	}
	if i := slices.IndexFunc(present, isStranger); i >= 0 && t.options.Overwrite {
		return keepError(t.dir, fmt.Sprintf(strangerReason, t.prefix+present[i]))
	}
	return nil
}

// isStranger reports whether no writer of tables would have put a file at a path within a folder.
func isStranger(path string) bool {
	names := strings.Split(path, "/")
	folders, name := names[:len(names)-1], names[len(names)-1]
	return !isDataFile(name) && !isMarker(name) || slices.ContainsFunc(folders, func(name string) bool { return !isPartitionFolder(name) })
}
