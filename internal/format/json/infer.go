package json

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// maxFields bounds the memory of inference, which objects that serve as maps would grow without end.
const maxFields = 10_000

// Open returns the format of the files. Its fields are the declared ones, unless those are nil.
func Open(ctx context.Context, site *textfile.Site, o *textfile.Options, declared []types.Field) (*textfile.Format, error) {
	f, err := site.Begin(ctx, o, declared)
	if err == nil && o.Detect && !o.Has("multiline") {
		f.MultiLine, err = spansLines(ctx, site, f)
	}
	if err == nil && declared == nil {
		err = infer(ctx, site, f)
	}
	if err != nil {
		return nil, err
	}
	all := make([]int, len(f.Fields))
	for i := range all {
		all[i] = i
	}
	_, err = NewDecoder(f, all)
	return f, err
}

// spansLines reports whether the first file starts with anything but a line that is one object.
func spansLines(ctx context.Context, site *textfile.Site, f *textfile.Format) (bool, error) {
	for _, file := range site.Files {
		if file.Size == 0 {
			continue
		}
		start, err := site.Start(ctx, file, &f.Options)
		if start = strings.TrimSpace(start); err != nil || start != "" {
			v, rest, ok := jsontext.Split(start, true, new([]jsontext.Member))
			return !ok || v.Kind() != jsontext.Object || strings.ContainsAny(string(v), "\r\n") || strings.HasPrefix(strings.TrimLeft(rest, " "), "{"), err
		}
	}
	return false, nil
}

// infer reads all the files for their fields, which come in the order of their names.
func infer(ctx context.Context, site *textfile.Site, f *textfile.Format) error {
	rules := rules{Options: &f.Options}
	var err error
	if f.TimestampFormat != "" {
		if rules.timestamps, err = datetime.NewParser(f.TimestampFormat); err != nil {
			return err
		}
	}
	var root shape
	err = textfile.Survey(ctx, site, f, func() *inference {
		return &inference{records: records{Options: &f.Options}, rules: rules}
	}, func(_ int, part *inference) error {
		rules.merge(&root, &part.root)
		return rules.checkSize()
	})
	if t, _ := rules.typeOf(&root); err == nil && len(t.Fields) == 0 {
		return sqlerr.UnableToInferSchema.New("%s is empty or has only empty objects, so it has no columns; declare a schema", site.Files[0].Path)
	} else if err == nil {
		f.Fields = t.Fields
	}
	return err
}

// A shape is what the values at one path have in common.
type shape struct {
	kinds   uint32 // a bit for each types.Kind that has been met
	numbers textfile.Numbers
	// The digits of the values that are taken for decimals.
	whole, scale int
	fields       map[string]*shape
	element      *shape
}

func (s *shape) note(kind types.Kind) { s.kinds |= 1 << kind }

func (s *shape) isOnly(kinds ...types.Kind) bool {
	others := s.kinds
	for _, kind := range kinds {
		others &^= 1 << kind
	}
	return others == 0
}

// rules make shapes of values, and types of shapes.
type rules struct {
	*textfile.Options
	timestamps *datetime.Pattern // or nil
	fieldCount int
}

func (r *rules) checkSize() error {
	if r.fieldCount > maxFields {
		return sqlerr.UnableToInferSchema.New("the objects have more than %d different keys; declare a schema, with MAP for objects whose keys vary", maxFields)
	}
	return nil
}

func (r *rules) field(s *shape, name string) *shape {
	field := s.fields[name]
	if field == nil {
		field, r.fieldCount = &shape{}, r.fieldCount+1
		if s.fields == nil {
			s.fields = map[string]*shape{}
		}
		if r.fieldCount <= maxFields {
			s.fields[strings.Clone(name)] = field
		}
	}
	return field
}

func (s *shape) elements() *shape {
	if s.element == nil {
		s.element = &shape{}
	}
	return s.element
}

func (r *rules) observe(s *shape, v jsontext.Value) {
	switch kind := v.Kind(); {
	case kind == jsontext.Object:
		s.note(types.Struct)
		for name, value := range v.Members() {
			r.observe(r.field(s, name.Text()), value)
		}
	case kind == jsontext.Array:
		s.note(types.Array)
		for value := range v.Elements() {
			r.observe(s.elements(), value)
		}
	case kind == jsontext.Null, kind == jsontext.String && len(v) == len(`""`):
	case kind == jsontext.String:
		r.observeString(s, v)
	case r.PrimitivesAsString:
		s.note(types.String)
	case kind == jsontext.Boolean:
		s.note(types.Boolean)
	default:
		r.observeNumber(s, string(v), kind == jsontext.Integer)
	}
}

func (r *rules) observeString(s *shape, v jsontext.Value) {
	switch {
	case s.kinds&(1<<types.String) != 0:
	case r.PrefersDecimal && s.noteDecimal(v.Text()):
	case r.InferTimestamp && r.isTimestamp(v.Text()):
		s.note(types.Timestamp)
	default:
		s.note(types.String)
	}
}

func (r *rules) isTimestamp(text string) (ok bool) {
	if r.timestamps == nil {
		_, ok = datetime.ParseTimestamp(text, time.UTC)
	} else {
		_, ok, _ = r.timestamps.Parse(text, time.UTC) // What fails is a string.
	}
	return ok
}

func (r *rules) observeNumber(s *shape, text string, integer bool) {
	switch {
	case r.Detect && !r.PrefersDecimal:
		s.numbers.NonFinite = !s.numbers.Add(text) || s.numbers.NonFinite
		s.note(types.Double)
	case integer && (len(text) <= types.MaxInt64Precision || isLong(text)):
		s.note(types.Long)
	case (integer || r.PrefersDecimal) && s.noteDecimal(text):
	default:
		s.note(types.Double)
	}
}

func isLong(text string) bool {
	x, err := decimal.Parse(text, 0)
	return err == nil && x.IsInt64()
}

// noteDecimal notes a text, and reports that it has, if a DECIMAL holds it.
func (s *shape) noteDecimal(text string) bool {
	spelling, ok := decimal.Scan(text)
	scale := len(spelling.Fraction) - spelling.Exponent
	digits := max(len(strings.TrimLeft(spelling.Whole+spelling.Fraction, "0")), scale, 1)
	if !ok || scale < 0 || digits > types.MaxPrecision {
		return false
	}
	s.note(types.Decimal)
	s.whole, s.scale = max(s.whole, digits-scale), max(s.scale, scale)
	return true
}

func (r *rules) merge(s, other *shape) {
	s.kinds, s.whole, s.scale = s.kinds|other.kinds, max(s.whole, other.whole), max(s.scale, other.scale)
	s.numbers.Merge(other.numbers)
	for name, field := range other.fields {
		r.merge(r.field(s, name), field)
	}
	if other.element != nil {
		r.merge(s.elements(), other.element)
	}
}

// typeOf returns the type that holds all the values, unless they are to be dropped for having nothing in them.
func (r *rules) typeOf(s *shape) (t types.Type, keep bool) {
	const longDigits = 20
	switch {
	case s.kinds == 0:
		return types.Of(types.String), !r.DropFieldIfAllNull
	case s.isOnly(types.Struct):
		t = types.StructOf()
		for _, name := range slices.Sorted(maps.Keys(s.fields)) {
			if field, keep := r.typeOf(s.fields[name]); keep {
				t.Fields = append(t.Fields, types.Field{Name: name, Type: field, Nullable: true})
			}
		}
		return t, len(t.Fields) > 0
	case s.isOnly(types.Array):
		element, keep := r.typeOf(s.elements())
		return types.ArrayOf(element, true), keep
	case s.isOnly(types.Double) && r.Detect && !r.PrefersDecimal:
		return s.numbers.Type(), true
	case s.isOnly(types.Long):
		return types.Of(types.Long), true
	case s.isOnly(types.Long, types.Decimal) && !s.isOnly(types.Decimal) && max(s.whole, longDigits)+s.scale <= types.MaxPrecision:
		return types.DecimalOf(max(s.whole, longDigits)+s.scale, s.scale), true
	case s.isOnly(types.Decimal) && s.whole+s.scale <= types.MaxPrecision:
		return types.DecimalOf(s.whole+s.scale, s.scale), true
	case s.isOnly(types.Long, types.Decimal, types.Double):
		return types.Of(types.Double), true
	case s.isOnly(types.Boolean):
		return types.Of(types.Boolean), true
	case s.isOnly(types.Timestamp):
		return types.Of(types.Timestamp), true
	}
	return types.Of(types.String), true
}

// An inference finds the shape of one range's records.
type inference struct {
	records
	rules rules
	root  shape
}

func (n *inference) Observe(b *textfile.Batch) error {
	for _, object := range n.objects[:b.Len] {
		if object != "" {
			n.rules.observe(&n.root, jsontext.Value(object))
		} else if n.Mode == textfile.Permissive {
			n.root.note(types.Struct)
			n.rules.field(&n.root, n.CorruptColumn).note(types.String)
		}
	}
	return n.rules.checkSize()
}
