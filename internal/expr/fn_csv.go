package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// FromCSV is like FromJSON, for a record of CSV.
const FromCSV = "from_csv"

func csvFunctions() []function {
	return []function{
		{
			name: FromCSV, doc: "from_csv(csv, schema[, options]) reads a record as a struct, with a schema such as 'a INT, b STRING'.",
			params: []param{anyParam, anyParam, anyParam}, optional: 1, kernel: fromCSVKernel,
			resolve: func(args []*Expr) (types.Type, error) { return types.StructOf(), requireStrings(FromCSV, args[:1]) },
			fails: func(e *Expr) bool {
				o, err := csvOptionsOf(e.Name, e.Args, 2, Env{})
				return err != nil || o.failFast || len(o.patterns) > 0
			},
		},
		{
			name: "to_csv", doc: "to_csv(struct[, options]) is the fields as a record of CSV.",
			params: []param{anyParam, anyParam}, optional: 1, addsNulls: true, kernel: toCSVKernel,
			fails: func(e *Expr) bool { return len(e.Args) > 1 },
			resolve: func(args []*Expr) (types.Type, error) {
				if args[0].Type.Kind != types.Struct {
					return types.Type{}, sqlerr.DatatypeMismatchUnsupportedInputType.New("`to_csv` takes a struct, not %s", args[0].Type.SQL())
				}
				_, err := newCSVWriter(args, Env{})
				return types.Of(types.String), err
			},
		},
		{
			name: "schema_of_csv", doc: "schema_of_csv(csv[, options]) is the type of a constant example, for from_csv.",
			params: []param{anyParam, anyParam}, optional: 1, expand: expandSchemaOfCSV,
		},
	}
}

// csvOptions share those of times and of malformed records with JSON.
type csvOptions struct {
	jsonOptions
	csvtext.Syntax
	preferDate bool
}

func csvOptionsOf(name string, args []*Expr, index int, env Env) (*csvOptions, error) {
	o := &csvOptions{jsonOptions: defaultJSONOptions(env), Syntax: csvtext.ForReading(), preferDate: true}
	if name == "to_csv" {
		o.Syntax = csvtext.ForWriting()
	}
	targets := o.Targets()
	targets["preferdate"] = &o.preferDate
	err := eachOption("csv", name, args, index, env, func(key, value string) (err error) {
		switch to := targets[key].(type) {
		case *string:
			*to = value
		case *bool:
			*to, err = booleanOption(key, value)
		case *byte:
			if *to = (value + "\x00")[0]; len(value) > 1 {
				err = sqlerr.InvalidOptions.New("the option %s must be one ASCII character, not %.80q", key, value)
			}
		default:
			err = o.setShared(key, value)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	o.Separator, err = csvtext.UnescapeSeparator(o.Separator)
	if err == nil && o.Separator == "" {
		return nil, sqlerr.InvalidDelimiterValueEmptyString.New("the option sep cannot be empty")
	}
	return o, err
}

// A csvReader appends records as structs in the form of package nested.
type csvReader struct {
	*csvOptions
	root    *jsonReader // whose parts read the times
	corrupt int
}

func newCSVReader(t types.Type, o *csvOptions) (r *csvReader, err error) {
	r = &csvReader{csvOptions: o}
	if r.root, err = (&jsonRecord{jsonOptions: o.jsonOptions}).newReader(t); err == nil {
		r.corrupt, err = r.root.takeCorruptField()
	}
	return r, err
}

func fromCSVKernel(e *Expr, env Env) (kernel, error) {
	options, err := csvOptionsOf(e.Name, e.Args, 2, env)
	if err != nil {
		return nil, err
	}
	for _, field := range e.Type.Fields {
		if t := field.Type; t.IsNested() || t.Kind == types.CalendarInterval {
			return nil, sqlerr.UnsupportedDatatype.New("CSV cannot hold the field `%s`, which is %s", field.Name, t.SQL())
		}
	}
	r, err := newCSVReader(e.Type, options)
	return func(f *frame) (*vector.Vector, error) {
		text := operandOf[string](f.args[0])
		r.root.frame = f
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return r.record(dst, text.at(row)) })
	}, err
}

// record makes NULL of a field that is missing or does not fit its type.
func (r *csvReader) record(dst []byte, text string) ([]byte, error) {
	const widestScalar = 17
	size := 2*len(text) + len(r.root.parts)*(widestScalar+2*len(r.EmptyValue))
	roomSize := len(text) + 1
	dst, err := r.root.frame.grow(dst, size+roomSize)
	if err != nil {
		return nil, err
	}
	dst = slices.Grow(dst, size+roomSize)
	room, damaged := dst[size:size+roomSize], false
	cell := csvtext.Cell{Rest: text, Last: r.isNoRecord(text)}
	ignored := cell.Last
	for i, field := range r.root.parts {
		if i == r.corrupt || cell.Last {
			dst, damaged = append(dst, nested.Null), damaged || i != r.corrupt
			continue
		}
		if cell = r.Cut(cell.Rest, room); cell.Null {
			dst = append(dst, nested.Null)
			continue
		}
		longer, ok, err := r.value(append(dst, nested.Present), field, cell.Text)
		if err != nil {
			return nil, err
		} else if !ok {
			longer, damaged = append(dst, nested.Null), true
		}
		dst = longer
	}
	switch damaged = !ignored && (damaged || !cell.Last); {
	case damaged && r.failFast:
		return nil, sqlerr.MalformedRecordInParsingWithoutSuggestion.New("%.200q is not CSV of the type %s", text, r.root.typ.SQL())
	case damaged && r.corrupt >= 0:
		return r.root.withText(dst, r.corrupt, text)
	}
	return dst, nil
}

func (o *csvOptions) isNoRecord(text string) bool {
	return text == "" || text[0] == o.Comment && o.Comment != 0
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
		value, ok := r.NonFinite(text)
		if !ok {
			value, ok = csvtext.ParseFloat(text, bitWidth(t), false)
		}
		if t.Kind == types.Float {
			return nested.AppendFloat32(dst, float32(value)), ok, nil
		}
		return nested.AppendFloat64(dst, value), ok, nil
	case t.Kind == types.Decimal:
		x, ok = csvtext.ParseDecimal(text, t)
	case t.IsIntegral():
		n, err := strconv.ParseInt(text, 10, 8<<(t.Kind-types.Byte))
		x, ok = decimal.FromInt64(n), err == nil
	case t.Kind == types.Date && field.pattern == nil: // Unlike JSON, CSV has no dates that are a number of days.
		var days int32
		days, ok = datetime.ParseDate(text)
		x = decimal.FromInt64(int64(days))
	default:
		var n int64
		n, ok, err = field.time(text)
		x = decimal.FromInt64(n)
	}
	dst, _ = appendExact(dst, field.typ, x, true)
	return dst, ok, err
}

func expandSchemaOfCSV(args []*Expr) (*Expr, error) {
	const name = "schema_of_csv"
	options, err := csvOptionsOf(name, args, 1, Env{})
	if err != nil {
		return nil, err
	}
	example, err := constantArgument(name, args, 0)
	switch {
	case err != nil:
		return nil, err
	case example.Null:
		return nil, sqlerr.DatatypeMismatchUnexpectedNull.New("the example of `%s` cannot be NULL", name)
	case args[0].Type.Kind != types.String || options.isNoRecord(example.Str):
		return nil, wrongArgument(name, 0, "a STRING that holds a record", args[0])
	}
	var candidates, fields []types.Field
	for _, kind := range []types.Kind{types.Int, types.Long, types.Double, types.Date, types.Timestamp, types.Boolean} {
		candidates = append(candidates, types.Field{Type: types.Of(kind)})
	}
	r, err := newCSVReader(types.StructOf(candidates...), options)
	if err != nil {
		return nil, err
	}
	room := make([]byte, len(example.Str)+1)
	for cell := (csvtext.Cell{Rest: example.Str}); !cell.Last; {
		cell = r.Cut(cell.Rest, room)
		fields = append(fields, types.Field{Name: "_c" + strconv.Itoa(len(fields)), Type: r.typeOf(cell)})
	}
	return stringLiteral(spellSchema(types.StructOf(fields...))), nil
}

// typeOf returns the first of the reader's types that holds the cell.
func (r *csvReader) typeOf(cell csvtext.Cell) types.Type {
	for _, field := range r.root.parts {
		switch kind := field.typ.Kind; {
		case cell.Null, kind == types.Date && (!r.preferDate || field.pattern == nil && len(cell.Text) != len("2024-01-31")):
			continue
		case kind == types.Double:
			if t, ok := csvtext.WholeDecimal(cell.Text); ok {
				return t
			}
		}
		if _, ok, _ := r.value(nil, field, cell.Text); ok {
			return field.typ
		}
	}
	return types.Of(types.String)
}

type csvWriter struct {
	*csvtext.Writer
	times   *TimeFormats
	frame   *frame
	scratch []byte
}

func newCSVWriter(args []*Expr, env Env) (*csvWriter, error) {
	options, err := csvOptionsOf("to_csv", args, 1, env)
	if err != nil {
		return nil, err
	}
	times, err := NewTimeFormats(options.patterns, options.zone)
	return &csvWriter{Writer: csvtext.NewWriter(options.Syntax, '\n'), times: times}, err
}

func toCSVKernel(e *Expr, env Env) (kernel, error) {
	w, err := newCSVWriter(e.Args, env)
	return func(f *frame) (*vector.Vector, error) {
		records := operandOf[string](f.args[0])
		w.frame = f
		return eachText(f, func(dst []byte, row int) ([]byte, error) { return w.record(dst, f.args[0].Type, records.at(row)) })
	}, err
}

func (w *csvWriter) record(dst []byte, t types.Type, value string) (_ []byte, err error) {
	for i, v := range nested.All(t, value) {
		text := v.Str
		if field := t.Fields[i].Type; !v.Null && field.Kind != types.String {
			spelled, err := w.spell(w.scratch[:0], field, v)
			if err != nil {
				return nil, err
			}
			if text = vector.AsString(spelled); !field.IsNested() && field.Kind != types.Binary {
				w.scratch = spelled // Any other may be in the arena.
			}
		}
		if dst, err = w.frame.grow(dst, 2*(len(text)+len(w.NullValue)+1)+len(w.EmptyValue)+len(w.Separator)); err != nil {
			return nil, err
		}
		if i > 0 {
			dst = append(dst, w.Separator...)
		}
		if v.Null {
			dst = w.AppendNull(dst, i)
		} else {
			dst = w.AppendCell(dst, text, i)
		}
	}
	if len(dst) == 0 {
		return nil, errNull
	}
	return dst, nil
}

func (w *csvWriter) spell(dst []byte, t types.Type, v types.Value) (_ []byte, err error) {
	if t.IsNested() {
		return w.spellNested(dst, t, v.Str)
	}
	if !t.IsVariableWidth() {
		return AppendCSVText(dst, t, v, w.times)
	}
	if dst, err = w.frame.grow(dst, 3*len(v.Str)+2); err != nil {
		return nil, err
	}
	return AppendCSVText(dst, t, v, w.times)
}

// spellNested is like CAST AS STRING, but with the options' spelling of times and of NULL.
func (w *csvWriter) spellNested(dst []byte, t types.Type, value string) (_ []byte, err error) {
	const widestScalar = 128
	brackets, separator := "{}", ""
	if t.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range nested.All(t, value) {
		if dst, err = w.frame.grow(dst, widestScalar+len(w.NullValue)); err != nil {
			return nil, err
		}
		if part.Null {
			if dst = append(dst, strings.TrimSuffix(separator, " ")...); w.NullValue != "" {
				dst = append(append(dst, ' '), w.NullValue...)
			}
		} else if dst, err = w.spell(append(dst, separator...), t.Fields[i].Type, part); err != nil {
			return nil, err
		}
		if separator = ", "; t.Kind == types.Map && i == 0 {
			separator = " -> "
		}
	}
	return append(dst, brackets[1]), nil
}

// AppendCSVText appends the text of a scalar that is not NULL, before any quoting.
func AppendCSVText(dst []byte, t types.Type, v types.Value, times *TimeFormats) ([]byte, error) {
	switch {
	case t.IsDatetime():
		return times.Append(dst, t.Kind, v.Int)
	case t.Kind == types.Binary:
		return fmt.Appendf(dst, "[% X]", v.Str), nil
	case t.Kind == types.Decimal:
		return appendJavaDecimal(dst, t, v), nil
	}
	return AppendText(dst, t, v, Env{}), nil
}
