package parquetfile

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Footer returns a file's footer. If a log gives the file a wrong size, as after a tool has rewritten it
// in place, the file is taken as it is, provided that it has as many rows as the log says.
func Footer(access *format.Access, file *format.File) (*parquet.File, error) {
	footer, err := format.LoadFooter(access, file, parquet.OpenHolding)
	if err == nil || file.LoggedRows == nil {
		return footer, err
	}
	info, statErr := access.Store().Stat(file.Path)
	if statErr != nil || info.Size() == file.Size || !info.Mode().IsRegular() {
		return nil, err
	}
	present := &format.File{Path: file.Path, Size: info.Size(), Version: storage.VersionOf(info)}
	footer, err = format.LoadFooter(access, present, parquet.OpenHolding)
	if err != nil {
		return nil, err
	}
	if rows := RowsBefore(footer, footer.NumGroups()); rows != *file.LoggedRows {
		const mismatch = "it has %d bytes and %d rows, and its table's log says %d and %d"
		return nil, storage.ReadError(file.Path, fmt.Errorf(mismatch, info.Size(), rows, file.Size, *file.LoggedRows))
	}
	return footer, nil
}

// RowsBefore returns how many of a file's rows come before a row group.
func RowsBefore(footer *parquet.File, group int) (rows int64) {
	for i := range min(group, footer.NumGroups()) {
		rows += int64(footer.NumRows(i))
	}
	return rows
}

// Sources reconciles a file with its table, and returns where each of the columns comes from.
func Sources(footer *parquet.File, file *format.File, columns []format.Column) ([]parquet.Source, error) {
	sources := make([]parquet.Source, len(columns))
	for i := range columns {
		source, err := sourceOf(footer, file, &columns[i])
		if err != nil {
			return nil, err
		}
		sources[i] = source
	}
	return sources, nil
}

func sourceOf(footer *parquet.File, file *format.File, column *format.Column) (parquet.Source, error) {
	value, isConstant := file.Constant(column)
	if !isConstant {
		stored, err := footer.ColumnAt(column.Field, column.At)
		if stored != nil || err != nil {
			return parquet.Source{Column: stored}, err
		}
		value = column.Default
	}
	if value.Null && column.IsRequired() {
		return parquet.Source{}, storage.ReadError(file.Path, parquet.NullError(column.Name))
	}
	return parquet.Source{Constant: vector.NewConstant(column.Type, value)}, nil
}
