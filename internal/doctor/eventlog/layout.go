package eventlog

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
)

// Limits that stop a search of the wrong folder. Databricks keeps logs four folders deep.
const (
	maxFolderDepth = 6
	maxEntries     = 100_000
)

// An entry is a file or a folder, in a store or in a zip.
type entry struct {
	path, name string
	size       int64 // as stored
	open       func() (io.ReadCloser, error)
	list       func() ([]entry, error) // nil for a file
}

// A storedFile is an open file of a store, which a zip needs to read out of order.
type storedFile struct {
	*io.SectionReader
	io.Closer
}

func stored(store storage.Store, path string) (entry, error) {
	info, err := store.Stat(path)
	if err != nil {
		return entry{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return entry{}, fmt.Errorf("%s is %w: it is neither a file nor a folder", path, ErrNoLog)
	}
	return storedAs(store, path, info), nil
}

func storedAs(store storage.Store, path string, info fs.FileInfo) entry {
	e := entry{path: path, name: storage.Base(path), size: info.Size()}
	if !info.IsDir() {
		e.open = func() (io.ReadCloser, error) {
			file, err := store.Open(path)
			return storedFile{io.NewSectionReader(file, 0, e.size), file}, err
		}
		return e
	}
	e.list = func() (entries []entry, err error) {
		listed, err := store.List(path)
		for _, item := range listed {
			child := storage.Join(path, item.Name())
			info, err := item.Info()
			if item.Type()&fs.ModeSymlink != 0 {
				info, err = store.Stat(child)
			}
			// A link may lead nowhere, and Spark renames a log when its application ends.
			if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
				entries = append(entries, storedAs(store, child, info))
			}
		}
		return entries, err
	}
	return e
}

// zipped returns the files of a zip as a folder.
func zipped(at string, files []*zip.File, prefix string) entry {
	return entry{path: at, name: path.Base(at), list: func() (entries []entry, _ error) {
		folders := map[string][]*zip.File{}
		for _, file := range files {
			name, _, nested := strings.Cut(file.Name[len(prefix):], "/")
			switch {
			case nested:
				folders[name] = append(folders[name], file)
			case name != "":
				size := int64(file.CompressedSize64)
				entries = append(entries, entry{path: at + "/" + name, name: name, size: size, open: file.Open})
			}
		}
		for name, files := range folders {
			entries = append(entries, zipped(at+"/"+name, files, prefix+name+"/"))
		}
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
		return entries, nil
	}}
}

// visit reads every log at or under an entry.
func (r *reader) visit(ctx context.Context, e entry, depth int) error {
	r.visited++
	if r.visited > maxEntries {
		return fmt.Errorf("%s is %w: more than %d files and folders were searched for logs", e.path, ErrLimit, maxEntries)
	}
	if e.list == nil {
		return r.visitFile(ctx, e, depth)
	}
	entries, err := e.list()
	if err != nil {
		return err
	}
	parts, others := splitParts(entries)
	if len(parts) > 0 {
		if err := r.readLog(ctx, e.path, parts, depth > 0); err != nil {
			return err
		}
	}
	if depth == maxFolderDepth {
		return nil
	}
	for _, other := range others {
		if err := r.visit(ctx, other, depth+1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *reader) visitFile(ctx context.Context, e entry, depth int) error {
	file, err := e.open()
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", e.path, err)
	}
	defer func() { _ = file.Close() }()
	if whole, ok := file.(storedFile); ok && isZip(whole) {
		archive, err := zip.NewReader(whole, e.size)
		switch {
		case err == nil:
			return r.visit(ctx, zipped(e.path, archive.File, ""), depth)
		case depth == 0:
			return fmt.Errorf("%s is a cut or damaged zip: %w", e.path, err)
		}
	}
	return r.readLog(ctx, e.path, []entry{e}, depth > 0)
}

func isZip(file io.ReaderAt) bool {
	var magic [4]byte
	_, err := file.ReadAt(magic[:], 0)
	return err == nil && string(magic[:]) == "PK\x03\x04"
}

// splitParts takes from a folder's entries those that make up one log, in the order of their events.
func splitParts(entries []entry) (parts, others []entry) {
	var rolled, dated, current []entry
	for _, e := range entries {
		switch {
		case strings.HasPrefix(e.name, "."), strings.HasPrefix(e.name, "appstatus_"):
		case e.list != nil:
			others = append(others, e)
		case partNumber(e) > 0:
			rolled = append(rolled, e)
		case e.name == "eventlog":
			current = append(current, e)
		case isDatedPart(e.name):
			dated = append(dated, e)
		default:
			others = append(others, e)
		}
	}
	if len(rolled) == 0 {
		return append(dated, current...), others
	}
	// A compact file holds what is left of the parts up to its own, so it sorts after that part.
	slices.SortFunc(rolled, func(a, b entry) int {
		return cmp.Or(cmp.Compare(partNumber(a), partNumber(b)), cmp.Compare(len(a.name), len(b.name)))
	})
	for i, e := range slices.Backward(rolled) {
		if isCompact(e) {
			rolled = rolled[i:]
			break
		}
	}
	return rolled, slices.Concat(others, dated, current)
}

// partNumber returns the n of events_n_app, or 0.
func partNumber(e entry) int {
	rest, isPart := strings.CutPrefix(e.name, "events_")
	digits, _, _ := strings.Cut(rest, "_")
	if n, err := strconv.Atoi(digits); isPart && err == nil {
		return n
	}
	return 0
}

func isCompact(e entry) bool { return strings.HasSuffix(e.name, ".compact") }

// isDatedPart recognizes Databricks' eventlog-2021-06-15--15-00.gz.
func isDatedPart(name string) bool {
	matched, _ := path.Match("eventlog-[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]--*", name)
	return matched
}

// missingPart describes the first gap in a rolling log, or is empty.
func missingPart(parts []entry) string {
	next := 1
	for _, part := range parts {
		n := partNumber(part)
		if n > next && !isCompact(part) {
			return fmt.Sprintf("part %d is missing, before %s", next, part.name)
		}
		next = n + 1
	}
	return ""
}
