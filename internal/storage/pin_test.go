package storage_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/storage"
)

// written is when the file of a test was last written, so that any write during the test moves its time.
var written = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func writeOld(path, text string) error {
	return errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, written, written))
}

func replaceAlike(path string) error {
	return errors.Join(writeOld(path+".new", "after!"), os.Rename(path+".new", path))
}

// rewriteAlike does what `cp -p` does, until the system's coarse clock has moved.
func rewriteAlike(path string) error {
	before, err := os.Stat(path)
	for err == nil {
		if err := writeOld(path, "after!"); err != nil {
			return err
		}
		var after os.FileInfo
		after, err = os.Stat(path)
		if err == nil && storage.VersionOf(after) != storage.VersionOf(before) {
			return nil
		}
	}
	return err
}

func TestAPinnedFileIsReadAsItWasListed(t *testing.T) {
	for name, test := range map[string]struct {
		change               func(path string) error
		portable             bool
		failsOpen, failsLate bool // a reader that was opened before the change, and one that is opened after it
	}{
		"rewritten": {
			change:    func(path string) error { return os.WriteFile(path, []byte("after!"), 0o600) },
			failsOpen: true, failsLate: true,
		},
		"lengthened":              {change: func(path string) error { return writeOld(path, "before, after") }, failsOpen: true, failsLate: true},
		"rewritten with its time": {change: rewriteAlike, failsOpen: true, failsLate: true},
		"replaced by its like":    {change: replaceAlike, failsLate: true},
		"seen by another machine": {change: replaceAlike, portable: true},
		"linked":                  {change: func(path string) error { return os.Link(path, path+".link") }},
		"given another mode":      {change: func(path string) error { return os.Chmod(path, 0o400) }},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file")
			err := writeOld(path, "before")
			info, statErr := os.Stat(path)
			if err := errors.Join(err, statErr); err != nil {
				t.Fatal(err)
			}
			listed := storage.Object{Path: path, Size: info.Size(), Version: storage.VersionOf(info)}
			if test.portable {
				listed.Version = storage.Portable(listed.Version)
			}
			early := openPinned(t, listed)
			if err := test.change(path); err != nil {
				t.Fatal(err)
			}
			checkReads(t, early, test.failsOpen)
			checkReads(t, openPinned(t, listed), test.failsLate)
		})
	}
}

func TestAPinOutlastsChangesThatLeaveTheBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := writeOld(path, "before"); err != nil {
		t.Fatal(err)
	}
	file := openPinned(t, storage.Object{Path: path, Size: 6})
	checkReads(t, file, false)
	for _, change := range []func() error{
		func() error { return os.Chmod(path, 0o640) },
		func() error { return os.Chmod(path, 0o600) },
		func() error { return os.Link(path, path+".link") },
		func() error { return os.Remove(path + ".link") },
		func() error { return os.Rename(path, path+".retained") },
		func() error { return os.Remove(path + ".retained") },
	} {
		if err := change(); err != nil {
			t.Fatal(err)
		}
		checkReads(t, file, false)
	}
}

func TestAPinWithoutStatusCountsTheCtimeFromItsFirstOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	err := writeOld(path, "before")
	info, statErr := os.Stat(path)
	if err := errors.Join(err, statErr, rewriteAlike(path)); err != nil {
		t.Fatal(err)
	}
	listed := storage.Object{Path: path, Size: info.Size(), Version: storage.WithoutStatus(storage.VersionOf(info))}
	checkReads(t, openPinned(t, listed), false)

	unread := openPinned(t, listed)
	if err := rewriteAlike(path); err != nil {
		t.Fatal(err)
	}
	checkReads(t, unread, true)

	if err := replaceAlike(path); err != nil {
		t.Fatal(err)
	}
	checkReads(t, openPinned(t, listed), true)
}

func openPinned(t *testing.T, listed storage.Object) storage.Reader {
	file, err := storage.NewPin(listed).Open(storage.Local{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func checkReads(t *testing.T, file storage.Reader, fails bool) {
	t.Helper()
	copied, err := storage.Local{}.Create(filepath.Join(t.TempDir(), "copy"))
	if err != nil {
		t.Fatal(err)
	}
	_, readErr := file.ReadAt(make([]byte, 6), 0)
	for _, err := range []error{readErr, errors.Join(copied.CopyFrom(file, 0, 6), copied.Close())} {
		if fails && !errors.Is(err, storage.ErrChanged) || !fails && err != nil {
			t.Errorf("got the error %v", err)
		}
	}
}
