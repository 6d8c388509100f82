package iceberg

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/lake"
)

const hintName = "version-hint.text"

// A metadataFolder is the metadata files of a table that is read without its catalog.
type metadataFolder struct {
	dir      string
	names    []string
	numbered map[int][]string
	hint     string // "" if there is none
}

// currentMetadata returns the metadata file that a table's hint leads to, or else the one with the highest number.
func currentMetadata(source lake.Source, table string) (string, error) {
	folder, err := listMetadata(source, storage.Join(table, lake.IcebergFolder))
	if err != nil {
		return "", err
	}
	for _, name := range folder.names {
		if name == folder.hint || name == folder.hint+".metadata.json" {
			return storage.Join(folder.dir, name), nil
		}
	}
	if len(folder.numbered) == 0 {
		if _, err := source.Store.Stat(table); errors.Is(err, fs.ErrNotExist) {
			return "", sqlerr.PathNotFound.New("path does not exist: %s", table)
		}
		return "", sqlerr.TableOrViewNotFound.New(
			"%s is not an Iceberg table: there is no metadata file in %s", table, folder.dir)
	}
	current, err := folder.currentNumber()
	if err != nil {
		return "", err
	}
	// Two at the start are two tables, of which the dropped one may have got further.
	for _, n := range []int{current, 0} {
		if names := folder.numbered[n]; len(names) > 1 {
			return "", folder.ambiguous("has both " + names[0] + " and " + names[1])
		}
	}
	return storage.Join(folder.dir, folder.numbered[current][0]), nil
}

func listMetadata(source lake.Source, dir string) (*metadataFolder, error) {
	folder := &metadataFolder{dir: dir, numbered: map[int][]string{}}
	// The hint is written after the file that it names, so a listing that comes later has that file.
	hint, err := source.ReadAll(storage.Join(dir, hintName))
	if err != nil && !storage.IsAbsent(err) {
		return nil, err
	}
	folder.hint = strings.TrimSpace(string(hint))
	entries, err := source.Store.List(dir)
	if err != nil && !storage.IsAbsent(err) {
		return nil, storage.ReadError(dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if !lake.IsIcebergMetadata(name) {
			continue
		}
		folder.names = append(folder.names, name)
		if n, ok := numberOf(name); ok {
			folder.numbered[n] = append(folder.numbered[n], name)
		}
	}
	return folder, nil
}

// numberOf returns the number in a name such as v3.metadata.json, or 00003-UUID.metadata.json.
func numberOf(name string) (n int, ok bool) {
	digits, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(name, "v"), "-", "."), ".")
	n, err := strconv.Atoi(digits)
	// Hadoop's tables write theirs under a UUID first, and a UUID may start with eight digits.
	return n, err == nil && (isCommitted(name) || len(digits) < 8)
}

// isCommitted reports whether a metadata file is one of Hadoop's, which gets its name by being committed.
// Any other may be of a write that its catalog refused.
func isCommitted(name string) bool { return strings.HasPrefix(name, "v") }

func (f *metadataFolder) currentNumber() (int, error) {
	numbers := slices.Sorted(maps.Keys(f.numbered))
	highest := numbers[len(numbers)-1]
	current, ok := numberOf(f.hint)
	if !ok {
		return highest, nil
	}
	if current < numbers[0] { // It lags so far that its file has been cleaned away.
		return highest, nil
	}
	if _, err := strconv.Atoi(strings.TrimPrefix(f.hint, "v")); err != nil || f.numbered[current] == nil {
		return 0, f.ambiguous("lacks the metadata file that its " + hintName + " names")
	}
	for slices.ContainsFunc(f.numbered[current+1], isCommitted) { // The hint is written after a commit, and may lag.
		current++
	}
	return current, nil
}

func (f *metadataFolder) ambiguous(why string) error {
	return sqlerr.IcebergAmbiguousMetadata.New("%s %s, and only a catalog knows which counts; "+
		"give the path of the current metadata file", f.dir, why)
}
