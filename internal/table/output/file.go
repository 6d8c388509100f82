package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A file names itself in errors by the path that it will have, and remembers a failure so that it cannot be committed.
type file struct {
	path          string // within the result
	staged, shown string
	out           storage.Writer
	behind        *writeBehind // or nil
	unsynced      int64        // bytes

	mu     sync.Mutex
	closed bool
	err    error
}

func pathsOf(files []*file) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.out.Write(p)
	f.wrote(int64(n))
	return n, f.fail(err)
}

func (f *file) wrote(n int64) {
	f.unsynced += n
	f.syncFrom(writeBehindBytes)
}

// syncFrom starts a sync if at least so many bytes have had none.
func (f *file) syncFrom(bytes int64) {
	if f.behind != nil && f.unsynced >= bytes {
		f.unsynced = 0
		f.behind.start(f)
	}
}

func (f *file) CopyFrom(src storage.Reader, offset, n int64) error {
	err := f.out.CopyFrom(src, offset, n)
	f.wrote(n)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the input file that it copies from has become shorter: %w", err)
	}
	return f.fail(err)
}

// Close may be called again, and returns the file's first error.
func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.closed = true
		f.syncFrom(minWriteBehindBytes)
		f.err = cmp.Or(f.err, f.describe(f.out.Close()))
	}
	return f.err
}

func (f *file) fail(err error) error {
	if err = f.describe(err); err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.err = cmp.Or(f.err, err)
	}
	return err
}

func (f *file) describe(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == f.staged {
		err = failure.Err
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return sqlerr.ConditionOf(known).New("cannot write %s: %s", f.shown, known.Message)
	}
	return writeError(f.shown, err)
}

// writeError returns nil for a nil cause. A cause that has a condition, or is a cancellation, is returned as it is.
func writeError(path string, cause error) error {
	_, hasCondition := errors.AsType[*sqlerr.Error](cause)
	if cause == nil || hasCondition || errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.TaskWriteFailed.New("cannot write %s: %w", path, cause)
}

// withoutPath drops the staging folder's name, which means nothing to the user, from an error.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}
