package dataset

import (
	"slices"

	"github.com/dovetail/dovetail/internal/format"
)

// formatColumns returns some of the table's fields as its format takes them.
func (t *Table) formatColumns(fields []int) []format.Column {
	columns := make([]format.Column, len(fields))
	for i, field := range fields {
		columns[i] = t.formatColumn(field)
	}
	return columns
}

func (t *Table) formatColumn(field int) format.Column {
	stored := t.column(field)
	return format.Column{Field: t.Fields[field], Index: field, At: stored.At, Default: stored.Default}
}

// requiredColumns returns the flat fields that a table which others write declares NOT NULL.
func (t *Table) requiredColumns() (columns []format.Column) {
	if t.Snapshot == nil {
		return nil
	}
	for field := range t.Fields {
		if column := t.formatColumn(field); column.IsRequired() && !column.Type.IsNested() {
			columns = append(columns, column)
		}
	}
	return columns
}

// formatFile returns one of the table's files as its format takes it.
func (t *Table) formatFile(file *File) format.File {
	stored := format.File{Path: file.Path, Size: file.Size, Version: file.Version, Cuts: file.Cuts}
	stored.Constants = slices.Grow(stored.Constants, len(t.PartitionFields))
	for i, field := range t.PartitionFields {
		stored.Constants = append(stored.Constants, format.Constant{Field: field, Value: file.Partition[i]})
	}
	if entry := file.Entry; entry != nil {
		stored.Constants = append(stored.Constants, entry.Constants...)
		if entry.Rows >= 0 {
			stored.LoggedRows = &entry.Rows
		}
	}
	return stored
}
