package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

// An objectFolder is a Folder in an object store, which cannot rename. Its files are uploaded under their
// final names, which no other write has, and stay unseen until the commit. That goes in steps:
//
//  1. Claim the commit marker, which keeps other commits out and makes readers refuse the folder.
//  2. Remove _SUCCESS.
//  3. Complete the uploads. A failure up to here is undone.
//  4. Remove the old files.
//  5. Write _SUCCESS, and remove the marker.
type objectFolder struct {
	objectTarget
	id string

	mu      sync.Mutex
	files   []*file
	uploads []storage.Upload // one for each file
	ended   bool
}

// Create implements Folder.
func (f *objectFolder) Create(part Part) (storage.Writer, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return nil, errEnded
	}
	path := f.prefix + part.Folder + part.Name(f.id)
	upload, err := f.objects.Upload(path)
	if err != nil {
		return nil, writeError(path, err)
	}
	created := &file{staged: path, shown: path, out: upload}
	f.files, f.uploads = append(f.files, created), append(f.uploads, upload)
	return created, nil
}

// end reports whether this is the first call.
func (f *objectFolder) end() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := !f.ended
	f.ended = true
	return first
}

// Abort implements Folder.
func (f *objectFolder) Abort() {
	if f.end() {
		f.abortUploads()
	}
}

// abortUploads is as thorough as it can be: the error that led here is the one to report.
func (f *objectFolder) abortUploads() {
	// A store that fails for one would keep us waiting for each of the others.
	_ = each(f.uploads, storage.Upload.Abort)
	for _, upload := range f.uploads {
		upload.Abandon()
	}
}

// each makes a request for each item, several at a time, and starts no more after a failure.
func each[T any](items []T, request func(T) error) error {
	return parallel.For(context.Background(), storage.ConcurrentRequests, len(items), func(_ context.Context, _, i int) error {
		return request(items[i])
	})
}

// Commit implements Folder.
func (f *objectFolder) Commit() error {
	if !f.end() {
		return errEnded
	}
	defer f.abortUploads()
	for _, file := range f.files {
		if err := file.Close(); err != nil {
			return err
		}
	}
	marker := f.prefix + storage.CommitMarker
	if err := f.objects.Claim(marker, f.id); errors.Is(err, fs.ErrExist) {
		return f.busyError()
	} else if err != nil {
		return writeError(f.dir, withoutPath(err))
	}
	whole, err := f.publish()
	if !whole {
		return fmt.Errorf("%w; %s now mixes old and new files, so remove %s and write the folder again", err, f.dir, marker)
	}
	removeErr := f.objects.Remove(marker)
	switch {
	case removeErr != nil && err != nil:
		return fmt.Errorf("%w; remove %s before the folder is used", err, marker)
	case removeErr != nil:
		return fmt.Errorf("the result is in %s, but cannot be read until its marker is removed: %w", f.dir, removeErr)
	}
	return err
}

// publish takes the steps between the marker's coming and going. It reports whether it leaves the folder old or new.
func (f *objectFolder) publish() (whole bool, err error) {
	// The query may have run for hours, so what is there now is looked at again.
	present, err := f.list()
	if err != nil {
		return true, err
	}
	present = slices.DeleteFunc(present, func(name string) bool { return name == storage.CommitMarker })
	if err := f.check(present); err != nil {
		return true, err
	}
	success := f.prefix + successMarker
	hadSuccess := slices.Contains(present, successMarker)
	if hadSuccess {
		err = f.objects.Remove(success)
	}
	if err == nil {
		if err = each(f.uploads, storage.Upload.Complete); err != nil && f.withdraw() != nil {
			return false, writeError(f.dir, err)
		}
	}
	if err != nil {
		if hadSuccess && f.objects.Put(success) != nil {
			err = fmt.Errorf("%w; its files are as they were, but it may have lost %s", err, successMarker)
		}
		return true, writeError(f.dir, err)
	}
	replaced := slices.DeleteFunc(present, func(name string) bool {
		return name == successMarker || f.options.Keeps != nil && f.options.Keeps(name)
	})
	if err := each(replaced, func(name string) error { return f.objects.Remove(f.prefix + name) }); err != nil {
		return false, writeError(f.dir, err)
	}
	if err := f.objects.Put(success); err != nil {
		return true, fmt.Errorf("the result is in %s, but lacks %s: %w", f.dir, successMarker, withoutPath(err))
	}
	return true, nil
}

// withdraw removes the new files, whichever of them have appeared.
func (f *objectFolder) withdraw() error {
	f.abortUploads() // First, so that none can appear later.
	return each(f.files, func(file *file) error { return f.objects.Remove(file.staged) })
}
