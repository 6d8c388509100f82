package dataset

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Listing is Spark's options for which files make up a table.
type Listing struct {
	More      []string // paths after the first
	Base      string   // the folder under which key=value folders count, if that is not what each path names
	Names     string   // a glob that the name of a file must match, or ""
	Recursive bool     // files are taken from any subfolder, and no folder makes a column
}

// choose returns the files that count, each with the folders that do.
func (l Listing) choose(store storage.Store, files []listedFile) (_ []listedFile, err error) {
	if l.Names != "" {
		if files, err = named(files, l.Names); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(files) && err == nil; i++ {
		if l.Recursive {
			files[i].folders = nil
		} else if l.Base != "" {
			err = files[i].rebase(store, l.Base)
		}
	}
	return files, err
}

// Admits reports whether a file of the name passes the glob in Names.
func (l Listing) Admits(name string) (bool, error) {
	if l.Names == "" {
		return true, nil
	}
	files, err := named([]listedFile{{path: name}}, l.Names)
	return len(files) > 0, err
}

func named(files []listedFile, glob string) ([]listedFile, error) {
	patterns, err := expandBraces(strings.ReplaceAll(glob, "[!", "[^"))
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, sqlerr.InvalidPath.New("%s is not a valid glob", glob)
		}
	}
	return slices.DeleteFunc(files, func(f listedFile) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, storage.Base(f.path))
			return matches
		})
	}), nil
}

func (f *listedFile) rebase(store storage.Store, base string) error {
	root, err := storage.ParsePath(store, base)
	if err != nil {
		return err
	}
	within, ok := Within(root, f.path)
	if !ok {
		return sqlerr.InvalidOptions.New("the basePath %s is not a folder above %s", base, f.path)
	}
	steps := strings.Split(within, "/")
	f.root = root
	f.folders = steps[:len(steps)-1]
	return nil
}

// Within returns the rest of a path that starts with a folder, or "" for the folder itself. It follows no links.
func Within(folder, path string) (string, bool) {
	full := func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil && !storage.IsURL(path) {
			path = absolute
		}
		return strings.TrimSuffix(path, "/") + "/"
	}
	rest, ok := strings.CutPrefix(full(path), full(folder))
	return strings.TrimSuffix(rest, "/"), ok
}
