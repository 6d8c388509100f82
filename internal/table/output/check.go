package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
	"github.com/dovetail/dovetail/internal/table/lake"
)

const (
	separator = string(filepath.Separator)
)

// Reasons to keep a folder.
const (
	isFileReason   = "it is a file, not a folder"
	inputReason    = "it holds %s, which the query reads"
	strangerReason = "it holds %s, which is not part of a result"
)

// A target is the place of a result.
type target struct {
	shown          string // as the user wrote it
	path           string // absolute and free of links, so that a link to the folder survives its replacement
	exists         bool
	missingParents []string // outermost first
}

func existsError(dir string) error {
	return sqlerr.PathAlreadyExists.New("%s already exists; use --overwrite to replace it", dir)
}

func keepError(dir, reason string) error {
	return sqlerr.UnsupportedOverwritePath.New("will not replace %s: %s; write to another folder", dir, reason)
}

// inspect finds a local target, and applies the guards that need no listing.
func inspect(ctx context.Context, store storage.Store, dir string, options Options) (target, error) {
	t, err := resolveTarget(store, dir)
	if err != nil || !t.exists {
		return t, err
	}
	// The guards are about the folder as it reads, without the files of a dead writer's commit.
	if err := commit.Await(ctx, store, t.path); err != nil {
		return t, writeError(dir, err)
	}
	return t, t.check(store, options)
}

// checkLocal is Check for a file system.
func checkLocal(ctx context.Context, store storage.Store, dir string, options Options) error {
	t, err := inspect(ctx, store, dir, options)
	if err != nil || !t.exists || options.Mode == Append {
		return err
	}
	found, err := listLocal(store, t.path)
	if errors.Is(err, fs.ErrNotExist) { // A write to its table has removed the partition.
		return nil
	}
	if err != nil {
		return writeError(dir, err)
	}
	return checkContents(dir, options.Mode, found)
}

func resolveTarget(store storage.Store, dir string) (target, error) {
	if dir == "" {
		return target{}, sqlerr.InvalidEmptyLocation.New("the output folder's name is empty")
	}
	t, err := locate(store, dir)
	if err != nil {
		return t, writeError(dir, err)
	}
	return t, refuseLake(store, t.path, dir)
}

// check applies the guards that need no listing to a target that exists.
func (t target) check(store storage.Store, options Options) error {
	if options.Mode == Create {
		return existsError(t.shown)
	}
	reason, err := whyKeep(store, t.path, options)
	if reason != "" {
		return keepError(t.shown, reason)
	}
	if errors.Is(err, fs.ErrNotExist) { // The next step finds that the folder has gone.
		return nil
	}
	return writeError(t.shown, err)
}

// checkContents applies the guards on what a folder holds.
func checkContents(dir string, mode Mode, found contents) error {
	switch {
	case mode == Fill && !found.isEmpty():
		return sqlerr.LocationAlreadyExists.New("%s is not empty, so CREATE TABLE AS will not write there", dir)
	case mode.Removes() && found.stranger != "":
		return keepError(dir, fmt.Sprintf(strangerReason, storage.Join(dir, found.stranger)))
	}
	return nil
}

// canBeRenamed reports whether a folder that is made beside the target could take its place.
func (t target) canBeRenamed(store storage.Store) bool {
	parent := filepath.Dir(t.path)
	own, errOwn := store.Stat(t.path)
	above, errAbove := store.Stat(parent)
	if errOwn != nil || errAbove != nil || parent == t.path {
		return false
	}
	return sameDevice(own, above) && !storage.IsMountPoint(t.path) && storage.CheckWritable(parent) == nil
}

// refuseLake fails if a resolved path is in a table whose log would not know of the write.
func refuseLake(store storage.Store, path, shown string) error {
	table, err := lake.Around(store, path, map[string]bool{})
	if table == nil && err == nil {
		table, err = lake.SinkAmong(store, append(commit.Enclosing(path), path))
	}
	if table != nil {
		return sqlerr.Unsupported("writing to %s, or inside it; write to another folder than %s", table, shown)
	}
	return writeError(shown, err)
}

// locate resolves as much of dir as exists.
func locate(store storage.Store, dir string) (target, error) {
	var missing []string // innermost first
	existing := dir
	path, err := store.Resolve(existing)
	for errors.Is(err, fs.ErrNotExist) && existing != "." {
		// The path is not cleaned: ".." after a link does not cancel it.
		parent, name := filepath.Split(strings.TrimRight(existing, separator))
		if name == ".." {
			return target{}, fmt.Errorf("%s does not exist", parent)
		}
		if name != "." {
			missing = append(missing, name)
		}
		existing = parent
		if parent == "" {
			existing = "."
		}
		path, err = store.Resolve(existing)
	}
	if err != nil {
		return target{}, err
	}
	t := target{shown: dir, path: path, exists: len(missing) == 0}
	for i, name := range slices.Backward(missing) {
		t.path = filepath.Join(t.path, name)
		if i > 0 {
			t.missingParents = append(t.missingParents, t.path)
		}
	}
	if !t.exists {
		err = refuseBrokenLink(store, path, missing[len(missing)-1])
	}
	return t, err
}

// refuseBrokenLink fails if dir has an entry for a name that does not resolve.
func refuseBrokenLink(store storage.Store, dir, name string) error {
	entries, err := store.List(dir)
	if errors.Is(err, fs.ErrPermission) { // A folder can be writable without being readable.
		return nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name && e.Type() == fs.ModeSymlink }) {
		return fmt.Errorf("%s is a symbolic link to nothing", filepath.Join(dir, name))
	}
	return err
}

// whyKeep returns why what is at path must not be replaced, or "".
func whyKeep(store storage.Store, path string, options Options) (reason string, err error) {
	info, err := store.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return isFileReason, nil
	}
	if !options.Mode.Removes() {
		return "", nil
	}
	holds := holder{store: store, folder: info, known: map[string]bool{}}
	for _, input := range options.Inputs {
		if held, err := holds.path(input); held || err != nil {
			return reasonIf(held, inputReason, input), err
		}
	}
	// A shell that stood there would be left in a folder that is gone.
	held, err := holds.path(".")
	return reasonIf(held, "it is or holds the %s", "working folder"), err
}

func reasonIf(condition bool, format, subject string) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, subject)
}

// A holder tells whether a folder holds a path. It compares files, not names, which differ
// under a bind mount or in letter case.
type holder struct {
	store  storage.Store
	folder fs.FileInfo
	known  map[string]bool // folders seen so far
}

// path reports whether the folder holds the path's file, or the link that names it.
func (h holder) path(path string) (bool, error) {
	if storage.IsURL(path) {
		return false, nil
	}
	parent, _ := filepath.Split(path)
	for _, name := range []string{path, parent + "."} {
		resolved, err := h.store.Resolve(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return false, err
		}
		if held, err := h.resolved(resolved); held || err != nil {
			return held, err
		}
	}
	return false, nil
}

func (h holder) resolved(path string) (bool, error) {
	if held, ok := h.known[path]; ok {
		return held, nil
	}
	info, err := h.store.Stat(path)
	if err != nil {
		return false, err
	}
	held := os.SameFile(info, h.folder)
	if parent := filepath.Dir(path); !held && parent != path {
		held, err = h.resolved(parent)
	}
	h.known[path] = held
	return held, err
}
