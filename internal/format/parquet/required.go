package parquet

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// NullError is the error for a NULL in a column, or a part of one, that its table declares NOT NULL.
func NullError(name string) error {
	return sqlerr.NotNullConstraintViolation.New("`%s` has a NULL, and its table declares it NOT NULL", name)
}

// ifNull returns the error for a NULL in the field, or nil if it may have some.
func ifNull(at format.Locator, name string) error {
	if !at.Required {
		return nil
	}
	return NullError(name)
}

// require makes a NULL in the column an error, if the locator asks for that and the file can have one.
func (c *Column) require(at format.Locator) {
	if c.shape != nil {
		c.shape.ifNull = ifNull(at, c.name)
		return
	}
	c.required = at.Required && c.optional()
}

// CheckNulls fails if the footer counts NULLs that the column must not have in a row group.
func (c *Column) CheckNulls(group Group) error {
	if !c.required {
		return nil
	}
	if nulls, _ := c.nullCount(c.meta(group)); nulls > 0 {
		return storage.ReadError(c.file.path, NullError(c.name))
	}
	return nil
}

func hasNull(v *vector.Vector) bool { return vector.NilIfNone(v.Nulls) != nil }
