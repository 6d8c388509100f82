package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The digits that a decimal needs before its point to hold any INT, and any BIGINT, in Spark's reckoning.
const (
	intDigits  = 10
	longDigits = 20
)

// A Column is a column of a file, read as the type that its table gives it. It is immutable.
type Column struct {
	*storedColumn
	file     *File
	name     string // for messages; that of a leaf has the names above it
	target   types.Type
	steps    []conversion // from the physical type to the target
	rebased  bool
	required bool // it is flat and the file lets it be NULL, but its table does not

	shape  *shape       // nil if the column is flat
	leaves []nestedLeaf // what a nested column is assembled from
}

// Column returns the column that has the field's name, in any case. It returns nil if there is
// none, and so the field is NULL in every row. It fails if the column cannot be read as the field's type.
func (f *File) Column(field types.Field) (*Column, error) {
	return f.ColumnAt(field, fileformat.Locator{})
}

// ColumnAt is Column for a field that is where the locator says.
func (f *File) ColumnAt(field types.Field, at fileformat.Locator) (*Column, error) {
	c, err := f.reconcile(field, at)
	if err != nil {
		return nil, storage.ReadError(f.path, err)
	}
	if c != nil {
		c.require(at)
	}
	return c, nil
}

func (f *File) reconcile(field types.Field, at fileformat.Locator) (*Column, error) {
	stored, err := f.locate(f.columns, f.byName, field.Name, at)
	if err != nil {
		return nil, err
	}
	if isUUID(stored, at) {
		return f.uuidColumn(stored, field.Name), nil
	}
	stored, err = admit(stored, field.Name, field.Type)
	switch {
	case stored == nil || err != nil:
		return nil, err
	case field.Type.IsNested():
		return f.nestedColumn(stored, field.Name, field.Type, at)
	}
	return f.leafColumn(stored, field.Name, field.Type)
}

// admit checks that a column, which may be nil, is of the target's sort.
// It returns nil if there are only NULLs to read.
func admit(stored *storedColumn, name string, target types.Type) (*storedColumn, error) {
	if stored == nil {
		return nil, nil
	}
	switch t := stored.field.Type; {
	case stored.refusal != nil:
		return nil, stored.refusal
	case t.Kind == types.Null:
		return nil, nil
	case t.Kind != target.Kind && (t.IsNested() || target.IsNested()):
		return nil, mismatch(name, t, target)
	case t.IsNested() && len(stored.leaves(nil)) == 0:
		return nil, nil
	}
	return stored, nil
}

func mismatch(name string, stored, target types.Type) error {
	return sqlerr.FailedReadFileParquetColumnDataTypeMismatch.New(
		"column `%s` is %s in this file and %s in the table", name, stored.SQL(), target.SQL())
}

func (f *File) leafColumn(stored *storedColumn, name string, target types.Type) (*Column, error) {
	c := &Column{storedColumn: stored, file: f, name: name, target: target}
	if !c.readableAsTarget() {
		return nil, mismatch(name, stored.field.Type, target)
	}
	return c, c.planConversion()
}

// readableAsTarget holds Spark's widenings. It leaves out the pairs that Spark reads by
// cutting off or reinterpreting bits, such as INT as TINYINT or as DATE.
func (c *Column) readableAsTarget() bool {
	from := c.field.Type
	to := c.target
	physical := c.element.Type.V
	switch {
	case from.Equal(to):
		return true
	case to.IsIntegral():
		return from.IsIntegral() && from.Kind < to.Kind
	case to.IsInterval():
		return from.Kind == to.Kind || holdsInterval(from, to)
	}
	switch to.Kind {
	case types.Double:
		return from.Kind == types.Float || from.IsIntegral() && from.Kind <= types.Int
	case types.Decimal:
		digits := wholeDigits(from)
		return digits >= 0 && to.Scale >= from.Scale && wholeDigits(to) >= digits
	case types.String, types.Binary:
		return physical == format.ByteArray && from.IsVariableWidth()
	case types.Timestamp:
		return from.Kind == types.TimestampNTZ
	case types.TimestampNTZ:
		return from.IsDatetime()
	default:
		return false
	}
}

// wholeDigits returns the digits that an exact number has before its point, and -1 for other types.
func wholeDigits(t types.Type) int {
	switch {
	case t.Kind == types.Decimal:
		return int(t.Precision) - int(t.Scale)
	case t.Kind == types.Long:
		return longDigits
	case t.IsIntegral():
		return intDigits
	}
	return -1
}

func (c *Column) planConversion() error {
	c.planDecoding()
	if err := c.planRebase(); err != nil {
		return err
	}
	c.planWidening()
	return nil
}

// planDecoding adds the step from the physical type to the type that the file gives the column.
func (c *Column) planDecoding() {
	from := c.field.Type
	physical := c.element.Type.V
	switch {
	case physical == format.Int96:
		c.steps = append(c.steps, fromInt96)
	case inMillis(c.annotation):
		c.steps = append(c.steps, timesExactly(microsPerMilli))
	case isUnsigned(c.annotation) && from.Kind == types.Long:
		c.steps = append(c.steps, cast[uint32, int64](types.Long))
	case isUnsigned(c.annotation) && from.Kind == types.Decimal:
		c.steps = append(c.steps, fromUint64)
	case from.Kind == types.Decimal && physical == format.Int32:
		c.steps = append(c.steps, cast[int32, int64](types.Long))
	case from.Kind == types.Decimal && physical != format.Int64:
		c.steps = append(c.steps, fromBigEndian(from))
	}
}

func (c *Column) planRebase() error {
	if !c.field.Type.IsDatetime() || !c.file.usesOldCalendar(c.element.Type.V == format.Int96) {
		return nil
	}
	switch {
	case c.field.Type.Kind == types.Date:
		c.steps = append(c.steps, rebaseDays)
		c.rebased = true
	case c.target.Kind == types.Timestamp: // TIMESTAMP_NTZ is younger than the change of calendar.
		zone, err := c.file.writerZone()
		if err != nil {
			return err
		}
		c.steps = append(c.steps, rebaseMicros(zone))
		c.rebased = true
	}
	return nil
}

// planWidening adds the steps from the type that the file gives the column to the target.
func (c *Column) planWidening() {
	from := c.field.Type.Layout()
	to := c.target.Layout()
	switch {
	case from == types.Float32Layout && to == types.Float64Layout:
		c.steps = append(c.steps, cast[float32, float64](types.Double))
	case from == types.Int32Layout && to == types.Float64Layout:
		c.steps = append(c.steps, cast[int32, float64](types.Double))
	case from == types.Int32Layout && to != from:
		c.steps = append(c.steps, cast[int32, int64](types.Long))
	}
	if c.field.Type.Kind == types.Date && c.target.Kind == types.TimestampNTZ {
		c.steps = append(c.steps, timesExactly(datetime.MicrosPerDay))
	}
	if to == types.Int128Layout && from != to {
		c.steps = append(c.steps, toInt128)
	}
	if places := int(c.target.Scale) - int(c.field.Type.Scale); places > 0 {
		c.steps = append(c.steps, scaleUp(to, places))
	}
}

// convert turns values of the physical type, none of them NULL, into the target type. It may change v.
func (c *Column) convert(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	for _, step := range c.steps {
		var err error
		if v, err = step(a, v); err != nil {
			return nil, err
		}
	}
	v.Type = c.target
	return v, nil
}

// exact reports whether the stored values are the column's values.
func (c *Column) exact() bool {
	return c.field.Type.Equal(c.target) && !c.rebased &&
		c.element.Type.V != format.Int96 && !inMillis(c.annotation) && !isUnsigned(c.annotation)
}

func (c *Column) optional() bool { return c.definition > 0 }

// levelsOnly reports whether c is a leaf that is read only to learn about the parts above it.
func (c *Column) levelsOnly() bool { return c.target.Kind == types.Null }

func (c *Column) isText() bool { return c.target.IsVariableWidth() }

func (c *Column) meta(group Group) *chunkMeta { return &group.meta.Chunks[c.leaf].Meta }

// Sizes returns the bytes that the column takes in a row group, and an estimate of those that it takes once decoded.
func (c *Column) Sizes(group Group) (stored, decoded int64) {
	if c.shape != nil {
		return c.nestedSizes(group)
	}
	meta := c.meta(group)
	decoded = meta.Values * int64(c.target.Layout().Width())
	if c.isText() {
		decoded += c.textBytes(group)
	}
	return meta.CompressedSize, decoded
}

// maxTextEstimate keeps sums of sizes that a footer merely claims from overflowing.
const maxTextEstimate = 1 << 40

// textBytes estimates the text of a row group. Few writers record it, and the size of the
// pages says nothing of what a dictionary's codes stand for, so the bounds serve as samples.
func (c *Column) textBytes(group Group) int64 {
	meta := c.meta(group)
	if meta.Sizes.Text > 0 {
		return min(meta.Sizes.Text, maxTextEstimate)
	}
	sampled := meta.Values * int64(len(meta.Statistics.Min)+len(meta.Statistics.Max)) / 2
	return min(max(meta.UncompressedSize, sampled), maxTextEstimate)
}
