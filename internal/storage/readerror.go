package storage

import (
	"errors"
	"io/fs"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// IsNotOfFile reports whether a read only happened to be running when memory or scratch space failed.
func IsNotOfFile(err error) bool {
	return sqlerr.Is(err, sqlerr.MemoryBudgetExceeded, sqlerr.SpillFailed)
}

// ReadError returns err as a failure to read the file at path. An error that has a condition keeps it.
func ReadError(path string, err error) error {
	if IsNotOfFile(err) {
		return err
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known.Prefixed("cannot read " + path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return sqlerr.FailedReadFileFileNotExist.New("cannot read %s: %w", path, fs.ErrNotExist)
	}
	return sqlerr.FailedReadFileNoHint.New("cannot read %s: %w", path, err)
}
