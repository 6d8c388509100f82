// Package arrowin turns Arrow IPC streams into the engine's batches. It is the inverse of arrowout.
//
// One record batch is held at a time, on the Go heap.
// A stream that is damaged, or that declares more than it has, is an error.
package arrowin

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func invalid(format string, args ...any) error {
	return sqlerr.InvalidArrowData.New("the Arrow data "+format, args...)
}

func open(stream []byte) (*ipc.Reader, error) {
	size := int64(len(stream)) + 1
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithMetadataSizeLimit(size), ipc.WithBodySizeLimit(size))
	if err != nil {
		return nil, invalid("cannot be read: %v", err)
	}
	return reader, nil
}

// Fields returns the columns of a stream, with the types that Spark gives them.
func Fields(stream []byte) ([]types.Field, error) {
	reader, err := open(stream)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	return fieldsOf(reader.Schema().Fields())
}

// Read emits the rows of a stream, whose columns must have the types of the fields
// but for names and the units of intervals.
func Read(stream []byte, fields []types.Field, a *vector.Arena, emit vector.Emit) error {
	reader, err := open(stream)
	if err != nil {
		return err
	}
	defer reader.Release()
	own, err := fieldsOf(reader.Schema().Fields())
	if err != nil {
		return err
	}
	if !Fits(types.StructOf(own...), types.StructOf(fields...)) {
		return invalid("is %s, not %s", types.StructOf(own...), types.StructOf(fields...))
	}
	for reader.Next() {
		if err := emitRecord(reader.RecordBatch(), fields, a, emit); err != nil {
			return err
		}
	}
	if err := reader.Err(); err != nil {
		return invalid("cannot be read: %v", err)
	}
	return nil
}

// Fits reports whether values that Arrow has as one type are also values of the other.
func Fits(from, to types.Type) bool {
	return from.Kind == types.Null || from.Kind == to.Kind && from.Precision == to.Precision && from.Scale == to.Scale &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return Fits(a.Type, b.Type) })
}

func emitRecord(record arrow.RecordBatch, fields []types.Field, a *vector.Arena, emit vector.Emit) error {
	rows := int(record.NumRows())
	size := 1
	for _, column := range record.Columns() {
		size += int(column.Data().SizeInBytes())
	}
	rowBytes := size/max(rows, 1) + 1
	step := max(min(vector.BatchRows, vector.BatchBytes/rowBytes), 1)
	for from := 0; from < rows; from += step {
		b := &vector.Batch{Len: min(step, rows-from)}
		for i, field := range fields {
			v, err := convert(a, record.Column(i), field.Type, from, from+b.Len)
			if err != nil {
				return err
			}
			if err := checkNulls(field, v); err != nil {
				return err
			}
			b.Columns = append(b.Columns, v)
		}
		if err := cmp.Or(emit(b), a.Reset()); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(given []arrow.Field) ([]types.Field, error) {
	fields := make([]types.Field, len(given))
	for i, f := range given {
		t, err := typeOf(f.Type)
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: f.Name, Type: t, Nullable: f.Nullable || t.Kind == types.Null}
	}
	return fields, nil
}

func typeOf(t arrow.DataType) (types.Type, error) {
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		if t.Precision >= 1 && t.Precision <= types.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision {
			return types.DecimalOf(int(t.Precision), int(t.Scale)), nil
		}
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond && t.TimeZone == "" {
			return types.Of(types.TimestampNTZ), nil
		}
		if t.Unit == arrow.Microsecond {
			return types.Of(types.Timestamp), nil
		}
	case *arrow.DurationType:
		if t.Unit == arrow.Microsecond {
			return types.IntervalOf(types.Day, types.Second), nil
		}
	case *arrow.MonthIntervalType:
		return types.IntervalOf(types.Year, types.Month), nil
	case *arrow.MapType:
		parts, err := fieldsOf([]arrow.Field{t.KeyField(), t.ItemField()})
		if err != nil {
			return types.Type{}, err
		}
		return types.MapOf(parts[0].Type, parts[1].Type, parts[1].Nullable), nil
	case *arrow.ListType, *arrow.LargeListType:
		element := t.(arrow.ListLikeType).ElemField()
		of, err := typeOf(element.Type)
		return types.ArrayOf(of, element.Nullable), err
	case *arrow.StructType:
		fields, err := fieldsOf(t.Fields())
		return types.StructOf(fields...), err
	}
	kind, ok := map[arrow.Type]types.Kind{
		arrow.NULL:                    types.Null,
		arrow.BOOL:                    types.Boolean,
		arrow.INT8:                    types.Byte,
		arrow.INT16:                   types.Short,
		arrow.INT32:                   types.Int,
		arrow.INT64:                   types.Long,
		arrow.FLOAT32:                 types.Float,
		arrow.FLOAT64:                 types.Double,
		arrow.DATE32:                  types.Date,
		arrow.STRING:                  types.String,
		arrow.LARGE_STRING:            types.String,
		arrow.BINARY:                  types.Binary,
		arrow.LARGE_BINARY:            types.Binary,
		arrow.INTERVAL_MONTH_DAY_NANO: types.CalendarInterval,
	}[t.ID()]
	if !ok {
		return types.Type{}, sqlerr.UnsupportedArrowtype.New(
			"the Arrow type %s has no SQL type here; cast the column first", t)
	}
	return types.Of(kind), nil
}
