package commit

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/storage"
)

// Finishing and undoing can be repeated, so a process may die in them too.

func (l *Lock) finish() error {
	if err := storage.Each(l.journal.Removed, l.removeOld); err != nil {
		return err
	}
	removed := l.journal.removedPaths()
	for _, folder := range slices.Backward(FoldersOf(removed)) {
		l.medium.prune(l.path(folder))
	}
	if l.journal.AddsSuccess {
		if err := l.medium.touch(l.path(SuccessMarker)); err != nil {
			return err
		}
	}
	// An old file that came back after a crash, without the marker, would count.
	return l.syncFolders(removed)
}

func (l *Lock) removeOld(file Removed) error {
	path := l.path(file.Path)
	if l.isRecovery && file.Version != "" {
		// Days may have passed, in which another program wrote a file of that name.
		version, err := l.medium.version(path)
		if storage.IsAbsent(err) || err == nil && !file.is(version) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	if l.journal.Retain {
		return l.medium.retain(path)
	}
	return l.medium.remove(path)
}

func (l *Lock) undo() error {
	err := storage.Each(l.journal.Added, func(file Added) error {
		return l.medium.withdraw(l.path(file.Path), file.Upload)
	})
	if err != nil {
		return err
	}
	for _, folder := range slices.Backward(l.journal.NewFolders) {
		l.medium.prune(l.path(folder))
	}
	if l.journal.HidesSuccess {
		if err := l.medium.touch(l.path(SuccessMarker)); err != nil {
			return err
		}
	}
	return l.syncFolders(l.journal.AddedPaths())
}

// syncFolders makes the coming or going of files durable.
func (l *Lock) syncFolders(files []string) error {
	if len(files) == 0 {
		return nil
	}
	return storage.Each(append(FoldersOf(files), ""), func(folder string) error { return l.medium.sync(l.path(folder)) })
}

// AddedPaths returns the paths of the new files.
func (j *Journal) AddedPaths() (paths []string) {
	for _, file := range j.Added {
		paths = append(paths, file.Path)
	}
	return paths
}

func (j *Journal) removedPaths() (paths []string) {
	for _, file := range j.Removed {
		paths = append(paths, file.Path)
	}
	return paths
}

// FoldersOf returns the subfolders that relative paths lead through, each before those within it.
func FoldersOf(paths []string) []string {
	folders := map[string]bool{}
	for _, path := range paths {
		for i := range len(path) {
			if path[i] == '/' {
				folders[path[:i]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
