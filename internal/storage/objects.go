package storage

import (
	"context"
	"io/fs"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
)

// ConcurrentRequests is how many independent requests are worth having under way, as each mostly waits.
const ConcurrentRequests = 16

// Each makes a call for every item, ConcurrentRequests at a time, and starts no more after a failure.
func Each[T any](items []T, call func(T) error) error {
	do := func(_ context.Context, _, i int) error { return call(items[i]) }
	return parallel.For(context.Background(), ConcurrentRequests, len(items), do)
}

// Objects is a store of whole objects under URLs, with no folders and no renaming. It serves one run of a statement,
// and is safe for concurrent use. Errors name the path, and match fs.ErrNotExist, fs.ErrExist or fs.ErrPermission
// where those apply.
type Objects interface {
	// Canonical checks a URL, with no request, and returns it with the one spelling of its scheme and bucket.
	// What follows the bucket stays as it is.
	Canonical(url string) (string, error)
	// Head describes an object.
	Head(path string) (Object, error)
	// List returns the objects whose paths start with the prefix, in path order, and spelt as the prefix is.
	// It may give more than the depth asks for.
	List(prefix string, depth Depth) ([]Object, error)
	// OpenPinned returns a reader of the pinned version, and makes no request. If that version is replaced,
	// reads give ErrChanged.
	OpenPinned(pin *Pin) (Reader, error)
	// Upload starts an object that nobody sees until it is completed.
	Upload(path string) (Upload, error)

	// The calls below finish or undo a write, so they work even after the statement is cancelled.

	// Put writes an empty object.
	Put(path string) error
	// Remove removes an object. A missing one is no error.
	Remove(path string) error
	// Fetch reads a small object whole.
	Fetch(path string) (Fetched, error)
	// PutIf replaces a version of an object or, given "", writes one where there is none. It returns the new version.
	// It fails with fs.ErrExist if anything else is there, which may be its own work if an answer was lost.
	PutIf(path string, text []byte, version string) (string, error)
	// RemoveIf removes a version of an object, and fails with fs.ErrExist if another is there.
	RemoveIf(path, version string) error
}

// OpenObject returns a reader of an object's present version.
func OpenObject(objects Objects, path string) (Reader, error) {
	object, err := objects.Head(path)
	if err != nil {
		return nil, err
	}
	return objects.OpenPinned(NewPin(object))
}

// An UploadAborter is an object store in which a dead writer's uploads take room until somebody discards them.
// Its calls work even after the statement is cancelled.
type UploadAborter interface {
	// AbortUploads discards the unfinished uploads whose paths start with the prefix, whoever began them.
	AbortUploads(prefix string) error
	// AbortUpload discards one unfinished upload, by its ID. A missing one is no error.
	AbortUpload(path, id string) error
}

// AbortUploads does nothing unless the store is an UploadAborter.
func AbortUploads(objects Objects, prefix string) error {
	if aborter, ok := objects.(UploadAborter); ok {
		return aborter.AbortUploads(prefix)
	}
	return nil
}

// AbortUpload does nothing unless the store is an UploadAborter.
func AbortUpload(objects Objects, path, id string) error {
	if aborter, ok := objects.(UploadAborter); ok {
		return aborter.AbortUpload(path, id)
	}
	return nil
}

// Fetched is a whole object.
type Fetched struct {
	Text    []byte
	Version string
	Age     time.Duration // at least, by the store's own clock
}

// A Depth is how much a listing has.
type Depth uint8

// The depths.
const (
	Recursive Depth = iota
	OneLevel        // a subfolder is one entry, whose path ends with a slash
	FirstOnly       // enough to know that there is something
)

// An Upload is an object in the making. The caller must Complete or Abort it; both outlast a cancelled statement.
type Upload interface {
	// Close sends the last bytes and returns the memory.
	Writer
	// ID names the closed upload to AbortUpload. It is "" if the store has nothing of it yet.
	ID() string
	// Complete makes the closed object appear.
	Complete() error
	// Abort discards what was sent, unless it is complete. It is safe at any time, and again.
	Abort() error
	// Abandon is Abort for when the store cannot be reached: it returns the memory, and makes no request.
	Abandon()
}

// An Object is an entry of a listing.
type Object struct {
	Path     string
	Size     int64
	Version  string // changes when the object is replaced; may be empty
	Modified time.Time
}

// IsFolderMarker reports whether the object only stands for a folder, as consoles and Hadoop write them.
func (o Object) IsFolderMarker() bool {
	return strings.HasSuffix(o.Path, "/") || o.Size == 0 && strings.HasSuffix(o.Path, "_$folder$")
}

// objectInfo describes an object, or a folder if its path ends with a slash.
type objectInfo struct{ object Object }

func folderInfo(dir string) objectInfo { return objectInfo{Object{Path: AsPrefix(dir)}} }

func (i objectInfo) Name() string       { return Base(i.object.Path) }
func (i objectInfo) Size() int64        { return i.object.Size }
func (i objectInfo) ModTime() time.Time { return i.object.Modified }
func (i objectInfo) IsDir() bool        { return strings.HasSuffix(i.object.Path, "/") }
func (i objectInfo) Sys() any           { return i.object }

func (i objectInfo) Mode() fs.FileMode {
	if i.IsDir() {
		return fs.ModeDir
	}
	return 0
}

// A Span is a run of a file's bytes.
type Span struct{ Offset, Length int64 }

// A Prefetcher is a Reader for which each read would be a request, unless it knows what is coming.
type Prefetcher interface {
	// Expect says that the spans are about to be read side by side, each from its start, in place of
	// any earlier ones. With none, it returns the memory that it holds.
	Expect(spans ...Span)
}
