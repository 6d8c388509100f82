package storage

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// A Listing is objects in path order, seen as files and folders. A folder hides an object of the same name.
type Listing []Object

func (l Listing) search(path string) (int, bool) {
	return slices.BinarySearchFunc(l, path, func(o Object, path string) int { return strings.Compare(o.Path, path) })
}

// Under returns the objects whose paths start with the prefix.
func (l Listing) Under(prefix string) Listing {
	start, _ := l.search(prefix)
	end, _ := l.search(prefix + "\xff") // No UTF-8 text has that byte.
	return l[start:end]
}

// Stat describes a file or a folder.
func (l Listing) Stat(path string) (fs.FileInfo, error) {
	if len(l.Under(AsPrefix(path))) > 0 {
		return folderInfo(path), nil
	}
	if i, ok := l.search(path); ok {
		return objectInfo{l[i]}, nil
	}
	return nil, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
}

// List returns a folder's entries in name order.
func (l Listing) List(dir string) ([]fs.DirEntry, error) {
	prefix := AsPrefix(dir)
	rest := l.Under(prefix)
	if len(rest) == 0 {
		return nil, &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
	}
	var entries []fs.DirEntry
	for len(rest) > 0 {
		object := rest[0]
		taken := 1
		switch name, _, inFolder := strings.Cut(object.Path[len(prefix):], "/"); {
		case inFolder && name == "":
			cause := errors.New("it is in a folder with an empty name")
			return nil, &fs.PathError{Op: "list", Path: object.Path, Err: cause}
		case inFolder:
			folder := folderInfo(prefix + name)
			entries = append(entries, fs.FileInfoToDirEntry(folder))
			taken = len(rest.Under(folder.object.Path))
		case !object.IsFolderMarker() && len(rest.Under(object.Path+"/")) == 0:
			entries = append(entries, fs.FileInfoToDirEntry(objectInfo{object}))
		}
		rest = rest[taken:]
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// Find lists the folder at a path or, if there is none, the object. Where there is neither, the listing is empty.
func Find(objects Objects, path string, depth Depth) (Listing, error) {
	listing, err := objects.List(AsPrefix(path), depth)
	// The right to read an object does not need the right to list.
	hasFailed := err != nil && !errors.Is(err, fs.ErrPermission)
	canBeObject := !strings.HasSuffix(path, "/") && path != Dir(path)
	if len(listing) > 0 || hasFailed || !canBeObject {
		return listing, err
	}
	object, headErr := objects.Head(path)
	switch {
	case headErr == nil:
		return Listing{object}, nil
	case err != nil || errors.Is(headErr, fs.ErrNotExist):
		return nil, err
	}
	return nil, headErr
}
