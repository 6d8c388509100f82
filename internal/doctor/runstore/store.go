// Package runstore keeps the profiles of dovetail's recent runs, for the doctor.
//
// A run is one file, ID.json, which is replaced whole. Runs are ordered by when they were last saved.
// Processes share the folder without locks: the worst that a race does is drop an old run early.
package runstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// The limits of a store. Past the first two the oldest runs go, and past the third a run's oldest queries.
const (
	MaxRuns     = 100
	MaxBytes    = 64 << 20
	MaxRunBytes = 8 << 20
)

const (
	extension   = ".json"
	draftPrefix = ".draft-"
)

// A Store is a folder of runs, which need not exist until one is saved.
type Store struct{ Dir string }

// StateFolder returns where dovetail keeps what it remembers for the user.
func StateFolder() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "dovetail"), nil
}

// Default returns the user's store.
func Default() (Store, error) {
	dir, err := StateFolder()
	return Store{filepath.Join(dir, "runs")}, err
}

// An Entry is a stored run.
type Entry struct {
	ID, Path string
	Saved    time.Time
	Bytes    int64
}

// List returns the runs, the latest first.
func (s Store) List() (entries []Entry, err error) {
	files, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		id, isRun := strings.CutSuffix(file.Name(), extension)
		info, err := file.Info() // It fails if another process has just dropped the run.
		if isRun && err == nil && info.Mode().IsRegular() {
			entries = append(entries, Entry{id, filepath.Join(s.Dir, file.Name()), info.ModTime(), info.Size()})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Saved.Compare(a.Saved), strings.Compare(b.ID, a.ID)) })
	return entries, err
}

// Find reads a run, named by its ID or by its position from the latest, which is 1.
func (s Store) Find(name string) (*profile.Application, error) {
	entries, err := s.List()
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("no run is stored in %s; `dovetail sql` keeps those that have a join", s.Dir)
	}
	for i, entry := range entries {
		if name == entry.ID || name == strconv.Itoa(i+1) {
			return Read(entry.Path)
		}
	}
	return nil, fmt.Errorf("no stored run is @%s; there are %d, which `dovetail doctor --list` shows", name, len(entries))
}

// save replaces a run's file. It does not sync: a run is not worth the wait, and one that a crash damages is
// refused when read.
func (s Store) save(id string, content []byte) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(s.Dir, draftPrefix)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	now := time.Now() // The system's own stamp can be too coarse to order two runs.
	err = cmp.Or(err, draft.Close(), os.Chtimes(draft.Name(), now, now))
	if err == nil {
		err = os.Rename(draft.Name(), filepath.Join(s.Dir, id+extension))
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	s.trim()
	return nil
}

// trim drops the runs past the limits, and the drafts of killed processes. What it cannot, the next one may.
func (s Store) trim() {
	entries, _ := s.List()
	var bytes int64
	for i, entry := range entries {
		bytes += entry.Bytes
		if i >= MaxRuns || bytes > MaxBytes {
			_ = os.Remove(entry.Path)
		}
	}
	files, _ := os.ReadDir(s.Dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), draftPrefix) {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(s.Dir, file.Name()))
		}
	}
}
