package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dovetail/dovetail/internal/lake"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	existsCondition    = "PATH_ALREADY_EXISTS"
	overwriteCondition = "UNSUPPORTED_OVERWRITE.PATH"
	separator          = string(filepath.Separator)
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

// Check returns the error with which Begin would refuse dir. It changes nothing.
func Check(store storage.Store, dir string, options Options) error {
	if objects, ok := storage.ObjectsAt(store, dir); ok {
		_, err := inspectObjects(store, objects, dir, options)
		return err
	}
	_, err := inspect(store, dir, options)
	return err
}

func existsError(dir string) error {
	return sqlerr.New(existsCondition, "%s already exists; use --overwrite to replace it", dir)
}

func keepError(dir, reason string) error {
	return sqlerr.New(overwriteCondition, "will not replace %s: %s; write to another folder", dir, reason)
}

func inspect(store storage.Store, dir string, options Options) (target, error) {
	if dir == "" {
		return target{}, sqlerr.New("INVALID_EMPTY_LOCATION", "the output folder's name is empty")
	}
	t, err := locate(store, dir)
	if err != nil {
		return t, writeError(dir, err)
	}
	switch err := refuseLake(store, t.path, dir); {
	case err != nil:
		return t, err
	case !t.exists:
		return t, nil
	case !options.Overwrite && options.Keeps == nil:
		return t, existsError(dir)
	}
	reason, err := whyKeep(store, t.path, options)
	if reason != "" {
		return t, keepError(dir, reason)
	}
	return t, writeError(dir, err)
}

// refuseLake fails if a resolved path is in a table whose log would not know of the write.
func refuseLake(store storage.Store, path, shown string) error {
	table, err := lake.Around(store, path, map[string]bool{})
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
		if existing = parent; parent == "" {
			existing = "."
		}
		path, err = store.Resolve(existing)
	}
	if err != nil {
		return target{}, err
	}
	t := target{shown: dir, path: path, exists: len(missing) == 0}
	for i, name := range slices.Backward(missing) {
		if t.path = filepath.Join(t.path, name); i > 0 {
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
	parent, err := store.Stat(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	switch {
	case !info.IsDir():
		return isFileReason, nil
	case path == filepath.Dir(path) || !sameDevice(info, parent):
		return "it is a mount point, which cannot be renamed", nil
	}
	holds := holder{store: store, folder: info, known: map[string]bool{}}
	for _, input := range options.Inputs {
		if held, err := holds.path(input); held || err != nil {
			return reasonIf(held, inputReason, input), err
		}
	}
	// A shell that stood there would be left in a folder that is gone.
	if held, err := holds.path("."); held || err != nil {
		return reasonIf(held, "it is or holds the %s", "working folder"), err
	}
	if !options.Overwrite {
		return "", nil
	}
	stranger, err := findStranger(store, path, info)
	return reasonIf(stranger != "", strangerReason, stranger), err
}

func reasonIf(condition bool, format, subject string) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, subject)
}

func sameDevice(a, b fs.FileInfo) bool {
	x, xOK := a.Sys().(*syscall.Stat_t)
	y, yOK := b.Sys().(*syscall.Stat_t)
	return !xOK || !yOK || x.Dev == y.Dev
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

// findStranger returns the first thing under dir that no writer of tables would have put there.
// Links are strangers, so an input cannot be reached through one that would be removed.
func findStranger(store storage.Store, dir string, root fs.FileInfo) (string, error) {
	entries, err := store.List(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if entry.Type().IsRegular() && (isDataFile(name) || isMarker(name)) {
			continue
		}
		if !entry.IsDir() || !isPartitionFolder(name) {
			return path, nil
		}
		info, err := store.Stat(path)
		if err != nil {
			return "", err
		}
		if !sameDevice(info, root) {
			return path, nil
		}
		if stranger, err := findStranger(store, path, root); stranger != "" || err != nil {
			return stranger, err
		}
	}
	return "", nil
}

func isPartitionFolder(name string) bool { return strings.IndexByte(name, '=') > 0 }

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
	return slices.Contains([]string{successMarker, "_metadata", "_common_metadata", ".DS_Store"}, name) ||
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_")
}
