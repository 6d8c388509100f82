package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A file names itself in errors by the path that it will have, and remembers a failure so that it cannot be committed.
type file struct {
	staged, shown string
	out           storage.Writer

	mu     sync.Mutex
	closed bool
	err    error
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.out.Write(p)
	return n, f.fail(err)
}

func (f *file) CopyFrom(src storage.Reader, offset, n int64) error {
	err := f.out.CopyFrom(src, offset, n)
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
		f.closed, f.err = true, cmp.Or(f.err, f.describe(f.out.Close()))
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
	return writeError(f.shown, err)
}

// writeError returns nil for a nil cause. A cause that has a condition keeps it.
func writeError(path string, cause error) error {
	if cause == nil {
		return nil
	}
	if known, ok := errors.AsType[*sqlerr.Error](cause); ok {
		return sqlerr.New(known.Condition, "cannot write %s: %s", path, known.Message)
	}
	return sqlerr.New("TASK_WRITE_FAILED", "cannot write %s: %w", path, cause)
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
