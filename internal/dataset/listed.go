package dataset

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A listedStore answers for the folders of an object store from a few recursive listings, where
// asking for each would be a request. What those do not cover, it passes on.
type listedStore struct {
	storage.Store
	listings []listing
	settled  map[string]bool // folders known to have no commit under way
}

// A listing is all the objects that start with a prefix, or why they are not known.
type listing struct {
	prefix  string
	path    string // if not empty, an object of that name is there too
	objects storage.Listing
	err     error
}

func (s *listedStore) covering(path string) (listing, bool) {
	for _, l := range s.listings {
		if path == l.path || strings.HasPrefix(path, l.prefix) {
			return l, true
		}
	}
	return listing{}, false
}

// statTree is Stat for a path of which everything will be wanted.
func (s *listedStore) statTree(path string) (fs.FileInfo, error) {
	if objects, ok := storage.ObjectsAt(s.Store, path); ok {
		if _, covered := s.covering(path); !covered {
			found, err := storage.Find(objects, path, storage.Recursive)
			s.listings = append(s.listings, listing{storage.AsPrefix(path), path, found, err})
		}
	}
	return s.Stat(path)
}

// listTrees is List for when only the entries with a start will be wanted, and everything in them. It may leave out others.
func (s *listedStore) listTrees(dir, start string) ([]fs.DirEntry, error) {
	objects, ok := storage.ObjectsAt(s.Store, dir)
	if !ok {
		return s.Store.List(dir)
	}
	prefix := storage.AsPrefix(dir) + start
	l, covered := s.covering(prefix)
	if !covered || !strings.HasPrefix(prefix, l.prefix) {
		l = listing{prefix: prefix}
		l.objects, l.err = objects.List(prefix, storage.Recursive)
		s.listings = append([]listing{l}, s.listings...)
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.objects.List(dir)
}

// Stat implements storage.Store.
func (s *listedStore) Stat(path string) (fs.FileInfo, error) {
	switch l, ok := s.covering(path); {
	case !ok:
		return s.Store.Stat(path)
	case l.err != nil:
		return nil, l.err
	default:
		return l.objects.Stat(path)
	}
}

// List implements storage.Store.
func (s *listedStore) List(dir string) ([]fs.DirEntry, error) {
	switch l, ok := s.covering(storage.AsPrefix(dir)); {
	case !ok:
		return s.Store.List(dir)
	case l.err != nil:
		return nil, l.err
	default:
		return l.objects.List(dir)
	}
}

// checkSettled refuses a folder of an object store if it, or one above it, has only part of a write.
func (s *listedStore) checkSettled(dir string) error {
	objects, ok := storage.ObjectsAt(s.Store, dir)
	for dir = strings.TrimSuffix(dir, "/"); ok && !s.settled[dir]; dir = storage.Dir(dir) {
		s.settled[dir] = true
		marker := storage.Join(dir, storage.CommitMarker)
		var err error
		if _, covered := s.covering(marker); covered {
			_, err = s.Stat(marker)
		} else {
			_, err = objects.Head(marker)
		}
		if err == nil {
			return sqlerr.New("CONCURRENT_WRITE", "%s marks a write that has not ended, so its folder may mix old and new files; "+
				"try again or, if that write was killed, remove the marker and write the folder again", marker)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
