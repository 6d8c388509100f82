// Package commit adds files to a folder and removes others, as one step for dovetail's readers. It works
// in place, in the same way on a file system and in an object store, and touches no other file.
//
// The writer holds the folder's marker, _COMMITTING, which has its [Journal]:
//
//  1. It takes the marker, and waits for commits that overlap its own. See [Acquire].
//  2. It records which files come and which go.
//  3. It puts the new files in place.
//  4. It records that the commit is decided. From here on the write has happened.
//  5. It removes the old files, and then the marker.
//
// Each step is durable before the next. Whoever finds the marker of a dead writer undoes its commit if
// that was not decided, and finishes it if it was. A file system says that a writer is dead by
// dropping its lock. In an object store the writer renews a lease.
//
// Readers take no lock and wait for nobody. They hide the new files of a commit that is not
// decided, and the old files of one that is. See [Snapshot].
package commit

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// The names of a folder's markers.
const (
	Marker        = "_COMMITTING" // there while a commit is under way
	SuccessMarker = "_SUCCESS"    // tells other programs that the folder is whole
)

// A Journal is what a commit does. Its paths lie within the folder.
type Journal struct {
	Write   string    `json:"write,omitempty"` // the id in the name of each added file
	Decided bool      `json:"decided,omitempty"`
	Added   []Added   `json:"added,omitempty"`
	Removed []Removed `json:"removed,omitempty"`
	// NewFolders are those that the added files need, outermost first.
	NewFolders []string `json:"newFolders,omitempty"`
	// Retain keeps the removed files under hidden names, for the queries that have listed them.
	Retain bool `json:"retain,omitempty"`

	// HidesSuccess says that the folder had _SUCCESS, which is away while the commit is under way.
	HidesSuccess bool `json:"hidesSuccess,omitempty"`
	// AddsSuccess says that the folder has _SUCCESS afterwards.
	AddsSuccess bool `json:"addsSuccess,omitempty"`
}

// Added is a new file.
type Added struct {
	Path   string `json:"path"`
	Upload string `json:"upload,omitempty"` // in an object store, the upload that becomes the file
}

// Removed is an old file.
type Removed struct {
	Path    string `json:"path"`
	Version string `json:"version,omitempty"` // if its name could be used again
}

// NewRemoved returns the entry for an old file. It asks for the storage.VersionOf a file that another program
// wrote, since that may write another of the same name, which the commit must not take for the old one.
func NewRemoved(path string, version func() (string, error)) (Removed, error) {
	if WriteOf(path) != "" {
		return Removed{Path: path}, nil
	}
	found, err := version()
	return Removed{Path: path, Version: storage.Portable(found)}, err
}

func (r Removed) is(version string) bool {
	return r.Version == "" || r.Version == storage.Portable(version)
}

// An entry is one line of a marker. The last whole line counts.
type entry struct {
	Journal

	// The rest is for object stores.
	Holder  string        `json:"holder,omitempty"`
	Lease   time.Duration `json:"leaseNanos,omitempty"` // how long the holder may be silent
	Renewal int           `json:"renewal,omitempty"`    // makes each version of the marker differ from the last
}

func (e entry) encode() ([]byte, error) {
	// JSON would change the bytes of a partition's value that are not UTF-8.
	e.Journal = e.withPaths(func(path string) string { return (&url.URL{Path: path}).EscapedPath() })
	line, err := json.Marshal(e)
	return append(line, '\n'), err
}

// decode returns the state that a marker's text records. A line with no end was cut by a crash, before anything was
// done on its word.
func decode(marker string, text []byte) (entry, error) {
	var last entry
	if IsID(string(text)) {
		return last, firstReleaseMarker(marker, string(text))
	}
	for line := range bytes.Lines(text) {
		if line[0] != '{' && line[0] != 0 { // A crash can also leave zeros.
			return last, foreignMarker(marker)
		}
		if !bytes.HasSuffix(line, []byte("\n")) || line[0] == 0 {
			break
		}
		last = entry{}
		err := json.Unmarshal(line, &last)
		last.Journal = last.withPaths(func(escaped string) string {
			path, _ := url.PathUnescape(escaped) // An empty path is not valid.
			return path
		})
		if err != nil || !last.isValid() {
			return last, foreignMarker(marker)
		}
	}
	return last, nil
}

// withPaths returns a copy of the journal with each path converted.
func (j Journal) withPaths(convert func(string) string) Journal {
	j.Added = slices.Clone(j.Added)
	for i := range j.Added {
		j.Added[i].Path = convert(j.Added[i].Path)
	}
	j.Removed = slices.Clone(j.Removed)
	for i := range j.Removed {
		j.Removed[i].Path = convert(j.Removed[i].Path)
	}
	j.NewFolders = slices.Clone(j.NewFolders)
	for i := range j.NewFolders {
		j.NewFolders[i] = convert(j.NewFolders[i])
	}
	return j
}

func foreignMarker(marker string) error {
	return sqlerr.ConcurrentWrite.New("%s marks a write that has not ended and does not say what it changes, "+
		"so its folder may mix old and new files; if no writer is running, remove the files that do not belong, "+
		"and then the marker", marker)
}

// firstReleaseMarker is for a marker that holds only its write's id. It has no lease to show that the writer is
// dead, and does not say whether old files have begun to go, after which the new ones must stay.
func firstReleaseMarker(marker, write string) error {
	return sqlerr.ConcurrentWrite.New("%s marks an unfinished write by dovetail's first release, whose files "+
		"have %s in their names. Make sure that it is not running. If there is no such file, remove the marker. "+
		"If it was an append, remove those files and then the marker. If it was an overwrite, remove only the "+
		"marker, and check the folder, which may mix old and new rows. Then run that write again, unless it is "+
		"an overwrite that reads this folder", marker, write)
}

// isValid reports whether the journal names only files that a write could, as others will remove them on its word.
func (j *Journal) isValid() bool {
	isOwn := func(file Added) bool {
		return isWithinTable(file.Path) && j.Write != "" && WriteOf(file.Path) == j.Write
	}
	return !slices.ContainsFunc(j.Added, func(file Added) bool { return !isOwn(file) }) &&
		!slices.ContainsFunc(j.Removed, func(file Removed) bool { return !isWithinTable(file.Path) }) &&
		!slices.ContainsFunc(j.NewFolders, func(folder string) bool { return !isWithinTable(folder) })
}

// isWithinTable reports whether a relative path leads only through key=value folders.
func isWithinTable(path string) bool {
	names := strings.Split(path, "/")
	folders := names[:len(names)-1]
	name := names[len(names)-1]
	if slices.Contains([]string{"", ".", ".."}, name) {
		return false
	}
	return !slices.ContainsFunc(folders, func(name string) bool { return !IsPartition(name) })
}

// IsPartition reports whether a folder's name is key=value. A write reaches into no other subfolder.
func IsPartition(name string) bool { return strings.IndexByte(name, '=') > 0 }

const (
	idLength   = 26
	idAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
)

// appendMark starts the id of a write that removes nothing, and no other.
const appendMark = 'a'

// NewID returns what tells a write from all others.
func NewID(isAppend bool) string {
	id := []byte(strings.ToLower(rand.Text())[:idLength])
	if isAppend {
		id[0] = appendMark
	} else if id[0] == appendMark {
		id[0]++
	}
	return string(id)
}

// IsID reports whether NewID could have returned the text.
func IsID(text string) bool { return len(text) == idLength && strings.Trim(text, idAlphabet) == "" }

// WriteOf returns the id in the name of a data file, part-TASK-ID..., or "" if another program wrote it.
func WriteOf(path string) string {
	name := path[strings.LastIndexByte(path, '/')+1:]
	rest, isPart := strings.CutPrefix(name, "part-")
	_, rest, _ = strings.Cut(rest, "-")
	if !isPart || len(rest) < idLength || !IsID(rest[:idLength]) {
		return ""
	}
	return rest[:idLength]
}
