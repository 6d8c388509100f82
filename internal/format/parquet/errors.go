package parquet

import (
	"errors"
	"io/fs"

	"github.com/dovetail/dovetail/internal/sqlerr"
)

var errPageCut = errors.New("a page ends before its values do")

// ReadError returns err as a failure to read the file at path. An error that has a condition keeps it.
func ReadError(path string, err error) error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return sqlerr.New(known.Condition, "cannot read %s: %s", path, known.Message)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return sqlerr.New("FAILED_READ_FILE.FILE_NOT_EXIST", "cannot read %s: %w", path, fs.ErrNotExist)
	}
	return sqlerr.New("FAILED_READ_FILE.NO_HINT", "cannot read %s: %w", path, err)
}
