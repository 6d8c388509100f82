package parquet

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

var errPageCut = errors.New("a page ends before its values do")

// isNotOfFile reports whether a read only happened to be running when memory or scratch space failed.
func isNotOfFile(err error) bool {
	known, ok := errors.AsType[*sqlerr.Error](err)
	return ok && slices.Contains([]string{memory.ExceededCondition, spill.FailedCondition}, known.Condition)
}

// ReadError returns err as a failure to read the file at path. An error that has a condition keeps it.
func ReadError(path string, err error) error {
	if isNotOfFile(err) {
		return err
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known.Prefixed("cannot read " + path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return sqlerr.New("FAILED_READ_FILE.FILE_NOT_EXIST", "cannot read %s: %w", path, fs.ErrNotExist)
	}
	return sqlerr.New("FAILED_READ_FILE.NO_HINT", "cannot read %s: %w", path, err)
}
