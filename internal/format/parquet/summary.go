package parquet

import (
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// SummaryFields returns the columns of a summary file, whose row groups lie in other files and are not looked at.
func SummaryFields(store storage.Store, path string, size int64) ([]types.Field, error) {
	f := &File{store: store, path: path}
	if err := f.loadSchema(size, usualHeldBytes); err != nil {
		return nil, storage.ReadError(path, err)
	}
	return f.Fields(), nil
}
