package textcodec

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A jsonReader appends values of one type in the form of package nested.
type jsonReader struct {
	*jsonRecord
	typ   types.Type
	parts []*jsonReader
	times datetime.FieldParser

	indexes map[string]int   // of a struct's fields
	members []jsontext.Value // for each field, of the object at hand
}

// A jsonRecord is what the readers of one call share.
type jsonRecord struct {
	Options
	frame   *kernel.Frame
	damaged bool // some field did not fit its type

	verbatim    bool // a STRING takes other values as they are written
	emptyIsNull bool
}

func (r *jsonRecord) newReader(t types.Type) (reader *jsonReader, err error) {
	if t.Kind == types.Map && t.Fields[0].Type.Kind != types.String {
		return nil, sqlerr.DatatypeMismatchInvalidJSONMapKeyType.New(
			"the keys of a map in JSON are STRING, not %s", t.Fields[0].Type.SQL())
	}
	reader = &jsonReader{
		jsonRecord: r,
		typ:        t,
		indexes:    map[string]int{},
		members:    make([]jsontext.Value, len(t.Fields)),
	}
	reader.times, err = r.timeParser(t.Kind)
	if err != nil {
		return nil, err
	}
	for i, field := range t.Fields {
		part, err := r.newReader(field.Type)
		if err != nil {
			return nil, err
		}
		reader.parts = append(reader.parts, part)
		reader.indexes[field.Name] = i
	}
	return reader, nil
}

// FromJSON returns the kernel that reads texts as values of a nested type.
func FromJSON(t types.Type, options Options) (kernel.Func, error) {
	root, err := (&jsonRecord{Options: options}).newReader(t)
	if err != nil {
		return nil, err
	}
	corrupt, err := root.takeCorruptField()
	if err != nil {
		return nil, err
	}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		text := kernel.OperandOf[string](f.Args[0])
		root.frame = f
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return root.record(dst, text.At(row), corrupt)
		})
	}, nil
}

// takeCorruptField returns the index of the field for the text of a malformed record, or -1. No member goes there.
func (r *jsonReader) takeCorruptField() (int, error) {
	corrupt, ok := r.indexes[r.corruptColumn]
	delete(r.indexes, r.corruptColumn)
	if !ok {
		return -1, nil
	}
	if r.typ.Fields[corrupt].Type.Kind != types.String {
		return 0, sqlerr.InvalidCorruptRecordType.New("the field `%s` must be a STRING", r.corruptColumn)
	}
	return corrupt, nil
}

// record reads a whole text. If that is damaged, a struct keeps what could be read, and the text in its field at an
// index.
func (r *jsonReader) record(dst []byte, text string, corrupt int) ([]byte, error) {
	if jsontext.IsBlank(text) {
		return nil, kernel.ErrNull
	}
	r.damaged = false
	out, err := r.root(dst, text)
	malformed := errors.Is(err, kernel.ErrMalformed)
	switch {
	case !malformed && (err != nil || !r.damaged):
		return out, err
	case r.FailFast:
		return nil, sqlerr.MalformedRecordInParsingWithoutSuggestion.New(
			"%.200q is not JSON of the type %s", text, r.typ.SQL())
	case malformed && r.typ.Kind != types.Struct:
		return nil, kernel.ErrNull
	case malformed:
		out, err = r.value(dst, "{}")
	}
	if err != nil || corrupt < 0 {
		return out, err
	}
	return r.withText(out, corrupt, text)
}

func (r *jsonReader) root(dst []byte, text string) ([]byte, error) {
	v, ok := jsontext.First(text, r.NonNumbers)
	if !ok {
		return nil, kernel.ErrMalformed
	}
	if r.typ.Kind == types.Array && r.parts[0].typ.Kind == types.Struct && v.Kind() == jsontext.Object {
		dst, err := r.parts[0].part(dst, v)
		return append(dst, nested.End), err
	}
	return r.value(dst, v)
}

// withText returns a struct with a text in place of the NULL in one field.
func (r *jsonReader) withText(value []byte, field int, text string) ([]byte, error) {
	rest := vector.AsString(value)
	for i := range field {
		_, rest = nested.CutPart(&r.typ.Fields[i].Type, rest)
	}
	out, err := r.frame.TextRoom(int64(len(value) + 2*len(text) + 1))
	if err != nil {
		return nil, err
	}
	out = append(append(out, value[:len(value)-len(rest)]...), nested.Present)
	return append(nested.AppendString(out, text), rest[1:]...), nil
}

// part appends a value that may be NULL or missing. Its error is ErrMalformed if the value does not fit the type.
func (r *jsonReader) part(dst []byte, v jsontext.Value) ([]byte, error) {
	const widestScalar = 16
	dst, err := r.frame.Grow(dst, 2+widestScalar)
	if err != nil || v == "" || v.Kind() == jsontext.Null ||
		r.emptyIsNull && v == `""` && r.typ.Kind != types.String && r.typ.Kind != types.Binary {
		return append(dst, nested.Null), err
	}
	return r.value(append(dst, nested.Present), v)
}

func (r *jsonReader) value(dst []byte, v jsontext.Value) (_ []byte, err error) {
	t := r.typ.Kind
	kind := v.Kind()
	switch {
	case t == types.Struct && kind == jsontext.Object:
		return r.structure(dst, v)
	case t == types.Array && kind == jsontext.Array:
		for element := range v.Elements() {
			if dst, err = r.parts[0].part(dst, element); err != nil {
				return nil, err
			}
		}
		return append(dst, nested.End), nil
	case t == types.Map && kind == jsontext.Object:
		for name, value := range v.Members() {
			if dst, err = r.parts[0].part(dst, name); err != nil {
				return nil, err
			}
			if dst, err = r.parts[1].part(dst, value); err != nil {
				return nil, err
			}
		}
		return append(dst, nested.End), nil
	case t == types.String || t == types.Binary && kind == jsontext.String:
		return r.text(dst, v)
	}
	return r.scalar(dst, v)
}

// structure makes NULL of a field that does not fit its type.
func (r *jsonReader) structure(dst []byte, object jsontext.Value) ([]byte, error) {
	clear(r.members)
	for name, value := range object.Members() {
		if index, ok := r.indexes[name.Text()]; ok {
			r.members[index] = value
		}
	}
	for i, field := range r.parts {
		longer, err := field.part(dst, r.members[i])
		if errors.Is(err, kernel.ErrMalformed) && !errors.Is(err, errBrokenRecord) {
			r.damaged = true
			longer, err = field.part(dst, "")
		}
		dst = longer
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (r *jsonReader) text(dst []byte, v jsontext.Value) ([]byte, error) {
	dst, err := r.frame.Grow(dst, MaxJSONCopySize(v))
	switch {
	case err != nil:
		return nil, err
	case v.Kind() != jsontext.String && r.verbatim:
		return nested.AppendString(dst, string(v)), nil
	case v.Kind() != jsontext.String: // JSON has no bytes that need an escape.
		return append(AppendJSONCopy(dst, v), nested.End), nil
	case r.typ.Kind == types.String:
		return nested.AppendString(dst, v.Text()), nil
	}
	decoded, err := decodeJSONBinary(v.Text())
	if err != nil {
		return nil, err
	}
	return nested.AppendString(dst, vector.AsString(decoded)), nil
}

func (r *jsonReader) scalar(dst []byte, v jsontext.Value) ([]byte, error) {
	t := r.typ
	kind := v.Kind()
	text := string(v)
	if kind == jsontext.String {
		text = v.Text()
	}
	isNumber := kind == jsontext.Integer || kind == jsontext.Real
	switch {
	case t.Kind == types.Boolean && kind == jsontext.Boolean:
		return append(dst, byte(vector.Bit(v == "true"))), nil
	case t.Kind == types.Float && (isNumber || jsontext.IsNonNumber(text)):
		x, _ := strconv.ParseFloat(text, 32) // One that is too large is infinite.
		return nested.AppendFloat32(dst, float32(x)), nil
	case t.Kind == types.Double && (isNumber || jsontext.IsNonNumber(text)):
		x, _ := strconv.ParseFloat(text, 64)
		return nested.AppendFloat64(dst, x), nil
	case t.Kind == types.Decimal && (isNumber || kind == jsontext.String):
		spelling, ok := decimal.Scan(strings.ReplaceAll(text, ",", ""))
		if !ok {
			break
		}
		x, ok := spelling.Unscaled(int(t.Scale))
		return appendExact(dst, t, x, ok && x.FitsPrecision(int(t.Precision)))
	case kind == jsontext.Integer && (t.IsIntegral() || t.Kind == types.Timestamp):
		return appendJSONInteger(dst, t, text)
	case kind == jsontext.String && t.Kind == types.CalendarInterval:
		c, ok := datetime.ParseCalendarInterval(text)
		return appendExact(dst, t, c.Pack(), ok)
	case kind == jsontext.String && (t.IsDatetime() || t.IsInterval()):
		x, ok, err := r.time(text)
		if err != nil {
			return nil, err
		}
		return appendExact(dst, t, decimal.FromInt64(x), ok)
	}
	return nil, kernel.ErrMalformed
}

func appendJSONInteger(dst []byte, t types.Type, text string) ([]byte, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	x := decimal.FromInt64(n)
	switch {
	case t.Kind == types.Timestamp:
		x = decimal.FromInt64(n * datetime.MicrosPerSecond)
	case t.Kind == types.Byte && 0 < n && n <= 0xff: // Spark takes it for an unsigned byte.
		x = kernel.LowBits(t, n)
	}
	return appendExact(dst, t, x, err == nil && kernel.RangeOf(t).Holds(x))
}

func appendExact(dst []byte, t types.Type, x decimal.Int128, ok bool) ([]byte, error) {
	switch {
	case !ok:
		return nil, kernel.ErrMalformed
	case t.Layout() == types.Int32Layout:
		return nested.AppendInt32(dst, int32(x.Lo)), nil
	case t.Layout() == types.Int64Layout:
		return nested.AppendInt64(dst, int64(x.Lo)), nil
	}
	return nested.AppendInt128(dst, x), nil
}

// time reads a datetime or an interval.
func (r *jsonReader) time(text string) (int64, bool, error) {
	x, ok, err := r.times.Parse(text, r.typ)
	if ok || r.typ.Kind != types.Date || r.times.HasPattern(types.Date) {
		return x, ok, err
	}
	days, notDays := strconv.ParseInt(text, 10, 32) // Spark 1.5 wrote dates so.
	return days, notDays == nil, nil
}
