package output

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// An objectFolder is a Folder in an object store, which cannot rename. Its files are uploaded under their
// final names, which no other write has, and appear when the commit completes the uploads.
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
	path := part.Folder + part.Name(f.id)
	url := f.prefix + path
	upload, err := f.objects.Upload(url)
	if err != nil {
		return nil, writeError(url, err)
	}
	created := &file{path: path, staged: url, shown: url, out: upload}
	f.files = append(f.files, created)
	f.uploads = append(f.uploads, upload)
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
	_ = storage.Each(f.uploads, storage.Upload.Abort)
	for _, upload := range f.uploads {
		upload.Abandon()
	}
}

// Commit implements Folder.
func (f *objectFolder) Commit(ctx context.Context, change Change) (Outcome, error) {
	if !f.end() {
		return Outcome{}, errEnded
	}
	defer f.abortUploads()
	for _, file := range f.files {
		if err := file.Close(); err != nil {
			return Outcome{}, err
		}
	}
	outcome, err := f.commit(ctx, change)
	return outcome, writeError(f.dir, err)
}

func (f *objectFolder) commit(ctx context.Context, change Change) (Outcome, error) {
	lock, err := commit.Acquire(ctx, f.store, f.dir, f.options.Lease)
	if err != nil {
		return Outcome{}, err
	}
	t := &transaction{lock: lock, journal: newJournal(f.id, f.files)}
	defer t.end()
	for i, upload := range f.uploads {
		t.journal.Added[i].Upload = upload.ID()
	}
	// The query may have run for hours, so what is there now is looked at again.
	if err := t.prepare(ctx, f.options.Mode, change, f.list); err != nil {
		return Outcome{}, err
	}
	if err := f.check(t.found); err != nil {
		return Outcome{}, err
	}
	// The files appear one by one, which may take long. Other programs can tell by _SUCCESS.
	_, err = f.objects.Head(f.prefix + commit.SuccessMarker)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Outcome{}, err
	}
	t.journal.HidesSuccess = err == nil
	staysMarked := t.journal.HidesSuccess && f.options.Mode != Replace
	t.journal.AddsSuccess = staysMarked || !f.options.NoSuccessMarker
	return t.commit(func() error { return storage.Each(f.uploads, storage.Upload.Complete) })
}
