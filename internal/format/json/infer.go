package json

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// maxFields bounds the memory of inference, which objects that serve as maps would grow without end.
const maxFields = 10_000

// Open implements textfile.Dialect.
func (dialect Format) Open(
	ctx context.Context, site *textfile.Site, o *textfile.Options, declared []types.Field,
) (*textfile.Spec, error) {
	f, err := site.Begin(ctx, o, declared)
	if err != nil {
		return nil, err
	}
	if o.Detect && !o.Has("multiline") {
		f.MultiLine, err = spansLines(ctx, site, f)
		if err != nil {
			return nil, err
		}
	}
	if declared == nil {
		if err := infer(ctx, site, f); err != nil {
			return nil, err
		}
	}
	// Making a decoder of every field finds the types and patterns that cannot be read.
	all := make([]int, len(f.Fields))
	for i := range all {
		all[i] = i
	}
	_, err = dialect.NewDecoder(f, all)
	return f, err
}

// spansLines reports whether the first file starts with anything but a line that is one object.
func spansLines(ctx context.Context, site *textfile.Site, f *textfile.Spec) (bool, error) {
	for _, file := range site.Files {
		if file.Size == 0 {
			continue
		}
		start, err := site.Start(ctx, file, &f.Options)
		if err != nil {
			return false, err
		}
		start = strings.TrimSpace(start)
		if start == "" {
			continue
		}
		v, rest, ok := jsontext.Split(start, true, new([]jsontext.Member))
		if !ok || v.Kind() != jsontext.Object {
			return true, nil
		}
		return strings.ContainsAny(string(v), "\r\n") || strings.HasPrefix(strings.TrimLeft(rest, " "), "{"), nil
	}
	return false, nil
}

// infer reads all the files for their fields, which come in the order of their names.
func infer(ctx context.Context, site *textfile.Site, f *textfile.Spec) error {
	rules := jsontext.Inference{
		PrimitivesAsString: f.PrimitivesAsString,
		PrefersDecimal:     f.PrefersDecimal,
		InferTimestamp:     f.InferTimestamp,
		DropFieldIfAllNull: f.DropFieldIfAllNull,
		ExactNumbers:       f.Detect,
		MaxFields:          maxFields,
	}
	if f.TimestampFormat != "" {
		pattern, err := datetime.NewParser(f.TimestampFormat)
		if err != nil {
			return err
		}
		rules.Timestamps = pattern
	}
	whole := &surveyor{rules: rules}
	newSurveyor := func() *surveyor { return &surveyor{records: records{Options: &f.Options}, rules: rules} }
	err := textfile.Survey(ctx, site, f, newSurveyor, func(_ int, part *surveyor) error {
		whole.rules.Merge(&whole.root, &part.root)
		return whole.checkSize()
	})
	if err != nil {
		return err
	}
	f.Fields = rules.TypeOf(&whole.root).Fields
	if len(f.Fields) == 0 {
		return sqlerr.UnableToInferSchema.New(
			"%s is empty or has only empty objects, so it has no columns; declare a schema", site.Files[0].Path)
	}
	return nil
}

// A surveyor finds the shape of one range's records.
type surveyor struct {
	records
	rules jsontext.Inference
	root  jsontext.Shape
}

func (s *surveyor) Observe(b *textfile.Batch) error {
	for _, object := range s.objects[:b.Len] {
		if object != "" {
			s.rules.Observe(&s.root, jsontext.Value(object))
		} else if s.Mode == textfile.Permissive {
			s.rules.ObserveText(&s.root, s.CorruptColumn)
		}
	}
	return s.checkSize()
}

func (s *surveyor) checkSize() error {
	if s.rules.IsFull() {
		return sqlerr.UnableToInferSchema.New("the objects have more than %d different keys; "+
			"declare a schema, with MAP for objects whose keys vary", maxFields)
	}
	return nil
}
