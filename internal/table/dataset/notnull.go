package dataset

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet"
)

// isRequired reports whether a field is declared NOT NULL by a table that others have written.
func (t *Table) isRequired(field int) bool {
	return t.column(field).At.Required && !t.Fields[field].Nullable
}

// requiredColumns returns the file's columns of all the flat fields that are declared NOT NULL.
//
// Their counts of NULLs are checked even if a query does not read them, since the optimizer
// believes the declaration, and may drop a column whose NULLs would have changed the result.
func (t *Table) requiredColumns(footer *parquet.File, file *File) (columns []*parquet.Column, _ error) {
	if t.Snapshot == nil {
		return nil, nil
	}
	for field := range t.Fields {
		if !t.isRequired(field) || t.Fields[field].Type.IsNested() {
			continue
		}
		source, err := t.source(footer, file, field)
		if sqlerr.Is(err, sqlerr.NotNullConstraintViolation) { // Any other fault matters only if the field is read.
			return nil, err
		}
		if source.Column != nil {
			columns = append(columns, source.Column)
		}
	}
	return columns, nil
}
