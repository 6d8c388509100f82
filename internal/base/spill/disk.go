// Package spill holds on disk what does not fit in memory.
//
// A spill file is private to its user, and loses its name as soon as it is made, so the system
// removes it however the process ends.
package spill

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Disk makes temporary files.
type Disk interface {
	Create() (RawFile, error)
	// String names the place, for errors.
	String() string
}

// A RawFile is a temporary file that Close removes. It is safe for concurrent use.
type RawFile interface {
	io.ReaderAt
	io.Closer
	// WriteAllAt writes the pieces one after another from the offset.
	WriteAllAt(pieces [][]byte, offset int64) error
}

const namePrefix = "dovetail-spill-"

// A Folder is the Disk at a local path, which is made when it is first needed.
type Folder string

func (f Folder) String() string { return string(f) }

// Create implements Disk.
func (f Folder) Create() (RawFile, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(string(f), namePrefix)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, file.Close())
	}
	return localFile{file}, nil
}

// Sweep removes the empty files of processes that were killed between making a file and dropping
// its name. It needs no lock: a live process uses only the open file.
func (f Folder) Sweep() {
	entries, _ := os.ReadDir(string(f)) // The folder need not exist yet.
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), namePrefix) {
			_ = os.Remove(filepath.Join(string(f), entry.Name())) // Another user's, or gone already.
		}
	}
}
