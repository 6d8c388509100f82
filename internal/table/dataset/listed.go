package dataset

import (
	"io/fs"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// A listedStore answers for the folders of an object store from a few recursive listings, where
// asking for each would be a request. What those do not cover, it passes on.
type listedStore struct {
	storage.Store
	listings []listing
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

// listTrees is List for when only the entries with a start will be wanted, and everything in them.
// It may leave out others.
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

// mayHaveMarker reports whether a commit may be under way in a folder, as far as the listings tell.
func (s *listedStore) mayHaveMarker(dir string) bool {
	marker := storage.Join(dir, commit.Marker)
	l, covered := s.covering(marker)
	if !covered {
		return true
	}
	_, err := l.objects.Stat(marker)
	return err == nil
}
