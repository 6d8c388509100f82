package rows

// A Field reads one column of single rows, for code that compares rows where they lie.
type Field struct {
	offset, nullAt uintptr
	nullMask       byte
}

// Field returns the field of a column.
func (l *Layout) Field(column int) Field {
	f := &l.fields[column]
	return Field{offset: f.offset, nullAt: f.nullAt, nullMask: f.nullMask}
}

// IsNull reports whether the field is NULL in the row.
func (f Field) IsNull(row Addr) bool { return *at[byte](row, f.nullAt)&f.nullMask != 0 }

// Get returns a fixed-width field of the row, as the Go type of its layout. That of a NULL is arbitrary.
func Get[T any](f Field, row Addr) T { return *at[T](row, f.offset) }
