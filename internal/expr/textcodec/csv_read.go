package textcodec

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A csvReader appends records as structs in the form of package nested.
type csvReader struct {
	*CSVOptions
	root    *jsonReader // whose parts read the times
	corrupt int
}

func newCSVReader(t types.Type, o *CSVOptions) (*csvReader, error) {
	root, err := (&jsonRecord{Options: o.Options}).newReader(t)
	if err != nil {
		return nil, err
	}
	corrupt, err := root.takeCorruptField()
	return &csvReader{CSVOptions: o, root: root, corrupt: corrupt}, err
}

// FromCSV returns the kernel that reads records as structs of a type.
func FromCSV(record types.Type, options *CSVOptions) (kernel.Func, error) {
	for _, field := range record.Fields {
		if t := field.Type; t.IsNested() || t.Kind == types.CalendarInterval {
			return nil, sqlerr.UnsupportedDatatype.New(
				"CSV cannot hold the field `%s`, which is %s", field.Name, t.SQL())
		}
	}
	r, err := newCSVReader(record, options)
	return func(f *kernel.Frame) (*vector.Vector, error) {
		text := kernel.OperandOf[string](f.Args[0])
		r.root.frame = f
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) { return r.record(dst, text.At(row)) })
	}, err
}

// record makes NULL of a field that is missing or does not fit its type.
func (r *csvReader) record(dst []byte, text string) ([]byte, error) {
	const widestScalar = 17
	size := 2*len(text) + len(r.root.parts)*(widestScalar+2*len(r.EmptyValue))
	roomSize := len(text) + 1
	dst, err := r.root.frame.Grow(dst, size+roomSize)
	if err != nil {
		return nil, err
	}
	dst = slices.Grow(dst, size+roomSize)
	room := dst[size : size+roomSize]
	damaged := false
	cell := csvtext.Cell{Rest: text, Last: r.IsNoRecord(text)}
	ignored := cell.Last
	for i, field := range r.root.parts {
		if i == r.corrupt || cell.Last {
			dst = append(dst, nested.Null)
			damaged = damaged || i != r.corrupt
			continue
		}
		cell = r.Cut(cell.Rest, room)
		if cell.Null {
			dst = append(dst, nested.Null)
			continue
		}
		longer, ok, err := r.value(append(dst, nested.Present), field, cell.Text)
		if err != nil {
			return nil, err
		} else if !ok {
			longer = append(dst, nested.Null)
			damaged = true
		}
		dst = longer
	}
	damaged = !ignored && (damaged || !cell.Last)
	switch {
	case damaged && r.FailFast:
		return nil, sqlerr.MalformedRecordInParsingWithoutSuggestion.New(
			"%.200q is not CSV of the type %s", text, r.root.typ.SQL())
	case damaged && r.corrupt >= 0:
		return r.root.withText(dst, r.corrupt, text)
	}
	return dst, nil
}

func (r *csvReader) value(dst []byte, field *jsonReader, text string) (_ []byte, ok bool, err error) {
	var x decimal.Int128
	switch t := field.typ; {
	case t.Kind == types.Null:
		return append(dst[:len(dst)-1], nested.Null), true, nil
	case t.Kind == types.String || t.Kind == types.Binary:
		return nested.AppendString(dst, text), true, nil
	case t.Kind == types.Boolean:
		value, ok := csvtext.ParseBoolean(text)
		return append(dst, byte(vector.Bit(value))), ok, nil
	case t.Kind == types.Float || t.Kind == types.Double:
		value, ok := r.Float(text, kernel.BitWidth(t))
		if t.Kind == types.Float {
			return nested.AppendFloat32(dst, float32(value)), ok, nil
		}
		return nested.AppendFloat64(dst, value), ok, nil
	case t.Kind == types.Decimal:
		x, ok = csvtext.ParseDecimal(text, t)
	case t.IsIntegral():
		var n int64
		n, ok = csvtext.ParseInteger(text, t.Kind)
		x = decimal.FromInt64(n)
	default:
		var n int64
		n, ok, err = field.times.Parse(text, t)
		x = decimal.FromInt64(n)
	}
	dst, _ = appendExact(dst, field.typ, x, true)
	return dst, ok, err
}
